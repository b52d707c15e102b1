#include "policy/compile/search_path.h"

#include "common/base/path.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "policy/plan/marks.h"

enum {
	MOST_PROGRAMS = 200, /* looked at in one hidden folder, which bounds the time to start */
};

struct strings search_path_split(const char *search_path)
{
	AUTO_FREE char *copy = xstrdup(search_path);
	struct strings folders = { 0 };
	char *rest = copy;

	for (const char *folder; (folder = strsep(&rest, ":"));)
		if (folder[0] == '/')
			strings_add(&folders, folder);
	return folders;
}

char *search_program(const char *search_path, const char *name, const char *cwd)
{
	return strchr(name, '/') ? program_in(cwd, name) : program_search(search_path, name);
}

static bool is_toolchain(const struct compiler *compiler, const char *folder)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, folder);
	const struct statement *rule = claim_at(compiler, target.path)->statement;

	return !target.error && rule && rule->id == D_RO && statement_in_module(rule);
}

/* A hermetic run takes only two things from the caller's PATH: toolchains, or their versions
 * would change, and the command's folder if it is found nowhere else. */
static char *extend_fixed_path(const struct compiler *compiler, const char *fixed)
{
	const char *callers = getenv("PATH") ?: "", *name = compiler->policy->command.items[0];
	AUTO(strings_clear) struct strings folders = search_path_split(callers);
	AUTO_FREE char *path = xstrdup(fixed);

	for (size_t i = folders.count; i-- > 0;) {
		if (!is_toolchain(compiler, folders.items[i]))
			continue;

		AUTO_FREE char *later = path;

		path = xasprintf("%s:%s", folders.items[i], later);
	}

	AUTO_FREE char *found = search_program(path, name, compiler->policy->cwd);
	AUTO_FREE char *elsewhere = search_program(callers, name, compiler->policy->cwd);

	if (found || !elsewhere)
		return TAKE(path);

	AUTO_FREE char *folder = path_parent(elsewhere);

	return xasprintf("%s:%s", path, folder);
}

char *search_path_choose(const struct compiler *compiler)
{
	const char *chosen = getenv("PATH") ?: "";
	bool fixed = false;

	VEC_EACH(statement, &compiler->policy->statements) {
		if (statement->id != D_ENV || !text_starts_with(statement->operand, "PATH"))
			continue;

		const char *rest = statement->operand + strlen("PATH");

		if (*rest == '=' || !*rest) {
			chosen = *rest ? rest + 1 : getenv("PATH") ?: "";
			fixed = statement->strength == STRENGTH_BUNDLE;
		}
	}
	return fixed ? extend_fixed_path(compiler, chosen) : xstrdup(chosen);
}

static bool is_shown(const struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	return compiler_shows(compiler, target.path);
}

/* The program that runs in place of the one in the hidden folders[index], or NULL. */
static char *stand_in(const struct compiler *compiler, const struct strings *folders, size_t index,
		      const char *name)
{
	AUTO_FREE char *wanted = NULL;

	for (size_t i = 0; i < folders->count; i++) {
		AUTO_FREE char *found = program_in(folders->items[i], name);

		if (i == index && (!found || is_shown(compiler, found)))
			return NULL;
		if (i == index)
			wanted = TAKE(found);
		else if (found && (!wanted || is_shown(compiler, found)))
			return wanted ? TAKE(found) : NULL;
	}
	return NULL;
}

static void warn_of_folder(struct compiler *compiler, const struct strings *folders, size_t index)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folders->items[index]);
	const struct dirent *entry;

	for (int seen = 0; dir && seen < MOST_PROGRAMS && (entry = readdir(dir)); seen++) {
		AUTO_FREE char *other = entry->d_name[0] == '.'
						? NULL
						: stand_in(compiler, folders, index, entry->d_name);

		if (!other)
			continue;

		AUTO_FREE char *folder =
			path_abbreviate(folders->items[index], compiler->plan->home);
		AUTO_FREE char *line =
			xasprintf("%s is on PATH but hidden, so '%s' will be %s; "
				  "grant the folder with --ro, or --hide it to agree",
				  folder, entry->d_name, other);
		AUTO_FREE char *safe = text_escape(line);

		strings_add(&compiler->plan->warnings, safe);
		return;
	}
}

/* Warns of hidden folders on PATH whose programs others would silently stand in for. */
void search_path_warn(struct compiler *compiler)
{
	AUTO(strings_clear) struct strings folders = search_path_split(compiler->search_path);

	for (size_t i = 0; i < folders.count; i++) {
		AUTO_RESOLUTION struct resolution target =
			compiler_resolve(compiler, folders.items[i]);

		if (!target.error && !compiler_shows(compiler, target.path) &&
		    !marks_find(compiler->plan->hides, target.path, NULL))
			warn_of_folder(compiler, &folders, i);
	}
}
