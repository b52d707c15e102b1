/* The command line of a subcommand that reads records. One table drives parsing and --help. */
#pragma once

#include "supervisor/cli/flag_reader.h"
#include "supervisor/record/store.h"

struct usage {
	const char *synopsis; /* "report [RUN...]" */
	const char *about;
	const struct flag *flags; /* up to one without a name; --workdir and --help are added */
	size_t min_runs, max_runs;
	bool running; /* RUN is one that is going on, not a record */
};

/* What the command line says about which runs are meant. */
struct selection {
	struct strings runs;
	struct store_filter filter;
	char *project; /* what filter.project points to */
};

/* Rows for a subcommand that takes many runs. */
#define SELECTION_FLAGS(selection)                                                                 \
	{ "since", 0, "AGE", &(selection).filter.since,                                            \
	  "this project's runs of the last AGE: 2h, 7d" },                                         \
	{                                                                                          \
		"agent", 0, "NAME", &(selection).filter.agent, "this project's runs of one agent"  \
	}

/* 1 to go on, 0 if the help was printed, or -errno. Values point into argv. */
MUST_CHECK int flags_parse(const struct usage *usage, char **argv, struct selection *selection,
			   struct error *err);
void selection_clear(struct selection *selection);

/* The RUN of a subcommand that takes at most one, or NULL. */
static inline const char *selection_run(const struct selection *selection)
{
	return selection->runs.count ? selection->runs.items[0] : NULL;
}

/* Whether a word is `last`, or could be the start of an id. */
bool flags_is_run_id(const char *word);

/* For [RUN] [PATH...]: the id or prefix that the first word stands for, or NULL if it is a path;
 * and a PATH made absolute. The caller frees both. */
char *selection_named_run(const struct selection *selection);
NEVER_NULL char *selection_path(const char *project, const char *word);

/* The index of a flag's value among choices, 0 if it is NULL, or -EINVAL. */
MUST_CHECK int flags_choose(const char *name, const char *value, const char *const *choices,
			    int count, struct error *err);
