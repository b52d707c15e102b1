/* The stores of catalogue/stores. A project's files only say whether a store is wanted: where it
 * lies comes from the user's own settings. */
#include <nettle/base64.h>

#include "common/base/path.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "policy/compile/carried.h"
#include "policy/compile/installations.h"
#include "policy/compile/recognise.h"
#include "policy/compile/search_path.h"
#include "policy/compile/settings_table.h"
#include "policy/data/shipped.h"

enum column {
	PROGRAM,
	PROJECT_FILE,
	KEY,
	VARIABLE,
	PLACES,
	COLUMNS
};

enum {
	POETRY_HASH_BYTES = 6,
};

static bool project_has(const struct compiler *compiler, const char *name)
{
	return compiler_exists(compiler, compiler->policy->project, name) ||
	       compiler_exists(compiler, compiler->policy->cwd, name);
}

static char *place_of(const struct compiler *compiler, const char *const *row,
		      const struct strings *places)
{
	for (size_t i = places->count; i >= 2; i -= 2)
		if (settings_key_matches(row[KEY], places->items[i - 2]))
			return xstrdup(places->items[i - 1]);
	PARTS_EACH(word, row[PLACES], " ") {
		AUTO(strings_clear) struct strings paths = compiler_expand(compiler, word);

		if (paths.count)
			return xstrdup(paths.items[0]);
	}
	return NULL;
}

static bool is_free(const struct compiler *compiler, const struct resolution *store)
{
	const struct claim *now = claim_at(compiler, store->path);

	return !compiler_suspect_link(compiler, store) &&
	       !folder_is_common(compiler, store->path) && now->right != RIGHT_MASKED &&
	       strcmp(now->path, store->path) != 0;
}

/* Where the kernel has no overlay for it, the whole store would be copied at each start. */
static bool overlay(struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution store = compiler_resolve(compiler, path);
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);
	AUTO_FREE char *option = compiler_path_option(compiler, D_HIDE, path);

	if (store.error || !S_ISDIR(store.status.st_mode) || !is_free(compiler, &store) ||
	    store.status.st_uid != geteuid() || store.status.st_gid != getegid() ||
	    compiler->plan->sensor == SENSOR_OFF)
		return false;
	claims_imply(compiler, path, RIGHT_OVERLAY, SETTINGS_MODULE);
	compiler_note(compiler, SETUP_CARRIED, option, "%s: writes to it are thrown away", brief);
	return true;
}

static bool overlay_own_folders(struct compiler *compiler, const char *store)
{
	const char *project = compiler->policy->project;
	char hash[BASE64_ENCODE_RAW_LENGTH(POETRY_HASH_BYTES) + 1] = "";
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx context;
	struct base64_encode_ctx encoder;
	bool found = false;

	sha256_init(&context);
	sha256_add(&context, project, strlen(project));
	sha256_end_raw(&context, digest);
	base64url_encode_init(&encoder);
	base64_encode_update(&encoder, hash, POETRY_HASH_BYTES, digest);

	AUTO_FREE char *pattern = xasprintf("%s/*-%s-py*", store, hash);
	AUTO(strings_clear) struct strings folders = compiler_expand(compiler, pattern);

	VEC_EACH(folder, &folders) {
		if (!overlay(compiler, *folder))
			continue;
		installations_add_environment(compiler, *folder);
		found = true;
	}
	return found;
}

static bool keep_own(struct compiler *compiler, const char *path, const char *program)
{
	AUTO_RESOLUTION struct resolution store = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, store.path);
	AUTO_FREE char *name = path_join("cache", program);

	if (claim_is_writable(now))
		return !claim_substitute(now);
	/* To make room for it in a readable home would take a mount for each of its neighbours. */
	if (!is_free(compiler, &store) || (store.error && store.error != ENOENT) ||
	    (store.error && now->right == RIGHT_READ && store.reached > strlen(now->path)))
		return false;

	AUTO_FREE char *own = carried_state_path(compiler, name, true);
	struct resolution target = compiler_resolve(compiler, own ?: path);
	struct claim *claim = claim_new(compiler, NULL, own ? RIGHT_WRITE : RIGHT_SCRATCH, &target);

	free(claim->path);
	claim->path = xstrdup(store.path);
	claim->grant = claim->elsewhere = claim->directory = true;
	claim->rule = compiler_add_rule(compiler, D_PERSIST, path, IN_MODULE(SETTINGS_MODULE));
	claim_place(compiler, claim);
	if (store.links.count)
		carry_file(compiler, MOUNT_SYMLINK, path, store.path);
	return true;
}

/* pnpm before 11 takes only npm's variables, and npm warns of each that it does not know. */
static void tell_old_pnpm(struct compiler *compiler, const char *store)
{
	AUTO(strings_clear) struct strings paths = compiler_expand(compiler, "~/.config/pnpm/rc");
	AUTO_FREE char *line = xasprintf("store-dir=%s\n", store);

	if (strchr(store, '\n') || compiler_shows(compiler, compiler->xdg[DIR_CONFIG]))
		return carry_variable(compiler, "npm_config_store_dir", store, ABOVE_MODULES);
	carry_file(compiler, MOUNT_FILE, paths.items[0], line);
}

void carry_stores(struct compiler *compiler, const struct strings *places)
{
	SHIPPED_EACH(row, COLUMNS, "catalogue", "stores") {
		bool wanted = project_has(compiler, row[PROJECT_FILE]);
		AUTO_FREE char *program =
			wanted || row[PROGRAM][0] == '-'
				? NULL
				: search_program(compiler->search_path, row[PROGRAM], "/");
		AUTO_FREE char *store = wanted || program ? place_of(compiler, row, places) : NULL;
		bool placed = store && wanted &&
			      (text_ends_with(row[PLACES], "%") ? overlay_own_folders
								: overlay)(compiler, store);

		if (!placed &&
		    !(store && row[PROGRAM][0] != '-' && keep_own(compiler, store, row[PROGRAM])))
			continue;
		carry_variable(compiler, row[VARIABLE], store, ABOVE_MODULES);
		if (strcmp(row[PROGRAM], "pnpm") == 0)
			tell_old_pnpm(compiler, store);
	}
	/* Since version 2 Yarn writes this folder's path into the project, where the host needs it.
	 */
	if (project_has(compiler, ".yarnrc.yml"))
		carry_variable(compiler, "YARN_CACHE_FOLDER", NULL, ABOVE_MODULES);
}
