/* The user's git configuration often holds tokens, and names keys and helpers that the sandbox
 * does not have. So the sandbox gets a copy of just the identity and the harmless preferences. */
#include <fnmatch.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/credentials.h"
#include "policy/compile/git.h"
#include "policy/data/shipped.h"
#include "policy/git/pointer.h"
#include "policy/language/words.h"

#define GH_HELPER "gh auth git-credential"

enum {
	INCLUDE_LIMIT = 32, /* files in all, which also ends a cycle */
	KEY_LIMIT = 16 << 10,
};

struct preference {
	const char *pattern, *kind;
};

struct copier {
	struct compiler *compiler;
	VEC(struct preference) preferences;
	FILE *out;
	int files;
	struct git_config signing; /* decided on as a whole */
	struct strings missed, withheld;
};

static char *expand(const struct copier *copier, const char *path)
{
	return words_expand_home(path, copier->compiler->policy->home);
}

static void put(const struct copier *copier, const char *key, const char *value)
{
	git_setting_print(&(struct git_setting){ (char *)key, (char *)value }, copier->out);
}

static bool is_in_folder(const struct copier *copier, const char *written, const char *folder,
			 int flags)
{
	const struct compiler *compiler = copier->compiler;
	AUTO_FREE char *path = text_starts_with(written, "./")
				       ? path_join(folder, written + strlen("./"))
				       : expand(copier, written);
	AUTO_FREE char *pattern = xasprintf("%s%s%s", path[0] == '/' ? "" : "*/", path,
					    text_ends_with(path, "/") ? "*" : "");
	AUTO_FREE char *future = path_join(compiler->policy->project, ".git");

	return fnmatch(pattern, compiler->repository->folder ?: future, flags) == 0;
}

static bool has_remote(const struct git_repository *repository, const char *pattern)
{
	AUTO(git_config_clear) struct git_config config = { 0 };

	if (repository->trusted)
		git_config_read(repository->common, "config", &config);
	VEC_EACH(setting, &config)
		if (fnmatch("remote.*.url", setting->key, 0) == 0 &&
		    fnmatch(pattern, setting->value, 0) == 0)
			return true;
	return false;
}

/* With includeIf, people keep a second identity for their work. */
static bool includes_here(const struct copier *copier, const char *key, const char *folder)
{
	if (fnmatch("includeif.*:*.path", key, 0) != 0)
		return strcmp(key, "include.path") == 0;

	AUTO_FREE char *condition = xstrndup(key, strlen(key) - strlen(".path"));
	const char *operand = strchr(condition, ':') + 1;

	if (text_starts_with(key, "includeif.gitdir:"))
		return is_in_folder(copier, operand, folder, 0);
	if (text_starts_with(key, "includeif.gitdir/i:"))
		return is_in_folder(copier, operand, folder, FNM_CASEFOLD);
	return text_starts_with(key, "includeif.hasconfig:remote.*.url:") &&
	       has_remote(copier->compiler->repository, strchr(operand, ':') + 1);
}

static void show_named(const struct copier *copier, const struct git_setting *setting)
{
	struct compiler *compiler = copier->compiler;
	AUTO_FREE char *path = expand(copier, setting->value);
	bool hooks = strcmp(setting->key, "core.hookspath") == 0;
	struct stat status;

	if (path[0] == '/' && stat(path, &status) == 0 &&
	    (hooks ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
		claims_imply(compiler, path, RIGHT_READ, "git");
	if (hooks)
		git_mark_named(compiler, setting);
}

/* url.BASE.insteadOf. Without the agent, an HTTPS address works better as it is than over ssh. */
static bool rewrite_can_work(const struct copier *copier, const struct git_setting *setting)
{
	AUTO_FREE char *both = xasprintf("%s %s", setting->key + strlen("url."), setting->value);
	bool named_user = text_starts_with(both, "ssh://git@");
	const char *rest = both + (named_user ? strlen("ssh://git@") : 0);
	AUTO_FREE char *clean = credentials_strip_urls(rest);

	if (strcmp(clean, rest) != 0 || credential_is_assigned(both))
		return false;
	return text_starts_with(both, "http") || !text_starts_with(setting->value, "http") ||
	       policy_uses(copier->compiler->policy, "ssh-agent");
}

/* A subsection can hold a token, so it is never named. */
static void leave_out(struct strings *list, const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');
	AUTO_FREE char *name =
		xasprintf("%.*s%s%s", (int)(first - key), key, first == last ? "" : ".*", last);

	if (!strings_has(list, name))
		VEC_PUSH(list, TAKE(name));
}

static const char *kind_of(const struct copier *copier, const char *key)
{
	VEC_EACH(row, &copier->preferences)
		if (row->pattern[0] == key[0] && fnmatch(row->pattern, key, 0) == 0)
			return row->kind;
	return "";
}

static void copy_setting(struct copier *copier, const struct git_setting *setting, bool trusted)
{
	const char *kind = kind_of(copier, setting->key);
	bool names_path = strcmp(kind, "path") == 0, signs = strcmp(kind, "signing") == 0;

	if (fnmatch("credential.*.helper", setting->key, 0) == 0 &&
	    text_ends_with(setting->value, GH_HELPER) && !strchr(setting->key, '@') &&
	    policy_uses(copier->compiler->policy, "gh"))
		return put(copier, setting->key, "!" GH_HELPER);
	/* A shell alias can hold anything. */
	if (!kind[0] || setting->value[0] == '!' || ((names_path || signs) && !trusted))
		return leave_out(&copier->withheld, setting->key);
	if (strcmp(kind, "missed") == 0 ||
	    (strcmp(kind, "rewrite") == 0 && !rewrite_can_work(copier, setting)))
		return leave_out(&copier->missed, setting->key);
	if (names_path)
		show_named(copier, setting);
	if (signs)
		VEC_PUSH(&copier->signing, { xstrdup(setting->key), xstrdup(setting->value) });
	else
		git_setting_print(setting, copier->out);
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
			AUTO_FREE char *named = expand(copier, setting->value);
			AUTO_FREE char *included = path_join(folder, named);

			copy_file(copier, included);
		} else if (!text_starts_with(setting->key, "include")) {
			copy_setting(copier, setting, trusted);
		}
	}
}

/* user.signingKey may name a file in the hidden ~/.ssh. The agent needs only the public half. */
static char *public_key(const struct copier *copier, const char *named)
{
	AUTO_FREE char *path = expand(copier, named);
	AUTO_FREE char *half = xasprintf("%s%s", path, text_ends_with(path, ".pub") ? "" : ".pub");
	AUTO_FREE char *text =
		half[0] == '/' ? compiler_read(copier->compiler, half, KEY_LIMIT, NULL) : NULL;

	if (!text || fnmatch("[es]*-* AAAA*", text, 0) != 0)
		return xstrdup(named);
	return xasprintf("key::%.*s", (int)strcspn(text, "\r\n"), text);
}

static bool is_on(const struct git_config *config, const char *key)
{
	const char *value = git_config_get(config, key) ?: "false";

	return strchr("tTyY1", value[0]) || strcasecmp(value, "on") == 0;
}

static void copy_signing(struct copier *copier, const char *show)
{
	const struct git_config *signing = &copier->signing;
	bool by_ssh = strcmp(git_config_get(signing, "gpg.format") ?: "", "ssh") == 0;

	if (by_ssh && policy_uses(copier->compiler->policy, "ssh-agent")) {
		VEC_EACH(setting, signing) {
			AUTO_FREE char *key = strcmp(setting->key, "user.signingkey") == 0
						      ? public_key(copier, setting->value)
						      : NULL;

			put(copier, setting->key, key ?: setting->value);
		}
	} else if (is_on(signing, "commit.gpgsign") || is_on(signing, "tag.gpgsign")) {
		AUTO_FREE char *keyring = xasprintf("%s --rw ~/.gnupg", show);

		compiler_note(copier->compiler, SETUP_MISSED, by_ssh ? "--use ssh-agent" : keyring,
			      "git's signing key, so commits and tags will be unsigned");
	}
}

/* What `gh auth setup-git` would write. */
static void add_gh_helpers(const struct copier *copier)
{
	const char *hosts[] = { "github.com", getenv("GH_HOST") };

	ARRAY_EACH(host, hosts) {
		if (!*host || !**host || strchr(*host, '\n'))
			continue;

		AUTO_FREE char *key = xasprintf("credential.https://%s.helper", *host);

		put(copier, key, "!" GH_HELPER);
	}
}

/* `git gc` gives up if it cannot lock every worktree's reflog. With these it leaves old entries to
 * the host's next one, and does the rest. */
static void spare_reflogs(const struct copier *copier)
{
	if (!git_has_read_only_worktree(copier->compiler))
		return;
	put(copier, "gc.reflogexpire", "never");
	put(copier, "gc.reflogexpireunreachable", "never");
	put(copier, "maintenance.reflog-expire.enabled", "false");
}

static void note_left_out(struct compiler *compiler, enum setup_fate fate, struct strings *keys,
			  const char *show)
{
	AUTO_FREE char *list = NULL;

	VEC_EACH(key, keys) {
		AUTO_FREE char *start = list;

		list = xasprintf("%s%s%s", start ?: "", start ? ", " : "", *key);
	}
	if (list)
		compiler_note(compiler, fate, show, "git's settings: %s", list);
	strings_clear(keys);
}

/* The module shows these where they usually are. */
static void copy_moved_lists(struct copier *copier, const char *base)
{
	static const char *const lists[][2] = { { "core.excludesfile", "git/ignore" },
						{ "core.attributesfile", "git/attributes" } };

	ARRAY_EACH(list, lists) {
		AUTO_FREE char *path = path_join(base, (*list)[1]);

		if (access(path, F_OK) == 0)
			copy_setting(copier, &(struct git_setting){ (char *)(*list)[0], path },
				     true);
	}
}

/* jj keeps a repository's settings in the home, under a random name that the repository holds. */
static void show_jj_settings(struct compiler *compiler, const char *base)
{
	static const char *const places[][2] = { { ".jj/repo/config-id", "repos" },
						 { ".jj/workspace-config-id", "workspaces" } };
	const char *top = compiler->repository->top ?: compiler->policy->project;

	if (!S_ISDIR(file_mode(top, ".jj")))
		return;
	ARRAY_EACH(place, places) {
		AUTO_FREE char *id = git_file_read(top, (*place)[0], NAME_MAX, NULL);

		if (!id || !id[0] || id[strspn(id, "0123456789abcdef")])
			continue;

		AUTO_FREE char *folder = xasprintf("%s/jj/%s/%s", base, (*place)[1], id);

		claims_imply(compiler, folder, RIGHT_READ, "git");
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

/* Whether a rule shows the real file, so that nothing is withheld. */
static bool is_shown(const struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *claim = claim_at(compiler, target.path);

	return claim->statement && claim->statement->id != D_HOME &&
	       compiler_shows(compiler, target.path);
}

void claims_add_git_settings(struct compiler *compiler)
{
	if (!policy_uses(compiler->policy, "git"))
		return;

	const char *home = compiler->policy->home, *moved = getenv("XDG_CONFIG_HOME");
	const char *only = getenv("GIT_CONFIG_GLOBAL");
	AUTO_FREE char *base = path_join(home, moved && moved[0] == '/' ? moved : ".config");
	AUTO_FREE char *first = path_join(base, "git/config");
	AUTO_FREE char *second = path_join(home, ".gitconfig");
	AUTO_FREE char *table = xstrdup(shipped_text("catalogue", "git-preferences"));
	AUTO_FREE char *text = NULL;
	size_t size;
	struct copier copier = { compiler, .out = must_alloc(open_memstream(&text, &size)) };
	bool has_second = access(second, F_OK) == 0;
	const char *chief = has_second ? second : first;
	AUTO_FREE char *show = compiler_path_option(compiler, D_RO, chief);
	char *rest = table;

	for (const char *row[2]; shipped_next_row(&rest, row, ARRAY_SIZE(row));)
		VEC_PUSH(&copier.preferences, { row[0], row[1] });
	if (moved && moved[0] == '/')
		copy_moved_lists(&copier, base);
	if (only && only[0] == '/') {
		copy_file(&copier, only);
	} else {
		copy_file(&copier, first);
		copy_file(&copier, second);
	}
	copy_signing(&copier, show);
	if (policy_uses(compiler->policy, "gh"))
		add_gh_helpers(&copier);
	spare_reflogs(&copier);
	show_jj_settings(compiler, base);
	fclose(copier.out);
	free(copier.preferences.items);
	git_config_clear(&copier.signing);
	if ((copier.missed.count || copier.withheld.count) && is_shown(compiler, chief)) {
		strings_clear(&copier.missed);
		strings_clear(&copier.withheld);
	}
	note_left_out(compiler, SETUP_MISSED, &copier.missed, show);
	note_left_out(compiler, SETUP_WITHHELD, &copier.withheld, show);
	cover(compiler, first, has_second ? "" : text);
	cover(compiler, second, text);
	if (size)
		compiler->git_settings = TAKE(text);
}
