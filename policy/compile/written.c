#include "policy/compile/written.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/installations.h"
#include "policy/compile/recognise.h"

#define MARK "/.mark"

/* The marks lie in a copy of the tree of folders, so most questions take one lookup. */
static struct resolution find(const struct compiler *compiler, const char *folder, const char *end)
{
	AUTO_FREE char *path =
		xasprintf("%s/limen/" STATE_WRITTEN "%s%s", compiler->xdg[DIR_STATE], folder, end);

	return compiler_resolve(compiler, path);
}

bool written_earlier(const struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution copy = find(compiler, path, "");
	AUTO_FREE char *folder = xstrndup(copy.path, copy.reached);

	for (; folder[1] && strlen(folder) + strlen(path) > strlen(copy.path); path_climb(&folder))
		if (compiler_exists(compiler, folder, &MARK[1]))
			return true;
	return false;
}

const char *written_mark_of(const struct plan *plan, const char *folder)
{
	AUTO_FREE char *end = xasprintf("/" STATE_WRITTEN "%s" MARK, folder);

	VEC_EACH(directory, &plan->directories)
		if (text_ends_with(*directory, end))
			return *directory;
	return NULL;
}

/* An environment that is granted, to install into it, was one before and stays one. A run that can
 * write the whole home needs no such trick. */
void written_note(struct compiler *compiler)
{
	VEC_EACH(slot, &compiler->claims) {
		const struct claim *claim = *slot;
		enum directive_id id = claim->statement ? claim->statement->id : D_NONE;

		if ((id != D_CWD && id != D_RW) || claim->removed || !claim->directory ||
		    !claim_is_writable(claim) || compiler->policy->hermetic)
			continue;

		AUTO_RESOLUTION struct resolution mark = find(compiler, claim->target.path, MARK);
		AUTO_FREE char *existing = xstrndup(mark.path, mark.reached);

		if (mark.error == ENOENT && access(existing, W_OK) == 0 &&
		    !folder_is_common(compiler, claim->target.path) &&
		    (id == D_CWD || !installations_hold(compiler, claim->target.path)))
			strings_add(&compiler->plan->directories, mark.path);
	}
}
