#include "policy/compile/carried.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/search_path.h"

#define CERTIFICATE_START "-----BEGIN CERTIFICATE-----"
#define CERTIFICATE_END "-----END CERTIFICATE-----"

enum {
	MOST_CERTIFICATE_BYTES = 4 << 20,
	MOST_CERTIFICATE_FILES = 32, /* of a folder; each takes a descriptor */
};

/* Where the sandbox looks for a file of an XDG folder whose variable it does not get. */
static char *inside_name(const struct compiler *compiler, const char *path)
{
	const char *home = compiler->policy->home;

	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		AUTO_FREE char *base = dirs_base(dir, home);
		AUTO_FREE char *usual = path_join(home, dirs_bases[dir].fallback);

		if (!compiler->xdg_passed[dir] && path_within(path, base) &&
		    !path_within(home, base))
			return path_join(usual, path_below(path, base));
	}
	return xstrdup(path);
}

void carry_file(struct compiler *compiler, enum mount_kind kind, const char *path, const char *text)
{
	VEC_PUSH(&compiler->files,
		 { .kind = kind, .path = inside_name(compiler, path), .source = xstrdup(text) });
}

bool variable_is_decided(const struct compiler *compiler, const char *name)
{
	VEC_EACH(statement, &compiler->policy->statements) {
		if ((statement->id != D_ENV && statement->id != D_ENV_DROP) ||
		    (statement->origin <= ORIGIN_SHIPPED_MODULE && strchr(statement->operand, '=')))
			continue;

		AUTO_FREE char *pattern =
			xstrndup(statement->operand, strcspn(statement->operand, "="));

		if (fnmatch(pattern, name, 0) == 0 && (strchr(statement->operand, '=') ||
						       statement->id == D_ENV_DROP || getenv(name)))
			return true;
	}
	return false;
}

void carry_variable(struct compiler *compiler, const char *name, const char *value,
		    enum precedence precedence)
{
	if (!variable_is_decided(compiler, name))
		VEC_PUSH(&compiler->variables,
			 { xstrdup(name), value ? xstrdup(value) : NULL, precedence });
}

char *certificates_read(const struct compiler *compiler, const char *path)
{
	AUTO_FREE char *text = compiler_read(compiler, path, MOST_CERTIFICATE_BYTES, NULL);
	char *copy = xcalloc(text ? 2 * strlen(text) + 1 : 1, 1);
	char *filled = copy;

	for (const char *start, *end = text; end && (start = strstr(end, CERTIFICATE_START));) {
		end = strchrnul(start + strlen(CERTIFICATE_START), '-');
		if (text_starts_with(end, CERTIFICATE_END))
			filled = stpcpy(mempcpy(filled, start, (size_t)(end - start)),
					CERTIFICATE_END "\n");
	}
	return copy;
}

static bool copy_certificates(struct compiler *compiler, const char *path)
{
	AUTO_FREE char *copy = certificates_read(compiler, path);

	if (*copy)
		carry_file(compiler, MOUNT_FILE, path, copy);
	return *copy;
}

/* OpenSSL finds a folder's certificates by their hashes. */
static bool copy_hashed(struct compiler *compiler, const char *folder)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);
	int count = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (fnmatch("????????.[0-9]", entry->d_name, 0) == 0 &&
		    (++count > MOST_CERTIFICATE_FILES || !copy_certificates(compiler, path)))
			return false;
	}
	return count;
}

void carry_certificates(struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);

	if (target.error || claim_at(compiler, target.path)->right == RIGHT_MASKED)
		return;
	strings_add(&compiler->plan->proxy.named_by_settings, path);
	if (compiler_shows(compiler, target.path)) {
		if (target.links.count && !compiler_shows(compiler, target.links.items[0].path))
			claims_imply(compiler, path, RIGHT_READ, SETTINGS_MODULE);
		return;
	}
	VEC_EACH(file, &compiler->files)
		if (strcmp(file->path, path) == 0)
			return;

	bool copied =
		(S_ISDIR(target.status.st_mode) ? copy_hashed : copy_certificates)(compiler, path);
	AUTO_FREE char *option = compiler_path_option(compiler, copied ? D_HIDE : D_RO, path);

	compiler_note(compiler, copied ? SETUP_CARRIED : SETUP_MISSED, option,
		      copied ? "%s: its certificates"
			     : "%s, which limen cannot copy as PEM certificates",
		      brief);
}

static bool is_terminal_description(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char magic[2];

	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       (!memcmp(magic, "\x1a\x01", 2) || !memcmp(magic, "\x1e\x02", 2));
}

void carry_terminal(struct compiler *compiler)
{
	const char *name = getenv("TERM") ?: "";
	AUTO_FREE char *list = xasprintf("%s:%s/.terminfo:%s", getenv("TERMINFO") ?: "",
					 compiler->policy->home, getenv("TERMINFO_DIRS") ?: "");
	AUTO(strings_clear) struct strings folders = search_path_split(list);

	VEC_EACH(folder, &folders) {
		AUTO_FREE char *path = xasprintf("%s/%.1s/%s", *folder, name, name);

		if (!strchr(name, '/') && is_terminal_description(path))
			return claims_imply(compiler, path, RIGHT_READ, SETTINGS_MODULE);
	}
}

static bool keeps_something_in(const struct compiler *compiler, const char *folder)
{
	VEC_EACH(claim, &compiler->claims)
		if ((*claim)->elsewhere && path_within((*claim)->path, folder))
			return true;
	return false;
}

/* In the throwaway home, links lead from the moved folder to what rules put in the usual one.
 * Elsewhere there is no room for them, and a read-only cache would only make tools fail. */
void carry_xdg_variables(struct compiler *compiler)
{
	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		const char *name = dirs_bases[dir].variable, *value = getenv(name);
		AUTO_FREE char *usual = path_join(compiler->policy->home, dirs_bases[dir].fallback);
		AUTO_FREE char *option = xasprintf("--env %s", name);
		enum right right = claim_at(compiler, compiler->xdg[dir])->right;

		if (!value || value[0] != '/')
			continue;

		bool serves = right == RIGHT_THROWAWAY || right == RIGHT_SCRATCH ||
			      strcmp(value, usual) == 0 ||
			      (!keeps_something_in(compiler, usual) &&
			       (right == RIGHT_WRITE || (right == RIGHT_READ && dir <= DIR_DATA)));

		compiler->xdg_passed[dir] = serves;
		if (serves)
			carry_variable(compiler, name, value, BELOW_MODULES);
		else if (!variable_is_decided(compiler, name))
			compiler_note(compiler, dir <= DIR_DATA ? SETUP_MISSED : SETUP_WITHHELD,
				      option, "%s, since the sandbox could keep nothing there",
				      name);
	}
}

char *carried_state_path(struct compiler *compiler, const char *name, bool folder)
{
	const struct statement *agent = policy_setting(compiler->policy, D_AGENT);
	AUTO_FREE char *state = dirs_path(DIR_STATE, compiler->policy->home, agent->operand);
	AUTO_FREE char *path = path_join(state, name);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (statement_is_none(agent) || compiler_suspect_link(compiler, &target) ||
	    claim_at(compiler, target.path)->right != RIGHT_WRITE ||
	    (target.error ? target.error != ENOENT : folder != S_ISDIR(target.status.st_mode)))
		return NULL;
	if (folder && target.error)
		strings_add(&compiler->plan->directories, target.path);
	return TAKE(target.path);
}
