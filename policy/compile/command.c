/* Makes the command visible wherever it is installed, with its interpreter and its package.
 * A file that a sandbox could have written may name a program on PATH, but no path. */
#include <fcntl.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/installations.h"
#include "policy/compile/search_path.h"

enum {
	INTERPRETER_DEPTH = 4, /* the kernel's */
};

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

	if (trusted)
		installations_add_program(compiler, path);
	if (interpreter && (trusted || !strchr(interpreter, '/')))
		grant_program(compiler, interpreter, depth + 1);
}

void claims_add_command(struct compiler *compiler)
{
	compiler->search_path = search_path_choose(compiler);
	grant_program(compiler, compiler->policy->command.items[0], 0);
}
