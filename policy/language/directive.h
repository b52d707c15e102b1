/* What a row of policy/language/directives.h becomes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/language/directives.h"

#define DIRECTIVE_ID(id, ...) D_##id,

enum directive_id {
	DIRECTIVES(DIRECTIVE_ID) DIRECTIVE_COUNT,
	D_NONE = DIRECTIVE_COUNT,
};

/* A choice's value is its place in the row's operand. These go from loosest to strictest. */
enum cwd_mode {
	CWD_WRITE,
	CWD_OVERLAY,
	CWD_READ,
	CWD_NONE,
};

enum network_mode {
	NETWORK_ON,
	NETWORK_OFF,
	NETWORK_FILTER,
};

enum {
	HOME_READ = 0,
	HOST_READ = 0,
	GIT_CONFIG_WRITE = 0,
	SWITCH_ON = 0,
	UNDO_ON = 1,
	KEYS_PROXY = 1,
};

/* When a project's line gives more than the layers before it, and so needs approval. One that
 * gives less also holds in the projects within. */
enum strictness {
	ALWAYS_WIDENS,
	ALWAYS_NARROWS,
	ONLY_BRINGS_OTHERS, /* those are judged instead */
	LOOSEST_FIRST,	    /* of its choices */
	LESS_IS_STRICTER,
	NONE_IS_STRICTEST, /* and any other change widens */
	ANY_CHANGE_WIDENS,
	BY_NETWORK_MODE,
};

/* What `tighten` does with a line that somebody wrote. */
enum tightening {
	WORKED_OUT_ANEW,
	KEPT,
	KEPT_IF_USED,
};

struct error;
struct reader;
struct statement;

struct directive {
	const char *name;
	const char *operand; /* as help shows it; for a choice, the words between bars */
	/* Checks the statement's operand, brings it into its clean form and sets its value. */
	int (*parse)(const struct reader *reader, struct statement *statement, struct error *err);
	const char *help;
	enum strictness strictness;
	enum tightening tighten;
	const char *far_reaching; /* what it gives, if a yes at the terminal is not enough */
	bool setting;		  /* has one value, which the last layer decides */
	bool replayed_unasked;	  /* harmless even in a stranger's record */
};

extern const struct directive directives[DIRECTIVE_COUNT];

/* Ignores case. D_NONE if there is none. */
enum directive_id directive_find(const char *name);

/* Finds the likeliest intention behind a typo: start with { typo }, then offer each valid word. */
struct suggestion {
	const char *typo;
	const char *word; /* NULL while nothing is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
