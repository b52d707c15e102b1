#include "policy/compile/showing.h"

#include <fnmatch.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "policy/compile/recognise.h"

enum {
	LEAST_SAVING = 3, /* mounts, for which the names of masked files may show */
};

void showing_want(struct showing *showing, const char *path)
{
	if (!compiler_shows(showing->compiler, path))
		tree_insert(&showing->wanted, path)->value = showing;
}

static bool is_litter(const char *name)
{
	static const char *const litter[] = { "README*",	"LICEN[CS]E*", "CHANGELOG*",
					      "NOTICE",		".gitignore",  ".lock",
					      "CACHEDIR.TAG",	"PATENTS",     "SECURITY.md",
					      "CONTRIBUTING.md" };

	ARRAY_EACH(pattern, litter)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

/* Lists the files of a folder that are not to be shown. False if there is more than files. */
static bool find_strangers(const struct showing *showing, const char *folder, size_t most,
			   struct strings *strangers)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);

	for (const struct dirent *entry; dir && (entry = folder_next(dir));) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);
		const struct node *node = tree_find(showing->wanted, path);

		if ((node && node->value) || entry->d_type == DT_LNK ||
		    compiler_shows(showing->compiler, path) ||
		    (entry->d_type == DT_REG && is_litter(entry->d_name)))
			continue;
		if (entry->d_type != DT_REG || strangers->count == most)
			return false;
		strings_add(strangers, path);
	}
	return dir;
}

/* One mount for a folder stands for those of its entries, where the rest is a few files to mask. */
static void fold(struct showing *showing, struct node *node)
{
	AUTO(strings_clear) struct strings strangers = { 0 };
	size_t mounts = 0;

	if (node->value)
		return;
	TREE_EACH_CHILD(child, node) {
		fold(showing, child);
		mounts += child->value != NULL;
	}

	const struct claim *ground = claim_at(showing->compiler, node->path);

	if (mounts < 2 || right_is_visible(ground->right) || !node->parent ||
	    !node->parent->parent || folder_is_common(showing->compiler, node->path) ||
	    !find_strangers(showing, node->path,
			    mounts > LEAST_SAVING ? mounts - LEAST_SAVING - 1 : 0, &strangers))
		return;
	node->value = showing;
	VEC_EACH(path, &strangers)
		strings_add(&showing->masks, *path);
}

static void grant(const struct showing *showing, const struct node *node)
{
	if (node->value)
		claims_imply(showing->compiler, node->path, RIGHT_READ, showing->module);
	else
		TREE_EACH_CHILD(child, node)
			grant(showing, child);
}

static void mask(const struct showing *showing, const char *path)
{
	struct compiler *compiler = showing->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	AUTO_FREE char *option = compiler_path_option(compiler, D_RO, path);
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);

	if (target.error || !compiler_shows(compiler, path))
		return;
	/* A shell passes over a mask without a word. */
	compiler_note(compiler, target.status.st_mode & S_IXUSR ? SETUP_MISSED : SETUP_WITHHELD,
		      option, "%s, which may hold a token", brief);

	struct claim *claim = claim_new(compiler, NULL, RIGHT_MASKED, &target);

	claim->rule = compiler_add_rule(compiler, D_HIDE, path,
					showing->module ? IN_MODULE(showing->module) : NULL);
	claim_place(compiler, claim);
}

static void bring_links(const struct showing *showing, const char *path)
{
	struct compiler *compiler = showing->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	VEC_EACH(link, &target.links)
		if (compiler_shows(compiler, target.path) && !compiler_shows(compiler, link->path))
			return claims_imply(compiler, path, RIGHT_READ, showing->module);
}

void showing_clear(struct showing *showing)
{
	tree_free(TAKE(showing->wanted), NULL);
	strings_clear(&showing->links);
	strings_clear(&showing->masks);
}

void showing_finish(struct showing *showing)
{
	if (showing->wanted) {
		fold(showing, showing->wanted);
		grant(showing, showing->wanted);
	}
	VEC_EACH(path, &showing->masks)
		mask(showing, *path);
	VEC_EACH(path, &showing->links)
		bring_links(showing, *path);
	showing_clear(showing);
}
