/* One watched system call, in the form that every sensor delivers. Strings are borrowed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#include "common/protocol/calls.h"

/* A path as the caller gave it. */
struct call_path {
	/* The directory that a relative name starts from, as the caller's mount namespace names
	 * it; NULL if it could not be found out. Ignored for an absolute name. */
	const char *base;
	const char *name; /* empty for base itself */
};

struct call {
	enum call_kind kind; /* never KIND_OPEN_HOW or KIND_CREAT: those arrive as KIND_OPEN */
	unsigned flags;
	struct call_path path, path2;

	/* Socket calls. path.base is the working directory, for a relative Unix address. */
	int socket;
	struct sockaddr_storage address;
	socklen_t address_length;

	bool finished;	    /* reported after it ran, so error is known */
	int error;	    /* 0 or an errno */
	const char *opened; /* the kernel's own name for the file it opened or ran, or NULL */
	uint64_t time_ns;   /* CLOCK_MONOTONIC, if the files may have changed since; else 0 */

	const char *interpreter; /* the name that the kernel ran for a script, or NULL */
};

#define EXEC_ARGUMENTS_MAX 4096

/* A program that has just started. Each list is so many bytes of NUL-terminated words. */
struct exec_image {
	const char *exe; /* for a script, the interpreter */
	const char *arguments;
	const char *variables; /* at least those by which package managers name a script */
	size_t arguments_size, variables_size;
};
