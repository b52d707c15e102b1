#include "policy/compile/search_path.h"

#include "common/base/path.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "policy/compile/installations.h"
#include "policy/plan/marks.h"

enum {
	MOST_PROGRAMS = 200, /* looked at in one hidden folder, which bounds the time to start */
	MOST_LISTED = 20,
	MOST_ANNOUNCED = 3,
};

struct strings search_path_split(const char *search_path)
{
	struct strings folders = { 0 };

	PARTS_EACH(folder, search_path, ":")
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

	if (policy_uses(compiler->policy, "installations") && installations_hold(compiler, folder))
		return true;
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

/* The program that a shell inside runs for a name, or NULL. */
static char *found_inside(const struct compiler *compiler, const struct strings *folders,
			  const char *name)
{
	VEC_EACH(folder, folders) {
		AUTO_FREE char *found = program_in(*folder, name);

		if (found && is_shown(compiler, found))
			return TAKE(found);
	}
	return NULL;
}

/* What runs inside in place of the program that the caller's PATH gives, if it is another. */
static char *stand_in(const struct compiler *compiler, const struct strings *inside,
		      const char *search_path, const char *program)
{
	AUTO_FREE char *other = found_inside(compiler, inside, path_name(program));
	AUTO_FREE char *first = other ? program_search(search_path, path_name(program)) : NULL;
	struct stat own, others;

	if (!first || strcmp(first, program) != 0 || stat(program, &own) < 0 ||
	    stat(other, &others) < 0 ||
	    (own.st_dev == others.st_dev && own.st_ino == others.st_ino))
		return NULL;
	return TAKE(other);
}

static void note_hidden_programs(struct compiler *compiler, const struct strings *inside,
				 const char *folder)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);
	AUTO_FREE char *brief = path_abbreviate(folder, compiler->plan->home);
	const struct dirent *entry;
	int listed = 0, announced = 0;

	for (int seen = 0; dir && seen < MOST_PROGRAMS && (entry = readdir(dir)); seen++) {
		AUTO_FREE char *program = program_in(folder, entry->d_name);

		if (!program || is_shown(compiler, program) ||
		    marks_find(compiler->plan->hides, program, NULL))
			continue;

		AUTO_FREE char *other = stand_in(compiler, inside, compiler->search_path, program);
		AUTO_FREE char *option = compiler_path_option(compiler, D_RO, program);

		if (other)
			compiler_note(compiler,
				      announced++ < MOST_ANNOUNCED ? SETUP_MISSED : SETUP_WITHHELD,
				      option, "%s is on PATH but hidden, so '%s' will be %s", brief,
				      entry->d_name, other);
		else if (listed++ < MOST_LISTED)
			compiler_note(compiler, SETUP_WITHHELD, option,
				      "%s/%s, which is no part of an installation that is shown",
				      brief, entry->d_name);
	}
}

/* A folder of the caller's PATH that a hermetic run leaves out. */
static void note_left_out(struct compiler *compiler, const struct strings *inside,
			  const char *folder)
{
	AUTO_CLOSEDIR DIR *dir = installations_hold(compiler, folder) ? opendir(folder) : NULL;
	AUTO_FREE char *brief = path_abbreviate(folder, compiler->plan->home);
	const struct dirent *entry;

	for (int seen = 0; dir && seen < MOST_PROGRAMS && (entry = readdir(dir)); seen++) {
		AUTO_FREE char *program = program_in(folder, entry->d_name);
		AUTO_FREE char *other =
			program ? stand_in(compiler, inside, getenv("PATH"), program) : NULL;

		if (other)
			return compiler_note(compiler, SETUP_MISSED, "--use installations",
					     "%s is not on a hermetic PATH, so '%s' will be %s",
					     brief, entry->d_name, other);
	}
}

/* Notes the programs on PATH that are missing inside, above all where another would stand in. */
void search_path_warn(struct compiler *compiler)
{
	AUTO(strings_clear) struct strings inside = search_path_split(compiler->search_path);
	AUTO(strings_clear) struct strings callers = search_path_split(getenv("PATH") ?: "");

	VEC_EACH(folder, &inside) {
		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, *folder);

		if (!target.error && !compiler_shows(compiler, target.path) &&
		    !marks_find(compiler->plan->hides, target.path, NULL) &&
		    !compiler_suspect_link(compiler, &target))
			note_hidden_programs(compiler, &inside, *folder);
	}
	VEC_EACH(folder, &callers)
		if (compiler->policy->hermetic && !policy_uses(compiler->policy, "installations") &&
		    !strings_has(&inside, *folder))
			note_left_out(compiler, &inside, *folder);
}
