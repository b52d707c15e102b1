#include "supervisor/import/settings.h"

#include <string.h>

#include "common/base/text.h"
#include "supervisor/import/toml.h"

#define BOM "\xef\xbb\xbf"

static unsigned long escaped_unit(const char *at)
{
	AUTO_FREE char *digits = xstrndup(at + (text_starts_with(at, "\\u") ? 2 : 0), 4);

	return text_starts_with(at, "\\u") && strspn(digits, "0123456789abcdefABCDEF") == 4
		       ? strtoul(digits, NULL, 16)
		       : ' ';
}

/* Returns the closing quote, or the end. JavaScript writes NULs and halves of a character, which
 * jansson refuses. */
static char *mend_string(char *at)
{
	for (at++; *at && *at != '"'; at++) {
		if (*at != '\\' || !at[1])
			continue;

		unsigned long unit = escaped_unit(at);

		if ((unit & 0xfc00) == 0xd800 && (escaped_unit(at + 6) & 0xfc00) == 0xdc00)
			at += 6;
		else if (!unit || (unit & 0xf800) == 0xd800)
			at[2] = at[3] = at[4] = 'f', at[5] = 'd';
		at++;
	}
	return at;
}

/* Blanks out comments and trailing commas, and keeps the lines. Returns whether it had comments. */
static bool make_strict(char *at)
{
	bool comments = false;

	for (char *comma = NULL; *at;) {
		char *close = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
		const char *end = close			       ? close + 2
				  : text_starts_with(at, "//") ? at + strcspn(at, "\r\n")
							       : NULL;

		if (end) {
			for (comments = true; at < end; at++)
				*at = *at == '\n' ? '\n' : ' ';
			continue;
		}
		if (*at == '/')
			break;
		if (comma && strchr("]}", *at))
			*comma = ' ';
		if (!strchr(" \t\r\n", *at))
			comma = *at == ',' ? at : NULL;
		if (*at == '"')
			at = mend_string(at);
		at += *at != '\0';
	}
	return comments;
}

static json_t *read_json(const char *text, bool *comments, json_error_t *error)
{
	AUTO_FREE char *strict = xstrdup(text);

	*comments = make_strict(strict);

	json_t *json = json_loads(strict[strspn(strict, " \t\r\n")] ? strict : "{}", 0, error);
	char *quotation = json ? NULL : strstr(error->text, " near '");

	if (quotation)
		*quotation = '\0';
	return json;
}

int settings_read(const char *name, const char *text, size_t size, json_t **ret, bool *comments,
		  struct error *err)
{
	bool toml = text_ends_with(name, ".toml");
	json_error_t error = { 0 };

	if (strlen(text) != size)
		return fail(err, EINVAL,
			    "%s holds NUL bytes, as UTF-16 does; save it as UTF-8 text", name);
	text += text_starts_with(text, BOM) ? strlen(BOM) : 0;

	AUTO_JSON json_t *json = (toml ? toml_read : read_json)(text, comments, &error);

	if (!json)
		return fail(err, EINVAL, "%s:%d: not valid %s: %s; correct it", name, error.line,
			    toml ? "TOML" : "JSON", error.text);
	if (!json_is_object(json))
		return fail(err, EINVAL, "%s holds a list, where settings are an object: {...}",
			    name);
	*ret = TAKE(json);
	return 0;
}

char *settings_text(const char *name, const json_t *settings)
{
	char *text = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	if (text_ends_with(name, ".toml")) {
		toml_write(settings, out);
	} else {
		json_dumpf(settings, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		fputc('\n', out);
	}
	fclose(out);
	return must_alloc(text);
}

static void pick(const json_t *from, const char *path, json_t *into)
{
	size_t length = strcspn(path, "/");
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)from, name, value) {
		if (*path != '*' && (strncmp(name, path, length) != 0 || name[length]))
			continue;

		AUTO_JSON json_t *part =
			path[length] ? json_incref(json_object_get(into, name)) ?: json_object()
				     : json_incref(value);

		if (path[length])
			pick(value, path + length + 1, part);
		if (!json_is_object(part) || json_object_size(part))
			json_object_set(into, name, part);
	}
}

json_t *settings_pick(const json_t *settings, const char *keys)
{
	json_t *picked = must_alloc(json_object());

	PARTS_EACH(path, keys, " ")
		pick(settings, path, picked);
	return picked;
}

/* Rules, whose order means nothing. Both sides' hold. */
static bool is_set(const char *name)
{
	static const char *const sets[] = { "allow", "ask", "deny", "allowed", "exclude" };

	return name_index(sets, ARRAY_SIZE(sets), name) >= 0;
}

static bool unite(json_t *list, const json_t *more)
{
	AUTO_JSON json_t *known = json_object();
	size_t before = json_array_size(list), i;
	json_t *item;

	json_array_foreach(list, i, item)
		json_object_set(known, json_string_value(item), item);
	json_array_foreach(more, i, item)
		if (json_is_string(item) && !json_object_get(known, json_string_value(item)))
			json_array_append(list, item);
	return json_array_size(list) > before;
}

static void merge_at(const char *path, json_t *settings, const json_t *wanted, const json_t *twin,
		     struct merge *merge)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)wanted, name, value) {
		AUTO_FREE char *key = xasprintf("%.200s%s%.200s", path, path[0] ? "." : "", name);
		json_t *now = json_object_get(settings, name);
		const json_t *other = json_object_get(twin, name);

		if (json_is_object(now) && json_is_object(value)) {
			merge_at(key, now, value, other, merge);
			continue;
		}

		bool imported = json_equal(now, other);

		if (json_equal(now, value) || (imported && !merge->login))
			continue;
		if (!imported && json_is_array(now) && json_is_array(value) && is_set(name))
			merge->changed |= unite(now, value);
		else if (!now || imported || merge->force)
			merge->changed |= json_object_set(settings, name, value) == 0;
		else
			strings_add(&merge->kept, key);
	}
}

void settings_merge(json_t *settings, const json_t *wanted, const json_t *twin, struct merge *merge)
{
	merge_at("", settings, wanted, twin, merge);
}
