/* catalogue/settings, read. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* The rows of a tool's block. Those from KEY_PLAIN on list keys. */
enum settings_row {
	ROW_FILE,
	ROW_VIA,
	ROW_KEPT,
	ROW_SHARED,
	ROW_PREFIX,
	ROW_PARENT,
	KEY_PLAIN,
	KEY_PROXY,
	KEY_CERTIFICATE,
	KEY_STORE,
	KEY_IDLE,
	KEY_CREDENTIAL,
	KEY_UNKNOWN,
};

struct tool {
	const char *name, *format;
	VEC(const char *) rows[KEY_UNKNOWN]; /* a word each, but for ROW_FILE a whole row */
	const struct tool *keys;	     /* the last block of this name, which lists them */
};

struct settings_table {
	char *text;
	VEC(struct tool) tools;
};

struct settings_table settings_table_load(void);
void settings_table_clear(struct settings_table *table);

/* The list that names a key. With by_name, a key that is called a token is one, listed or not. */
enum settings_row tool_classify(const struct tool *tool, const char *key, bool by_name);

/* Whether a key fits a pattern of the catalogue. */
bool settings_key_matches(const char *pattern, const char *key);
