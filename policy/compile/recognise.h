/* Tells an installation from any other folder, by the rows of catalogue/installations. */
#pragma once

#include "policy/compile/compiler.h"

/* Who leads to a place. Each may reach all that those before it may. */
enum lead {
	LEAD_ANY,
	LEAD_USER,
	LEAD_COMPILED,
	LEAD_COMMAND,
};

struct recogniser {
	const char *kind, *path, *marks, *parts;
	enum lead lead;
};

struct recognisers {
	const struct compiler *compiler;
	char *table;
	VEC(struct recogniser) rows;
	struct node *seen[LEAD_USER + 1]; /* for each folder, its row or `none` */
	struct recogniser none;
};

struct recognisers recognisers_load(const struct compiler *compiler);
void recognisers_clear(struct recognisers *all);

/* The installation that a resolved path lies in, or NULL. The caller frees *root. */
const struct recogniser *recognise(struct recognisers *all, const char *path, enum lead lead,
				   char **root);

/* Whether a name in an installation's folder is one of its parts. */
bool recogniser_shows(const struct recogniser *row, const char *name);

/* Whether a folder is the home, or another that many unrelated things share. */
bool folder_is_common(const struct compiler *compiler, const char *folder);
