/* An agent's settings file: TOML if its name says so, else JSON, where comments and trailing commas
 * are let pass. The text is untrusted, and no message quotes it. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/json.h"

/* *ret is a new reference to an object. Sets *comments if there are any, since they are lost. */
MUST_CHECK int settings_read(const char *name, const char *text, size_t size, json_t **ret,
			     bool *comments, struct error *err);

/* The caller frees it. */
NEVER_NULL char *settings_text(const char *name, const json_t *settings);

/* A new object with only these keys: paths such as a/b, between spaces. * is any name. */
NEVER_NULL json_t *settings_pick(const json_t *settings, const char *keys);

struct merge {
	bool force;
	bool login;	     /* what is wanted has its tokens, and the twin does not */
	bool changed;	     /* set if anything was */
	struct strings kept; /* the keys that have another value, and keep it */
};

/* Adds to settings what is wanted. twin is the same with or without its tokens, which counts as no
 * value of the user's own. */
void settings_merge(json_t *settings, const json_t *wanted, const json_t *twin,
		    struct merge *merge);
