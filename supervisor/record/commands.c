#include "supervisor/record/commands.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/record/shell_text.h"

#define ELLIPSIS "\xe2\x80\xa6"

static bool is_helper(const struct command_candidate *program, const char *script)
{
	static const char *const names[] = { "bwrap", "codex-linux-sandbox" };
	const struct strings *argv = program->argv;

	if (script)
		return shell_text_is_prelude(script, program->agent);
	return argv->count > 1 &&
	       (name_index(names, ARRAY_SIZE(names), path_name(argv->items[0])) >= 0 ||
		strcmp(argv->items[1], "--codex-run-as-process-setup") == 0);
}

/* A launcher starts the real program with the same name and arguments, perhaps after an
 * interpreter and its options. */
static bool is_relaunch(const struct strings *argv, const struct strings *started)
{
	if (started->count == 0 || argv->count < started->count)
		return false;

	char *const *words = argv->items + argv->count - started->count;
	const char *name = path_name(started->items[0]), *found = path_name(words[0]);
	size_t length = strcspn(name, ".");

	for (size_t i = 1; i < started->count; i++)
		if (strcmp(words[i], started->items[i]) != 0)
			return false;
	return strcspn(found, ".") == length && strncmp(found, name, length) == 0;
}

/* The kernel puts a script's first line before the words that were asked for. */
static char *direct_text(const struct command_candidate *program)
{
	const struct strings *argv = program->argv;
	bool by_env = argv->count > 2 && strcmp(argv->items[0], "/usr/bin/env") == 0 &&
		      !strpbrk(argv->items[1], "=-") && strchr(argv->items[2], '/');

	if (argv->count == 0)
		return text_shell_word(program->exe);
	return text_shell_line(argv->items + (by_env ? 2 : 0));
}

static enum command_role role_of(const struct command_candidate *program, const char *script)
{
	enum command_role parent = program->parent.role;

	if (program->is_first || (parent == ROLE_AGENT && program->replaces_parent))
		return script ? ROLE_AGENT_SHELL : ROLE_AGENT;
	if (program->installs || parent == ROLE_SHELL)
		return ROLE_SHELL;
	if (parent != ROLE_AGENT_SHELL && is_helper(program, script))
		return ROLE_HELPER;
	if (script)
		return ROLE_SHELL;
	return parent == ROLE_AGENT && is_relaunch(program->argv, program->started) ? ROLE_AGENT
										    : ROLE_DIRECT;
}

char *command_begun_by(const struct command_candidate *program, enum command_role *role)
{
	const char *script = shell_text_find(program->exe, program->argv);

	*role = role_of(program, script);
	if (*role < ROLE_DIRECT || (*role == program->parent.role && !program->installs))
		return NULL;

	AUTO_FREE char *text = script ? shell_text_unwrap(script, program->agent, program->is_cut)
				      : direct_text(program);

	return xasprintf("%s%s", text, program->is_cut ? ELLIPSIS : "");
}

void command_ids_add(struct command_ids *ids, command_id id)
{
	size_t count = ids->count, few = ARRAY_SIZE(ids->few);

	if (id == 0 || (count && command_ids_items(ids)[count - 1] == id))
		return;
	/* The room is the next power of two. */
	if (count >= few && (count & (count - 1)) == 0) {
		command_id *many = xcalloc(2 * count, sizeof(id));

		memcpy(many, command_ids_items(ids), count * sizeof(id));
		command_ids_clear(ids);
		ids->many = many;
	}
	(count >= few ? ids->many : ids->few)[count] = id;
	ids->count = count + 1;
}

static int compare_ids(const void *first, const void *second)
{
	command_id a = *(const command_id *)first, b = *(const command_id *)second;

	return (a > b) - (a < b);
}

void command_ids_sort(struct command_ids *ids)
{
	command_id *items = (command_id *)command_ids_items(ids);
	struct command_ids sorted = { 0 };

	if (ids->count < 2)
		return;
	qsort(items, ids->count, sizeof(*items), compare_ids);
	for (size_t i = 0; i < ids->count; i++)
		command_ids_add(&sorted, items[i]);
	command_ids_clear(ids);
	*ids = sorted;
}

json_t *command_ids_to_json(struct command_ids *ids)
{
	json_t *array = must_alloc(json_array());

	command_ids_sort(ids);
	for (size_t i = 0; i < ids->count; i++)
		json_array_append_new(array, json_integer(command_ids_items(ids)[i]));
	return array;
}

static bool is_among_last(const struct command_ids *ids, command_id id, size_t most)
{
	for (size_t i = ids->count; i-- > 0 && most-- > 0;)
		if (command_ids_items(ids)[i] == id)
			return true;
	return false;
}

bool command_ids_has(const struct command_ids *ids, command_id id)
{
	return is_among_last(ids, id, SIZE_MAX);
}

bool command_ids_has_lately(const struct command_ids *ids, command_id id)
{
	return is_among_last(ids, id, 32);
}

void command_ids_clear(struct command_ids *ids)
{
	if (ids->count > ARRAY_SIZE(ids->few))
		free(ids->many);
	*ids = (struct command_ids){ 0 };
}
