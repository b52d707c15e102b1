/* Follows a path as the kernel did for the caller, to the name that the plan knows. */
#pragma once

#include <limits.h>

#include "policy/judge/files.h"
#include "supervisor/call/call.h"
#include "supervisor/resolve/files.h"
#include "supervisor/resolve/views.h"

enum walk_end {
	WALK_FOLLOW,   /* a link at the end is followed */
	WALK_NOFOLLOW, /* it is the target */
	WALK_NAME,     /* the same, and the caller need not know what is there */
};

struct walk_request {
	struct files *files;
	const struct view *view; /* NULL in the sandbox's own namespace */
	pid_t thread;		 /* the caller, if it is stopped; else 0 */
	uint64_t time_ns;	 /* as in struct call */
	bool fresh;		 /* as in files_get() */
	struct call_path path;
	enum walk_end end;
	/* Told of each symbolic link that the walk goes through. May be NULL. */
	void (*crossed)(void *context, const char *link);
	void *context;
};

enum walk_outcome {
	WALK_RESOLVED,
	WALK_NOT_OURS, /* a pipe, a mount made inside, a loop: the policy has no say */
	WALK_UNREAD,   /* it ends at a descriptor that is closed, or closed to us */
	WALK_UNKNOWN,
};

struct walk_result {
	enum presence presence;
	struct file file; /* without its link */
	bool reopened;	  /* it ends at one of the caller's own descriptors */
	bool passed_in;	  /* that descriptor was opened outside, so no mount of ours guards it */
	bool asked_proc;  /* it rests on what /proc said of a process */
	bool inner_read_only; /* a mount made inside refuses writes */
	char path[PATH_MAX];
};

enum walk_outcome walk_path(const struct walk_request *request, struct walk_result *result);
