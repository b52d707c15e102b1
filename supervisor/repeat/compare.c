/* jansson's objects serve as the tables: they keep their order, and take any bytes as a key. */
#include "supervisor/repeat/compare.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/repeat/excerpt.h"

/* Changed outputs whose first differing lines are shown. */
#define MOST_EXCERPTS 5

/* A name that holds in another checkout and another home. The caller frees it. */
static char *portable_name(const struct record *record, const char *path)
{
	const char *below = record->project[0] ? path_below(path, record->project) : NULL;

	return below ? xstrdup(below[0] ? below : ".") : path_abbreviate(path, record->home);
}

static bool has_type(const json_t *line, const char *type)
{
	return strcmp(json_string_value(json_object_get(line, "type")), type) == 0;
}

const json_t *compare_stdout_line(const struct record *record)
{
	for (size_t i = 0; i < json_array_size(record->others); i++)
		if (has_type(json_array_get(record->others, i), "stdout"))
			return json_array_get(record->others, i);
	return NULL;
}

static json_t *files_of(const struct record *record, const char *type)
{
	json_t *files = must_alloc(json_object());

	for (size_t i = 0; i < json_array_size(record->others); i++) {
		json_t *line = json_array_get(record->others, i);
		AUTO_FREE char *path = json_to_bytes(json_object_get(line, "path"));

		if (!path || !has_type(line, type))
			continue;

		AUTO_FREE char *name = portable_name(record, path);

		json_object_set_nocheck(files, name, line);
	}
	return files;
}

static const json_t *contents(const json_t *line)
{
	return json_object_get(line, "sha256") ?: json_object_get(line, "link") ?: json_true();
}

static size_t say(FILE *out, const char *kind, const char *what, const char *name)
{
	AUTO_FREE char *safe = text_escape(name);

	fprintf(out, "%s %s: %s\n", kind, what, safe);
	return 1;
}

static size_t compare_files(const struct record *before, const struct record *after,
			    const char *type, const char *gone, FILE *out)
{
	AUTO_JSON json_t *old = files_of(before, type);
	AUTO_JSON json_t *new = files_of(after, type);
	const json_t *value;
	const char *name;
	size_t count = 0;

	json_object_foreach(old, name, value) {
		const json_t *now = json_object_get(new, name);

		if (!now || json_equal(contents(value), contents(now)))
			continue;
		count += say(out, type, "changed", name);
		if (count <= MOST_EXCERPTS)
			excerpt_compare(value, now, out);
	}
	json_object_foreach(new, name, value)
		if (!json_object_get(old, name))
			count += say(out, type, "is new", name);
	json_object_foreach(old, name, value)
		if (!json_object_get(new, name))
			count += say(out, type, gone, name);
	return count;
}

size_t compare_manifests(const struct record *before, const struct record *after, FILE *out)
{
	const json_t *old = compare_stdout_line(before), *new = compare_stdout_line(after);
	size_t count = compare_files(before, after, "input", "no longer read", out);

	count += compare_files(before, after, "output", "no longer written", out);
	if (json_equal(contents(old), contents(new)))
		return count;
	say(out, "output", "changed",
	    json_is_true(json_object_get(old, "with_stderr")) ? "stdout and stderr" : "stdout");
	excerpt_compare(old, new, out);
	return count + 1;
}

/* "OP NAME" for each access that was allowed, or for each that was not. */
static json_t *accesses_of(const struct record *record, bool allowed)
{
	json_t *accesses = must_alloc(json_object());

	VEC_EACH(access, &record->accesses) {
		if ((access->verdict == VERDICT_ALLOWED) != allowed)
			continue;

		AUTO_FREE char *name = portable_name(record, access->target);
		AUTO_FREE char *key = xasprintf("%s %s", op_names[access->op], name);

		json_object_set_new_nocheck(accesses, key, json_integer(access->level));
	}
	return accesses;
}

size_t compare_denials(const struct record *before, const struct record *after, FILE *out)
{
	AUTO_JSON json_t *allowed = accesses_of(before, true);
	AUTO_JSON json_t *old = accesses_of(before, false);
	AUTO_JSON json_t *new = accesses_of(after, false);
	const json_t *level;
	const char *key;
	size_t count = 0;

	/* A routine one counts only if it takes away more than a look that used to succeed. */
	json_object_foreach(new, key, level)
		if (!json_object_get(old, key) &&
		    (json_integer_value(level) > LEVEL_ROUTINE ||
		     (json_object_get(allowed, key) && !text_starts_with(key, "probe "))))
			count += say(out, "new", "denial", key);
	return count;
}

size_t compare_status(const struct record *before, const struct record *after, FILE *out)
{
	if (before->status == after->status)
		return 0;
	fprintf(out, "status changed: %d, was %d\n", after->status, before->status);
	return 1;
}

static json_t *programs_of(const struct record *record)
{
	json_t *programs = must_alloc(json_object());

	VEC_EACH(program, &record->programs)
		json_object_set_new_nocheck(programs, path_name(program->exe), json_true());
	return programs;
}

static size_t count_files(const struct record *record)
{
	size_t count = 0;

	VEC_EACH(access, &record->accesses)
		count += access->op != OP_PROBE;
	return count;
}

char *compare_effort(const struct record *before, const struct record *after)
{
	AUTO_JSON json_t *old = programs_of(before);
	AUTO_JSON json_t *new = programs_of(after);
	size_t expected = count_files(before), done = count_files(after);
	const json_t *value;
	const char *name;

	if (!record_is_complete(after))
		return xstrdup("its audit is incomplete");
	if (after->status == 126 || after->status == 127)
		return xstrdup("the command did not start");
	if (2 * done < expected)
		return xasprintf("it made %zu accesses, and the recorded run %zu", done, expected);
	json_object_foreach(old, name, value) {
		AUTO_FREE char *safe = text_escape(name);

		if (!json_object_get(new, name))
			return xasprintf("it never ran %s, as the recorded run did", safe);
	}
	return NULL;
}
