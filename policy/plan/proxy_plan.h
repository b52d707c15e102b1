/* The part of a plan that limen-proxy needs beside the rules. None of it is ever written down. */
#pragma once

#include "common/base/alloc.h"

struct secret {
	char *name;
	char *value;		/* NULL if a command gives it, or if it is not set */
	struct strings command; /* of `secret-from` */
	unsigned rule;		/* the `secret-from`, else the first `secret` */
};

/* Certificates are PEM text. All four strings are NULL unless some host is opened. */
struct proxy_plan {
	VEC(struct secret) secrets;
	struct strings withheld; /* NAME=VALUE, also for a value that was dropped or overridden */
	char *roots;		 /* what servers are verified against */
	char *bundle_path;  /* the system's bundle, or NULL. Its mount lacks the run's authority */
	char *bundle;	    /* what is in it */
	char *user_bundles; /* those that the sandbox's variables and settings name */
	struct strings named_by_settings; /* paths */
};

void proxy_plan_clear(struct proxy_plan *proxy);

/* What a variable holds inside. value may be NULL. The caller frees the result. */
NEVER_NULL char *secret_stand_in(const char *name, const char *value);

/* Whether a value is long enough not to turn up in ordinary words, and text holds it. */
bool secret_is_in(const char *text, const char *value);

/* Puts into text, for each withheld value, the stand-in that its name has among variables. The
 * caller frees the result. */
NEVER_NULL char *secrets_conceal(const char *text, const struct strings *withheld,
				 const struct strings *variables);

/* Where the run's authority appears inside: with all other roots, and with only the user's own. */
#define INSIDE_ALL_ROOTS INSIDE_DIR "/ca-bundle.pem"
#define INSIDE_ADDED_ROOTS INSIDE_DIR "/ca.pem"
