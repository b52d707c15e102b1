/* The readers of policy files. Their input is untrusted; each reports every bad line it can. */
#pragma once

#include "policy/language/statement.h"

/* Reads a text file of at most POLICY_FILE_LIMIT bytes, without its BOM; the caller frees *ret.
 * name is for messages. An untrusted file must be a regular one, not a link or a pipe. A missing
 * file gives -ENOENT and no message. */
MUST_CHECK int parse_read_file(const char *path, const char *name, bool untrusted, char **ret,
			       struct error *err);

/* Splits the next line off *rest, in place, whichever way it ends. NULL after the last. */
char *parse_next_line(char **rest);

MUST_CHECK int parse_policy(const struct reader *reader, const char *text, struct statements *list,
			    struct error *err);

/* sandbox-exec rules. Later ones win, so each statement is meant for a layer of its own. */
MUST_CHECK int parse_sandbox_exec(const struct reader *reader, const char *text,
				  struct statements *list, struct strings *warnings,
				  struct error *err);

/* Appends NAME=VALUE for each assignment. Errors never quote the file. */
MUST_CHECK int parse_env_file(const char *name, const char *text, struct strings *variables,
			      struct error *err);
