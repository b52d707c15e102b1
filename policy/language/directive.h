/* The directives. One row drives the file syntax, the long option, --help and completion. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum directive_id {
	D_PROFILE,
	D_CWD,
	D_HOME,
	D_HOST,
	D_RO,
	D_RW,
	D_HIDE,
	D_OVERLAY,
	D_SSH_DIR,
	D_AGENT,
	D_PERSIST,
	D_USE,
	D_DROP,
	D_ENV,
	D_ENV_DROP,
	D_ENV_FILE,
	D_ENV_ALL,
	D_NETWORK,
	D_NET,
	D_NET_DENY,
	D_HOST_PORT,
	D_PUBLISH,
	D_SOCKET,
	D_DEVICE,
	D_GIT_CONFIG,
	D_TRACE,
	D_HINTS,
	D_ROUTINE,
	D_TIMEOUT,
	D_CLOCK,
	D_SEED,
	D_COMMAND,
	DIRECTIVE_COUNT,
};

/* A choice's value is its place in the row's operand. These go from loosest to strictest. */
enum cwd_mode {
	CWD_WRITE,
	CWD_OVERLAY,
	CWD_READ,
	CWD_NONE,
};

enum {
	HOME_READ = 0,
	HOST_READ = 0,
	GIT_CONFIG_WRITE = 0,
	SWITCH_ON = 0,
};

struct error;
struct reader;
struct statement;

struct directive {
	const char *name;
	const char *operand; /* as help shows it; for a choice, the words between bars */
	const char *help;
	/* Checks the statement's operand, brings it into its clean form and sets its value. */
	int (*parse)(const struct reader *reader, struct statement *statement, struct error *err);
	bool setting; /* has one value, which the last layer decides */
};

extern const struct directive directives[DIRECTIVE_COUNT];

/* Ignores case. NULL if there is none. */
const struct directive *directive_find(const char *name);

/* Finds the likeliest intention behind a typo: start with { typo }, then offer each valid word. */
struct suggestion {
	const char *typo;
	const char *word; /* NULL while nothing is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
