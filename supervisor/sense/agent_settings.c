#include "supervisor/sense/agent_settings.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/data/shipped.h"
#include "policy/git/pointer.h"

#define ADDS "a hook or server, which this agent runs in every project"
#define UNREADABLE "an agent's kept settings, which limen cannot check"
#define MOST_BYTES (16 << 20)

struct settings_file {
	char *path, *host;
	char *before; /* "" if it was missing, NULL if it could not be read */
	unsigned rule;
	program_id writer;
};

struct agent_settings {
	VEC(struct settings_file) files;
	struct strings keys;
};

static char *read_text(const char *path)
{
	struct stat status;

	return lstat(path, &status) < 0 && errno == ENOENT
		       ? xstrdup("")
		       : git_file_read("/", path, MOST_BYTES, NULL);
}

static void add_file(struct agent_settings *settings, const struct plan *plan, const char *name)
{
	AUTO_FREE char *path = path_join(plan->home, name);
	const struct region *region = plan_region(plan, path);

	if (!region->host || region->right != RIGHT_WRITE)
		return;

	char *host = path_join(region->host, path_below(path, region->path));

	VEC_PUSH(&settings->files, { TAKE(path), host, read_text(host), region->rule, 0 });
}

struct agent_settings *agent_settings_new(const struct plan *plan)
{
	struct agent_settings *settings = xcalloc(1, sizeof(*settings));

	SHIPPED_EACH(row, 2, "catalogue", "agent-settings") {
		if (strcmp(row[0], "key") == 0)
			strings_add(&settings->keys, row[1]);
		else
			add_file(settings, plan, row[1]);
	}
	return settings;
}

void agent_settings_free(struct agent_settings *settings)
{
	if (!settings)
		return;
	VEC_EACH(file, &settings->files) {
		free(file->path);
		free(file->host);
		free(file->before);
	}
	free(settings->files.items);
	strings_clear(&settings->keys);
	free(settings);
}

void agent_settings_note(struct agent_settings *settings, const struct access *access)
{
	VEC_EACH(file, &settings->files)
		if (access->op == OP_WRITE && strcmp(access->target, file->path) == 0)
			file->writer = access->program;
}

/* Copies a value of JSON, TOML or YAML without its blanks, and returns where it ends. */
static const char *copy_value(const char *at, FILE *out)
{
	bool quoted = false;

	for (int depth = 0; *at; at++) {
		if (!quoted && depth == 0 && strchr(",}]\n", *at))
			break;
		if (quoted || !isspace((unsigned char)*at))
			fputc(*at, out);
		if (quoted && *at == '\\' && at[1])
			fputc(*++at, out);
		else if (*at == '"')
			quoted = !quoted;
		else if (!quoted)
			depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
	}
	return at;
}

static void add_values(const char *text, const char *key, json_t *set)
{
	for (const char *at = text; (at = strstr(at, key));) {
		bool whole_word = at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '_');

		at += strlen(key);
		at += strspn(at, "\"' \t");
		if (!whole_word || (*at != ':' && *at != '='))
			continue;

		AUTO_FREE char *value = NULL;
		size_t size;
		FILE *out = must_alloc(open_memstream(&value, &size));

		at = copy_value(at + 1, out);
		fclose(out);
		if (value[strspn(value, "[]{}\"")])
			json_object_set_new_nocheck(set, value, json_true());
	}
}

/* The set of the keys' values. JSON is rewritten first, so that its escapes hide no key. */
static json_t *commands_in(const struct agent_settings *settings, const char *text)
{
	AUTO_JSON json_t *json = json_loads(text, 0, NULL);
	AUTO_FREE char *plain = json ? json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
	json_t *set = must_alloc(json_object());

	VEC_EACH(key, &settings->keys)
		add_values(plain ?: text, *key, set);
	return set;
}

static const char *inspect(const struct agent_settings *settings, const struct settings_file *file)
{
	AUTO_FREE char *after = read_text(file->host);

	if (!after)
		return file->before ? UNREADABLE : NULL;
	if (file->before && strcmp(file->before, after) == 0)
		return NULL;

	AUTO_JSON json_t *old = commands_in(settings, file->before ?: "");
	AUTO_JSON json_t *new = commands_in(settings, after);
	size_t known = json_object_size(old);

	json_object_update(old, new);
	return json_object_size(old) > known ? ADDS : NULL;
}

void agent_settings_inspect(const struct agent_settings *settings, struct audit *audit)
{
	VEC_EACH(file, &settings->files) {
		struct access access = { .op = OP_WRITE,
					 .target = file->path,
					 .judgement = { VERDICT_ALLOWED, LEVEL_ALERT, file->rule,
							inspect(settings, file) },
					 .program = file->writer };

		if (access.judgement.reason)
			audit_access(audit, &access);
	}
}
