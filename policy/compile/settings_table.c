#include "policy/compile/settings_table.h"

#include <string.h>

#include "common/base/text.h"
#include "policy/compile/credentials.h"
#include "policy/data/shipped.h"

struct settings_table settings_table_load(void)
{
	static const char *const names[KEY_UNKNOWN] = {
		"file", "via",	   "kept",	   "shared", "prefix", "parent",
		"keys", "proxies", "certificates", "stores", "idle",   "credentials",
	};
	struct settings_table table = { .text = xstrdup(shipped_text("catalogue", "settings")) };
	char *rest = table.text;
	struct tool *tool = NULL;

	for (const char *row[3]; shipped_next_row(&rest, row, ARRAY_SIZE(row));) {
		int kind = name_index(names, KEY_UNKNOWN, row[0]);
		char *words = (char *)row[1];

		if (kind < 0 || !tool)
			tool = VEC_PUSH(&table.tools, { .name = row[1], .format = row[2] });
		else
			while (words)
				VEC_PUSH(&tool->rows[kind],
					 strsep(&words, kind == ROW_FILE ? "" : " "));
	}
	VEC_EACH(block, &table.tools)
		VEC_EACH(other, &table.tools)
			if (strcmp(block->name, other->name) == 0)
				block->keys = other;
	return table;
}

void settings_table_clear(struct settings_table *table)
{
	VEC_EACH(tool, &table->tools)
		ARRAY_EACH(row, tool->rows)
			free(row->items);
	free(table->tools.items);
	free(table->text);
}

static int folded(char c)
{
	return c == '.' || c == '_' ? '-' : c >= 'A' && c <= 'Z' ? c | ' ' : c;
}

bool settings_key_matches(const char *pattern, const char *key)
{
	const char *star = NULL, *resume = key;

	while (*key) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = key;
		} else if (folded(*pattern) == folded(*key)) {
			pattern++;
			key++;
		} else if (star) {
			pattern = star;
			key = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static enum settings_row listing_of(const struct tool *tool, const char *key)
{
	for (enum settings_row list = KEY_PLAIN; list < KEY_UNKNOWN; list++)
		VEC_EACH(pattern, &tool->keys->rows[list])
			if (settings_key_matches(*pattern, key))
				return list;
	return KEY_UNKNOWN;
}

enum settings_row tool_classify(const struct tool *tool, const char *key, bool by_name)
{
	enum settings_row list = listing_of(tool, key);
	const char *last = strchr(key, '\0');

	if (list == KEY_IDLE || (list == KEY_UNKNOWN && !by_name))
		return list;
	/* A registry or a scope may have any name. */
	while (last > key && (list == KEY_UNKNOWN || !strchr(".:", last[-1])))
		last--;
	return credential_is_named(last) ? KEY_CREDENTIAL : list;
}
