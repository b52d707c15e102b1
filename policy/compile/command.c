/* Makes the command visible wherever it is installed, with its interpreter and its package.
 * A file that a sandbox could have written may name a program on PATH, but no path. */
#include <fcntl.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"
#include "policy/compile/search_path.h"

enum {
	INTERPRETER_DEPTH = 4, /* the kernel's */
	PACKAGE_DEPTH = 3,     /* as in PACKAGE/dist/bin/cli.js */
};

static bool holds(const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);

	return access(path, F_OK) == 0;
}

/* Whether a folder is one that many unrelated things share. */
static bool is_common(const struct compiler *compiler, const char *folder)
{
	static const char *const common[] = { ".local/share", ".local/state", ".config", ".cache" };

	ARRAY_EACH(name, common) {
		AUTO_FREE char *path = path_join(compiler->policy->home, *name);

		if (path_within(path, folder))
			return true;
	}
	return !compiler_may_imply(compiler, folder);
}

/* npm nests a global package's dependencies in it. Other installers put them beside it. */
static char *node_package(const char *file)
{
	const char *modules = strstr(file, "/node_modules/");

	if (!modules)
		return NULL;

	const char *end = modules + strlen("/node_modules");

	if (modules - file >= 4 && text_starts_with(modules - 4, "/lib/")) {
		bool scoped = end[1] == '@';

		end = strchrnul(end + 1, '/');
		if (scoped && *end)
			end = strchrnul(end + 1, '/');
	}
	return xstrndup(file, (size_t)(end - file));
}

static char *enclosing_package(const struct compiler *compiler, const char *file)
{
	AUTO_FREE char *folder = path_parent(file);

	for (int depth = 0; depth < PACKAGE_DEPTH && !is_common(compiler, folder); depth++) {
		if (holds(folder, "pyvenv.cfg") || holds(folder, "package.json"))
			return TAKE(folder);

		AUTO_FREE char *child = folder;

		folder = path_parent(child);
	}
	return NULL;
}

/* What `make install` puts beside bin. */
static void grant_prefix(struct compiler *compiler, const char *file)
{
	static const char *const parts[] = { "lib", "lib64", "libexec", "share" };
	AUTO_FREE char *bin = path_parent(file);
	AUTO_FREE char *prefix = path_parent(bin);

	if (strcmp(path_name(bin), "bin") != 0 || path_within(compiler->policy->home, prefix))
		return;
	ARRAY_EACH(part, parts) {
		AUTO_FREE char *path = path_join(prefix, *part);

		if (!is_common(compiler, path))
			claims_imply(compiler, path, RIGHT_READ, NULL);
	}
}

static void grant_package(struct compiler *compiler, const char *file)
{
	if (compiler_shows(compiler, file))
		return;

	AUTO_FREE char *package = node_package(file) ?: enclosing_package(compiler, file);

	if (package)
		claims_imply(compiler, package, RIGHT_READ, NULL);
	else
		grant_prefix(compiler, file);
}

/* A virtual environment's python is a link, and finds its packages by where the link is. */
static void grant_environments(struct compiler *compiler, const struct resolution *program)
{
	VEC_EACH(link, &program->links) {
		AUTO_FREE char *bin = path_parent(link->path);
		AUTO_FREE char *folder = path_parent(bin);

		if (holds(folder, "pyvenv.cfg") && !is_common(compiler, folder))
			claims_imply(compiler, folder, RIGHT_READ, NULL);
	}
}

/* The program that a script's first line names, looking through env. NULL if there is none. */
static char *interpreter_of(const char *script)
{
	AUTO_CLOSE int fd = open(script, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char line[256] = "", *rest;

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 3 || !text_starts_with(line, "#!"))
		return NULL;
	line[strcspn(line, "\n")] = '\0';

	const char *word = strtok_r(line + 2, " \t", &rest);

	if (word && strcmp(path_name(word), "env") == 0)
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (word[0] == '-' || strchr(word, '=')));
	return word ? xstrdup(word) : NULL;
}

static void grant_program(struct compiler *compiler, const char *name, int depth)
{
	AUTO_FREE char *path = search_program(compiler->search_path, name, compiler->policy->cwd);

	if (!path || depth > INTERPRETER_DEPTH)
		return;

	AUTO_RESOLUTION struct resolution program = compiler_resolve(compiler, path);

	if (program.error || compiler_suspect_link(compiler, &program) ||
	    claim_at(compiler, program.path)->right == RIGHT_MASKED)
		return;

	AUTO_FREE char *interpreter = interpreter_of(program.path);
	bool trusted = !tree_inherited(tree_descend(compiler->writable, program.path));

	if (trusted) {
		grant_environments(compiler, &program);
		grant_package(compiler, program.path);
		claims_imply(compiler, path, RIGHT_READ, NULL);
	}
	if (interpreter && (trusted || !strchr(interpreter, '/')))
		grant_program(compiler, interpreter, depth + 1);
}

void claims_add_command(struct compiler *compiler)
{
	compiler->search_path = search_path_choose(compiler);
	grant_program(compiler, compiler->policy->command.items[0], 0);
}
