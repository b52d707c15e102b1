/* The store of records, and how a command line picks runs from it. A stored file that is passed
 * over because it is no record leaves a line in err, even when the call succeeds. */
#pragma once

#include "supervisor/record/reader.h"

/* The caller frees *ret: the path of the record that RUN names. RUN is an id, a unique prefix, a
 * file, or "last" (also NULL): the newest run of project, else the newest of all. */
MUST_CHECK int store_find(const char *run, const char *project, char **ret, struct error *err);

/* Conditions on stored runs. NULL matches every run. */
struct store_filter {
	const char *project;
	const char *agent;
	const char *since; /* an AGE */
};

/* Adds the paths of the stored records that match, oldest first. */
MUST_CHECK int store_list(const struct store_filter *filter, struct strings *paths,
			  struct error *err);

/* Adds the path of every stored file, whether or not it can be read. */
MUST_CHECK int store_list_files(struct strings *paths, struct error *err);

/* Adds the paths that `RUN... [--since AGE] [--agent NAME]` selects, each once: the named runs and
 * the project's runs that match, or else the last run. Selecting nothing is an error. */
MUST_CHECK int store_select(const struct strings *runs, const struct store_filter *filter,
			    struct strings *paths, struct error *err);

/* Records that it owns. */
struct records {
	struct record **items;
	size_t count, capacity;
};

/* Loads every path that it can. The others make it fail, each with a line in err. */
MUST_CHECK int records_load(const struct strings *paths, enum record_depth depth,
			    struct records *records, struct error *err);
void records_clear(struct records *records);
