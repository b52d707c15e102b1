#include "policy/compile/written.h"

#include "common/base/path.h"
#include "common/base/sha256.h"
#include "policy/compile/installations.h"

static struct resolution mark_of(const struct compiler *compiler, const char *folder)
{
	char name[SHA256_HEX_SIZE];
	AUTO_FREE char *path = xasprintf("%s/limen/" STATE_WRITTEN "/%s", compiler->xdg[DIR_STATE],
					 sha256_of(folder, strlen(folder), name));

	return compiler_resolve(compiler, path);
}

bool written_earlier(const struct compiler *compiler, const char *folder)
{
	AUTO_RESOLUTION struct resolution mark = mark_of(compiler, folder);
	AUTO_FREE char *parent = path_parent(folder);

	return !mark.error || (folder[1] && written_earlier(compiler, parent));
}

/* An environment that is granted, to install into it, was one before and stays one. */
void written_note(struct compiler *compiler)
{
	VEC_EACH(slot, &compiler->claims) {
		const struct claim *claim = *slot;
		enum directive_id id = claim->statement ? claim->statement->id : D_NONE;

		if ((id != D_CWD && id != D_RW) || claim->removed || !claim->directory ||
		    !claim_is_writable(claim) || compiler->policy->hermetic)
			continue;

		AUTO_RESOLUTION struct resolution mark = mark_of(compiler, claim->target.path);
		AUTO_FREE char *existing = xstrndup(mark.path, mark.reached);

		if (mark.error == ENOENT && access(existing, W_OK) == 0 &&
		    (id == D_CWD || !installations_hold(compiler, claim->target.path)))
			strings_add(&compiler->plan->directories, mark.path);
	}
}
