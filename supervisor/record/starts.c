/* A program chooses its children's arguments and variables, and so what they are called here. It
 * cannot choose which command they descend from. */
#include "supervisor/record/starts.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/table.h"
#include "common/base/text.h"
#include "supervisor/record/redact.h"

#define LONGEST_PACKAGE 214 /* npm's limit */

struct exe {
	UT_hash_handle hh;
	program_id shared;
	bool runs_packages;
	char path[];
};

static const struct exe *intern_exe(struct starts *starts, const char *path)
{
	static const char *const runtimes[] = { "node", "nodejs", "pnpm", "yarn", "bun", "deno" };
	size_t length = strlen(path);
	struct exe *exe;

	HASH_FIND(hh, starts->exes, path, length, exe);
	if (!exe) {
		AUTO_FREE char *stem =
			xstrndup(path_name(path), strcspn(path_name(path), "-.0123456789"));

		exe = xcalloc(1, sizeof(*exe) + length + 1);
		exe->runs_packages = name_index(runtimes, ARRAY_SIZE(runtimes), stem) >= 0;
		memcpy(exe->path, path, length + 1);
		HASH_ADD(hh, starts->exes, path, length, exe);
	}
	return exe;
}

static const char *variable(const struct exec_image *image, const char *assignment)
{
	for (size_t at = 0; at < image->variables_size; at += strlen(image->variables + at) + 1)
		if (text_starts_with(image->variables + at, assignment))
			return image->variables + at + strlen(assignment);
	return NULL;
}

/* npm, pnpm, Yarn and Bun all tell a script these two things. */
static const char *installed_package(const struct exec_image *image)
{
	static const char *const events[] = { "preinstall", "install",	  "postinstall",
					      "prepublish", "preprepare", "postprepare",
					      "prepare" };
	const char *package = variable(image, "npm_package_name=");

	if (!package || !package[0] || strlen(package) > LONGEST_PACKAGE)
		return NULL;
	return name_index(events, ARRAY_SIZE(events), variable(image, "npm_lifecycle_event=")) >= 0
		       ? package
		       : NULL;
}

/* Taking an agent's quotes off can bring a value's pieces together. */
static json_t *redacted(const char *text, const struct plan *plan)
{
	AUTO_FREE char *copy = xstrdup(text);

	blank_out(copy, &plan->passed, false);
	return json_from_bytes(copy);
}

static json_t *id_if_any(uint32_t id)
{
	return id ? json_integer(id) : NULL;
}

program_id starts_add(struct starts *starts, const struct plan *plan, program_id parent_id,
		      pid_t pid, const struct exec_image *image, json_int_t ms,
		      struct start_lines *ret)
{
	AUTO(strings_clear) struct strings argv = { 0 };
	const struct started parent = *starts_get(starts, parent_id);
	const char *package = started_may_install(&parent) ? installed_package(image) : NULL;
	uint32_t hash = package ? (uint32_t)table_hash(package, strlen(package), 0) | 1 : 0;
	struct started program = { intern_exe(starts, image->exe), parent.place, pid,
				   hash ?: parent.package };

	redact_words(image->arguments, image->arguments_size, &plan->passed, &argv);

	struct command_candidate candidate = {
		.parent = parent.place,
		.is_first = starts->programs.count == 0,
		.replaces_parent = pid == parent.pid,
		.exe = image->exe,
		.argv = &argv,
		.is_cut = image->arguments_size >= EXEC_ARGUMENTS_MAX - 1,
		.installs = program.package != parent.package,
		.started = &plan->command,
		.agent = plan->agent,
	};
	/* One that stands for many has no process, and is in no command. */
	AUTO_FREE char *text = pid ? command_begun_by(&candidate, &program.place.role) : NULL;

	ret->command = NULL;
	if (text) {
		program.place.command = ++starts->commands;
		ret->command =
			json_pack("{ss sI sI so so* so*}", "type", "command", "id",
				  (json_int_t)starts->commands, "ms", ms, "text",
				  redacted(text, plan), "parent", id_if_any(parent.place.command),
				  "package", candidate.installs ? json_from_bytes(package) : NULL);
	}
	VEC_PUSH(&starts->programs, program);
	ret->program =
		json_pack("{ss sI sI si sI so so so*}", "type", "program", "id",
			  (json_int_t)starts->programs.count, "parent", (json_int_t)parent_id,
			  "pid", pid, "ms", ms, "exe", json_from_bytes(image->exe), "argv",
			  json_from_words(argv.items), "command", id_if_any(program.place.command));
	return (program_id)starts->programs.count;
}

program_id starts_shared(const struct starts *starts, const char *path)
{
	struct exe *exe;

	HASH_FIND(hh, starts->exes, path, strlen(path), exe);
	return exe ? exe->shared : 0;
}

void starts_share(struct starts *starts, program_id program)
{
	((struct exe *)starts_get(starts, program)->exe)->shared = program;
}

const struct started *starts_get(const struct starts *starts, program_id program)
{
	static const struct started nobody;

	return program && program <= starts->programs.count ? &starts->programs.items[program - 1]
							    : &nobody;
}

const char *started_exe(const struct started *program)
{
	return program->exe ? program->exe->path : NULL;
}

bool started_may_install(const struct started *parent)
{
	return parent->exe && parent->exe->runs_packages;
}

void starts_clear(struct starts *starts)
{
	TABLE_CLEAR(starts->exes, free);
	free(starts->programs.items);
	*starts = (struct starts){ 0 };
}
