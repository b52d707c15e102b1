/* An agent's own installer may put it in the very folder that `persist` replaces, such as
 * ~/.codex. The program is mounted there like any other, but a link on the way to it cannot be
 * made without leaving it in the state, so the host's folder that holds the link is shown. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/compile/search_path.h"

void claims_add_kept_command(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	AUTO_FREE char *path =
		search_program(compiler->search_path, policy->command.items[0], policy->cwd);

	if (!path)
		return;

	AUTO_RESOLUTION struct resolution program = compiler_resolve(compiler, path);

	if (program.error || compiler_suspect_link(compiler, &program))
		return;
	VEC_EACH(link, &program.links) {
		const struct statement *rule = claim_at(compiler, link->path)->statement;
		AUTO_FREE char *folder = path_parent(link->path);

		/* A link to a version's folder, or one in bin: not a stray one among the sessions.
		 */
		if (rule && rule->id == D_PERSIST &&
		    (link->rest[0] || strcmp(path_name(folder), "bin") == 0))
			claims_imply(compiler, folder, RIGHT_READ, NULL);
	}
}
