/* Where a subcommand's result goes: standard output, or the file of -o. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "supervisor/record/destination.h"

struct output {
	FILE *stream;
	const char *path;
	struct destination destination;
	char *draft;
};

/* path may be NULL or "-". It must not be one of inputs. A file is replaced only by
 * output_commit(), and neither a link nor a named pipe there is opened, since the sandbox may have
 * planted it. */
MUST_CHECK int output_open(struct output *output, const char *path, const struct strings *inputs,
			   struct error *err);
MUST_CHECK int output_commit(struct output *output, struct error *err);

/* Drops whatever was not committed. */
void output_clear(struct output *output);

/* For a subcommand that printed its result: status, or -errno if it could not be written. */
MUST_CHECK int output_finish_stdout(int status, struct error *err);

/* For --help and --version. */
MUST_CHECK int output_print(const char *text, struct error *err);
