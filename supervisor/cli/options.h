/* The options that describe a run. `why`, `allow` and `replay` take them too. */
#pragma once

#include "policy/language/policy.h"
#include "policy/plan/plan.h"
#include "supervisor/cli/flag_reader.h"
#include "supervisor/run/head_start.h"

struct options {
	bool help, version, dry_run, explain, quiet;
	const char *format, *record, *fail_on, *baseline; /* NULL unless given */
	const char *continues;				  /* likewise */
	char **command;					  /* the rest of argv; may be empty */
	bool allow;	  /* approve the project's files for this run */
	bool trust_given; /* --trust-workdir-config has said yes or no */
	struct policy_request request;
	struct policy *policy; /* that the latest plan came from, or NULL */
	bool unapproved;       /* a preview found requests that a run would have to ask about */
};

/* Adds the options of a run, the directives included. */
void options_add_flags(struct flag_reader *reader);

/* The index of the first word that is neither an option nor an option's value, or 0 if there is
 * none or `--` comes first. Unknown options are left for options_parse() to report. */
int options_first_word(char **argv);

/* Borrows argv for the life of *ret, which the caller releases with options_free(). own is a
 * subcommand's further flags, or NULL. With a list for operands, words before `--` go there instead
 * of starting the command. */
MUST_CHECK int options_parse(char **argv, const struct flag *own, struct strings *operands,
			     struct options **ret, struct error *err);
void options_free(struct options *options);
DEFINE_SLOT(struct options *, options_free)

/* Loads the policy and compiles the plan. Unless this is a dry run, it also begins the head start
 * and gets approval. */
MUST_CHECK int options_plan(struct options *options, struct head_start *early,
			    const struct plan **ret, struct error *err);

/* The same without asking: what is not approved is planned anyway, and `unapproved` is set. */
MUST_CHECK int options_preview(struct options *options, const struct plan **ret, struct error *err);
