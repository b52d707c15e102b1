/* Grants that nobody wrote, because limen finds their paths at launch. They come after the
 * ranking and only ever add, so they undo neither a `hide` nor a wider grant. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"

static bool is_overruled(const struct claim *now, const char *path)
{
	if (now->right == RIGHT_MASKED || (now->statement && now->statement->id == D_SSH_DIR))
		return true;
	return now->statement && strcmp(now->path, path) == 0;
}

static bool is_granted(const struct claim *now, enum right right)
{
	return right_is_visible(now->right) && !claim_substitute(now) &&
	       (right == RIGHT_READ || now->right != RIGHT_READ);
}

bool compiler_may_imply(const struct compiler *compiler, const char *path)
{
	static const char *const fresh[] = { "/dev", "/proc", INSIDE_DIR };
	const struct claim *now = claim_at(compiler, path);

	ARRAY_EACH(folder, fresh)
		if (path_within(path, *folder) || path_within(*folder, path))
			return false;
	return !path_within(compiler->policy->home, path) &&
	       (right_is_visible(now->right) || strcmp(now->path, path) != 0);
}

void claims_imply(struct compiler *compiler, const char *path, enum right right, const char *module)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, target.path);
	bool granted = is_granted(now, right);

	if (target.error || compiler_suspect_link(compiler, &target) ||
	    !compiler_may_imply(compiler, target.path) || is_overruled(now, target.path) ||
	    (granted && !target.links.count))
		return;

	/* A claim that is not placed still brings the links on its way. */
	struct claim *claim = claim_new(compiler, NULL, right, &target);
	enum directive_id id = right == RIGHT_READ ? D_RO : right == RIGHT_WRITE ? D_RW : D_OVERLAY;

	claim->rule = compiler_add_rule(compiler, id, path, module ? IN_MODULE(module) : NULL);
	if (!granted)
		claim_place(compiler, claim);
}

bool compiler_shows(const struct compiler *compiler, const char *path)
{
	return is_granted(claim_at(compiler, path), RIGHT_READ);
}

void claims_replace_file(struct compiler *compiler, const char *path, const char *text)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, target.path);

	if (target.error || !S_ISREG(target.status.st_mode) || now->right != RIGHT_READ)
		return;

	struct claim *claim = claim_new(compiler, NULL, RIGHT_READ, &target);

	strings_add(&compiler->texts, text);
	claim->rule = now->rule;
	claim->data = compiler->texts.items[compiler->texts.count - 1];
	claim_place(compiler, claim);
}
