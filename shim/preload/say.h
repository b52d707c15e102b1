/* Writing a hint. */
#pragma once

#include <stdbool.h>

struct hint {
	const char *lead;   /* "cannot read " */
	const char *target; /* as the program would know it */
	const char *why;    /* between the target and the rule */
	const char *rule;
	const char *option;  /* may hold HINT_TARGET; empty if none would help */
	const char *operand; /* for HINT_TARGET */
	bool may_be_new;     /* the option only takes an operand that exists */
};

/* Adds a line to stderr, unless that is a terminal or this target has had its line. */
void say_hint(const struct hint *hint);
