#include "policy/language/safehouse.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/parse.h"
#include "policy/language/words.h"

#define BLANKS " \t"

enum {
	MOST_LINES = 1000,
};

static const struct key {
	const char *names[3];
	enum directive_id id;
} keys[] = {
	{ { "add-dirs-ro", "add_dirs_ro", "SAFEHOUSE_ADD_DIRS_RO" }, D_RO },
	{ { "add-dirs", "add_dirs", "SAFEHOUSE_ADD_DIRS" }, D_RW },
	{ { "enable" }, D_USE },
	{ { "append-profile" }, D_NONE },
};

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

static void warn_skipped(const struct modules *modules, const struct reader *reader, unsigned line,
			 const char *item, const char *why)
{
	AUTO_FREE char *source = reader_source(reader, line);
	AUTO_FREE char *text = xasprintf("%s: '%s' is skipped: %s", source, item, why);
	AUTO_FREE char *safe = text_escape(text);

	strings_add(&modules->policy->warnings, safe);
}

static int add_feature(const struct modules *modules, struct statements *list,
		       const struct reader *reader, unsigned line, const char *name,
		       struct error *err)
{
	SHIPPED_EACH(row, 3, "catalogue", "safehouse-features") {
		if (strcmp(row[0], name) != 0 || modules_exists(modules, name))
			continue;
		if (strcmp(row[1], "use") == 0)
			return statements_add(list, reader, line, D_USE, row[2], row[2], err);
		warn_skipped(modules, reader, line, name, row[2]);
		return 0;
	}
	return statements_add(list, reader, line, D_USE, name, name, err);
}

static int add_path(const struct modules *modules, struct statements *list,
		    const struct reader *reader, unsigned line, enum directive_id id,
		    const char *item, struct error *err)
{
	AUTO_FREE char *operand = words_expand_home(item, reader->home);
	AUTO_FREE char *written = path_abbreviate(item, reader->home);
	AUTO_FREE char *path = path_join(reader->base, operand);

	if (access(path, F_OK) == 0 || errno != ENOENT)
		return statements_add(list, reader, line, id, operand, written, err);
	warn_skipped(modules, reader, line, written,
		     strchr(item, '$')	   ? "it does not exist; only ~ is expanded here"
		     : strstr(item, " #")  ? "it does not exist; a comment needs a line of its own"
		     : strpbrk(item, ",;") ? "it does not exist; paths are separated by ':'"
					   : "it does not exist");
	return 0;
}

int safehouse_add_list(const struct modules *modules, struct statements *list,
		       const struct reader *reader, unsigned line, enum directive_id id,
		       const char *items, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(items);
	bool paths = id == D_RO || id == D_RW;
	char *rest = copy;
	int r = 0;

	for (char *item; r == 0 && (item = strsep(&rest, paths ? ":" : "," BLANKS));) {
		item = trim(item);
		if (!item[0])
			continue;
		if (modules->policy->warnings.count > POLICY_RULE_LIMIT)
			return fail(err, E2BIG, "more than %d items of a list do not exist",
				    POLICY_RULE_LIMIT);
		r = paths	  ? add_path(modules, list, reader, line, id, item, err)
		    : id == D_USE ? add_feature(modules, list, reader, line, item, err)
				  : statements_add(list, reader, line, id, item, item, err);
	}
	return r;
}

static const struct key *find_key(const char *name, struct suggestion *nearest)
{
	ARRAY_EACH(key, keys) {
		suggestion_offer(nearest, key->names[0]);
		ARRAY_EACH(known, key->names)
			if (*known && strcasecmp(*known, name) == 0)
				return key;
	}
	return NULL;
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

/* Splits a line in place. */
static int read_line(const struct reader *reader, unsigned number, char *line,
		     const struct key **key, char **value, struct error *err)
{
	struct suggestion nearest = { .typo = trim(strsep(&line, "=")) };

	if (!line)
		return fail(err, EINVAL, "%s:%u: expected key=value, such as add-dirs-ro=~/docs",
			    reader->name, number);
	*key = find_key(nearest.typo, &nearest);
	*value = unquote(trim(line));
	if (!*key && nearest.word)
		return fail(err, EINVAL, "%s:%u: unknown key '%s'; did you mean '%s'?",
			    reader->name, number, nearest.typo, nearest.word);
	if (!*key)
		return fail(
			err, EINVAL,
			"%s:%u: unknown key '%.60s'; the keys are add-dirs, add-dirs-ro, enable "
			"and append-profile",
			reader->name, number, nearest.typo);
	return 0;
}

int safehouse_parse(const struct modules *modules, const struct reader *reader, const char *text,
		    struct layers *layers, struct strings *profiles, struct error *err)
{
	struct statements readable = { 0 }, others = { 0 };
	AUTO_FREE char *copy = xstrdup(text);
	unsigned number = 0, count = 0;
	char *rest = copy, *value;
	int result = 0;

	for (char *line; result != -E2BIG && (line = parse_next_line(&rest));) {
		const struct key *key;

		number++;
		if (strchr("#;", line[strspn(line, BLANKS)]))
			continue;

		int r = count++ < MOST_LINES ? read_line(reader, number, line, &key, &value, err)
					     : fail(err, E2BIG, "%s has more than %d settings",
						    reader->name, MOST_LINES);

		if (r == 0 && key->id != D_NONE) {
			r = safehouse_add_list(modules, key->id == D_RO ? &readable : &others,
					       reader, number, key->id, value, err);
		} else if (r == 0 && value[0]) {
			AUTO_FREE char *expanded = words_expand_home(value, reader->home);
			AUTO_FREE char *path = path_join(reader->base, expanded);

			strings_add(profiles, path);
		}
		result = r ?: result;
	}
	/* As in Safehouse, a path that may be read loses no right to be written. */
	VEC_EACH(statement, &readable)
		statement->manner = MANNER_ALLOW;
	result = layers_add(layers, &readable, err) ?: result;
	return layers_add(layers, &others, err) ?: result;
}

static int add_profile(struct policy *policy, struct reader reader, const char *path,
		       struct layers *appended, struct error *err)
{
	/* Outside the project it may be a link into the user's dotfiles. */
	AUTO_FREE char *real = path_within(path, policy->project) ? NULL : realpath(path, NULL);
	int r = layers_add_file(appended, policy, reader, real ?: path, err);

	return r != -ENOENT ? r
			    : fail(err, EINVAL, SAFEHOUSE_FILE ": the profile '%s' does not exist",
				   path);
}

int safehouse_add_file(const struct modules *modules, struct reader reader, struct layers *layers,
		       struct layers *appended, struct error *err)
{
	struct policy *policy = modules->policy;
	AUTO_FREE char *path = path_join(policy->project, SAFEHOUSE_FILE);
	AUTO(strings_clear) struct strings profiles = { 0 };
	AUTO_FREE char *text = NULL;
	int r = parse_read_file(path, SAFEHOUSE_FILE, true, &text, err);

	if (r < 0)
		return r == -ENOENT ? 0 : r;
	reader.kind = SOURCE_FILE;
	reader.name = SAFEHOUSE_FILE;
	strings_add(&policy->files, path);
	policy->asks_for_safehouse = reader.untrusted;
	r = safehouse_parse(modules, &reader, text, layers, &profiles, err);
	VEC_EACH(profile, &profiles)
		r = r ?: add_profile(policy, reader, *profile, appended, err);
	return r;
}
