#include "supervisor/record/redact.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"

/* Modes, versions and architectures are shorter than this, and generated tokens are longer. */
#define SHORTEST_UNNAMED_SECRET 12

void redact_words(const char *words, size_t size, const struct strings *values,
		  struct strings *list)
{
	for (size_t at = 0; at < size;) {
		AUTO_FREE char *word = xstrndup(words + at, size - at);

		at += strlen(word) + 1;
		blank_out(word, values, at >= size);
		strings_add(list, word);
	}
}

static bool names_a_secret(const char *name, size_t length)
{
	static const char *const endings[] = { "KEY",	 "TOKEN",      "SECRET", "PASSWORD",
					       "PASSWD", "PASSPHRASE", "PASS",	 "_PWD",
					       "_PIN",	 "_PAT" };

	ARRAY_EACH(ending, endings) {
		size_t size = strlen(*ending);

		if (length >= size && strncasecmp(name + length - size, *ending, size) == 0)
			return true;
	}
	return false;
}

/* A base64 token can start with a slash too, but not with one of the host's folders. */
static bool is_a_path(const char *value)
{
	if (value[0] != '/' || value[1] == '/')
		return false;

	AUTO_FREE char *top = xstrndup(value, 1 + strcspn(value + 1, "/:"));

	return access(top, F_OK) == 0;
}

/* A path is recorded as it was resolved, so a value with slashes may arrive in pieces. */
static void add_pieces(const char *value, bool secret, struct strings *values)
{
	PARTS_EACH(piece, value, "/")
		if (strcmp(piece, value) != 0 && strlen(piece) >= BLANK_SHORTEST &&
		    (secret || (strchr(piece, ':') && strchr(piece, '@'))))
			strings_add(values, piece);
}

void redact_choose(const struct plan *plan, const json_t *policy, struct strings *values)
{
	AUTO_FREE char *stated = NULL;

	VEC_EACH(variable, &plan->environment) {
		size_t length = strcspn(*variable, "=");
		const char *value = *variable + length + 1;
		bool secret = names_a_secret(*variable, length);

		if (strlen(value) < (secret ? BLANK_SHORTEST : SHORTEST_UNNAMED_SECRET) ||
		    !strings_has(&plan->passed, value) || is_a_path(value))
			continue;
		if (!secret && !stated)
			stated = must_alloc(json_dumps(policy, JSON_COMPACT));
		if (!secret && strstr(stated, value))
			continue;
		strings_add(values, value);
		add_pieces(value, secret, values);
	}
}

char *redact_name(const char *name, const struct strings *values)
{
	VEC_EACH(value, values) {
		/* No run can make a file there, and "x86_64-linux-gnu" is some variable's value. */
		if (!strcasestr(name, *value) ||
		    (path_within(name, "/usr") && access(name, F_OK) == 0))
			continue;

		char *blanked = xstrdup(name);

		blank_out(blanked, values, false);
		return blanked;
	}
	return NULL;
}

void redact_line(json_t *line, const struct strings *values)
{
	static const char *const own[] = { "type",   "id",    "started", "sensor",
					   "sha256", "right", "kind",	 "mode" };
	/* In the policy it is a directive's or a variable's, but the run names a branch. */
	bool owns_name = !json_object_get(line, "type");
	const char *key;
	json_t *member;
	size_t index;

	if (values->count == 0)
		return;
	json_object_foreach(line, key, member)
		if (name_index(own, ARRAY_SIZE(own), key) < 0 &&
		    !(owns_name && strcmp(key, "name") == 0))
			redact_line(member, values);
	json_array_foreach(line, index, member)
		redact_line(member, values);

	AUTO_FREE char *text = json_to_bytes(line);
	AUTO_FREE char *blanked = text ? redact_name(text, values) : NULL;
	AUTO_JSON json_t *string = blanked ? json_from_bytes(blanked) : NULL;

	if (string)
		json_string_set(line, json_string_value(string));
}
