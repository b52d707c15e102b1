/* The user's git configuration often holds tokens, and names keys and helpers that the sandbox
 * does not have. So the sandbox gets a copy of just the identity and the harmless preferences. */
#include <fnmatch.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"
#include "policy/git/config.h"
#include "policy/language/words.h"

enum {
	INCLUDE_LIMIT = 32, /* files in all, which also ends a cycle */
};

struct copier {
	struct compiler *compiler;
	FILE *out;
	int files;
};

/* includeIf "gitdir:PATTERN", by which people keep a second identity for their work. */
static bool includes_here(const struct copier *copier, const char *key, const char *folder)
{
	static const char exact[] = "includeif.gitdir:", folded[] = "includeif.gitdir/i:";
	const struct compiler *compiler = copier->compiler;
	bool fold = text_starts_with(key, folded);

	if (!(fold || text_starts_with(key, exact)) || !text_ends_with(key, ".path"))
		return strcmp(key, "include.path") == 0;

	const char *start = key + strlen(fold ? folded : exact);
	AUTO_FREE char *written = xstrndup(start, strlen(start) - strlen(".path"));
	AUTO_FREE char *path = text_starts_with(written, "./")
				       ? path_join(folder, written + strlen("./"))
				       : words_expand_home(written, compiler->policy->home);
	AUTO_FREE char *pattern = xasprintf("%s%s%s", path[0] == '/' ? "" : "*/", path,
					    text_ends_with(path, "/") ? "*" : "");
	AUTO_FREE char *future = path_join(compiler->policy->project, ".git");

	return fnmatch(pattern, compiler->repository->folder ?: future, fold ? FNM_CASEFOLD : 0) ==
	       0;
}

static void copy_setting(struct copier *copier, const struct git_setting *setting)
{
	struct compiler *compiler = copier->compiler;

	/* A shell alias can hold anything. */
	if (setting->value[0] == '!' || !git_key_is_listed(setting->key, "git-preferences"))
		return;
	git_setting_print(setting, copier->out);
	if (!text_starts_with(setting->key, "core.") || !text_ends_with(setting->key, "file"))
		return;

	AUTO_FREE char *list = words_expand_home(setting->value, compiler->policy->home);
	struct stat status;

	if (list[0] == '/' && stat(list, &status) == 0 && S_ISREG(status.st_mode))
		claims_imply(compiler, list, RIGHT_READ, "git");
}

static void copy_file(struct copier *copier, const char *path)
{
	struct compiler *compiler = copier->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	AUTO(git_config_clear) struct git_config config = { 0 };
	AUTO_FREE char *folder = path_parent(path);

	/* A file that a sandbox can write must not get to name what the next one sees. */
	if (target.error || copier->files++ >= INCLUDE_LIMIT ||
	    compiler_suspect_link(compiler, &target))
		return;

	bool trusted = !tree_inherited(tree_descend(compiler->writable, target.path));

	git_config_read("/", target.path, &config);
	VEC_EACH(setting, &config) {
		if (trusted && includes_here(copier, setting->key, folder)) {
			AUTO_FREE char *named =
				words_expand_home(setting->value, compiler->policy->home);
			AUTO_FREE char *included = path_join(folder, named);

			copy_file(copier, included);
		} else if (trusted || !text_ends_with(setting->key, "file")) {
			copy_setting(copier, setting);
		}
	}
}

/* Under `home read` the real file would show. One that a rule names is left as it is. */
static void cover(struct compiler *compiler, const char *path, const char *text)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct statement *rule = claim_at(compiler, target.path)->statement;

	if (rule && rule->id == D_HOME)
		claims_replace_file(compiler, path, text);
}

void claims_add_git_settings(struct compiler *compiler)
{
	const char *home = compiler->policy->home, *moved = getenv("XDG_CONFIG_HOME");
	AUTO_FREE char *base = path_join(home, moved && moved[0] == '/' ? moved : ".config");
	AUTO_FREE char *first = path_join(base, "git/config");
	AUTO_FREE char *second = path_join(home, ".gitconfig");
	AUTO_FREE char *text = NULL;
	size_t size;

	if (!policy_uses(compiler->policy, "git"))
		return;

	struct copier copier = { compiler, must_alloc(open_memstream(&text, &size)), 0 };

	copy_file(&copier, first);
	copy_file(&copier, second);
	fclose(copier.out);
	cover(compiler, first, access(second, F_OK) == 0 ? "" : text);
	cover(compiler, second, text);
	if (size)
		compiler->git_settings = TAKE(text);
}
