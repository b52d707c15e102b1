/* git's configuration files, read without running git. The text may be a sandbox's. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

enum {
	GIT_CONFIG_LIMIT = 1 << 20,
};

struct git_setting {
	char *key;   /* section.name or section.subsection.name; only a subsection has capitals */
	char *value; /* "true" for a bare name */
};

struct git_config {
	struct git_setting *items;
	size_t count, capacity;
};

/* Appends the settings in text. Pure and linear. Where git would give up, it goes on with the next
 * line and returns false, so that a mistake hides nothing. */
bool git_config_parse(const char *text, struct git_config *config);
void git_config_clear(struct git_config *config);

/* Reads folder/name. False if it is there but not a small, regular, well-formed file. */
bool git_config_read(const char *folder, const char *name, struct git_config *config);

/* The last value of a key, or NULL. */
const char *git_config_get(const struct git_config *config, const char *key);

/* Whether a key is in policy/data/catalogue/git-commands. */
bool git_key_runs_program(const char *key);

/* Writes a setting as lines that git reads back the same. */
void git_setting_print(const struct git_setting *setting, FILE *out);
