/* The words in which every access is described, from the judge to the reports. */
#pragma once

#include <stdbool.h>

enum op {
	OP_READ,
	OP_WRITE,
	OP_DELETE,
	OP_LIST,
	OP_EXEC,
	OP_PROBE,
	OP_CONNECT,
	OP_RESOLVE,
	OP_LISTEN,
	OP_COUNT,
};

/* Listening on a Unix socket makes a file. */
static inline bool op_changes(enum op op)
{
	return op == OP_WRITE || op == OP_DELETE || op == OP_LISTEN;
}

enum verdict {
	VERDICT_NONE, /* the policy had no part in it: a missing file, say. Never recorded */
	VERDICT_ALLOWED,
	VERDICT_DENIED,
	VERDICT_DIVERTED,
	VERDICT_COUNT,
};

/* In rising order. */
enum level {
	LEVEL_NONE,
	LEVEL_ROUTINE,
	LEVEL_NOTICE,
	LEVEL_ALERT,
	LEVEL_COUNT,
};

struct judgement {
	enum verdict verdict;
	enum level level;
	unsigned rule;	    /* index into the plan's rules */
	const char *reason; /* what sets it apart, if anything does: "an SSH key" */
};

extern const char *const op_names[OP_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const level_names[LEVEL_COUNT];
