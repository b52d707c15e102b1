/* Links on the host are followed, as the agent would, but never to a known secret or a hidden file:
 * they may lead through a folder in which a run has worked. */
#include "supervisor/import/import.h"

#include <fnmatch.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/language/words.h"
#include "policy/plan/marks.h"
#include "supervisor/import/settings.h"
#include "supervisor/import/state.h"
#include "supervisor/import/tokens.h"

#define WITH_LOGIN "--login copies it"

enum {
	MOST_BYTES = 64 << 20, /* of one file */
	MOST_FILES = 50000,
};

struct import {
	const struct plan *plan;
	const struct agent_files *files;
	const struct agent_file *file; /* the one at hand */
	struct import_options options;
	int state;
	size_t seen, written, unchanged;
	int problems;
	struct error *err;
};

/* The folders that are being copied, innermost first. */
struct descent {
	const char *real;
	const struct descent *outer;
};

PRINTF(4, 5)
static void list(const struct import *import, const char *fate, const char *host,
		 const char *format, ...)
{
	AUTO_FREE char *shown = path_abbreviate(host, import->plan->home);
	AUTO_FREE char *remark = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *line = xasprintf("%-10s %-11s %s%s%s", fate, import->file->kind, shown,
					 remark[0] ? ": " : "", remark);
	AUTO_FREE char *safe = text_escape(line);

	puts(safe);
}

static void give_up(struct import *import, const char *host, const char *why)
{
	list(import, "skipped", host, "%s", why);
	import->problems++;
}

static void keep(struct import *import, const char *host, const char *what)
{
	list(import, "kept", host, "the sandbox has its own %s; --force replaces it", what);
	import->problems++;
}

static void store(struct import *import, const char *host, const char *path, const char *data,
		  size_t size)
{
	int r = import->options.dry_run
			? 0
			: state_write(import->state, path, data, size, access(host, X_OK) == 0);

	if (r < 0)
		give_up(import, host,
			r == -EISDIR ? "the state has a folder in its place; remove that"
				     : strerror(-r));
	import->written += r == 0;
}

/* Whether a word in a command names a file of the host that the sandbox will not have. */
static bool is_out_of_reach(const struct import *import, const char *path)
{
	const struct region *region = plan_region(import->plan, path);
	const char *in_home = path_below(path, import->plan->home);

	if (access(path, F_OK) < 0 || !in_home || !in_home[0] ||
	    (right_is_visible(region->right) && !region->host))
		return false;
	VEC_EACH(file, import->files)
		if (path_within(in_home, file->state))
			return false;
	return true;
}

static void list_needs(const struct import *import, const json_t *value, bool in_command)
{
	AUTO_FREE char *words = xstrdup(in_command ? json_string_value(value) ?: "" : "");
	const json_t *inner;
	const char *name;
	char *rest = words;
	size_t i;

	for (const char *word; (word = strsep(&rest, " \"'="));) {
		AUTO_FREE char *path =
			text_starts_with(word, "$HOME/")
				? path_join(import->plan->home, word + strlen("$HOME/"))
				: words_expand_home(word, import->plan->home);

		if (path[0] != '/' || !is_out_of_reach(import, path))
			continue;

		AUTO_FREE char *operand = text_shell_word(path);

		list(import, "needs", import->file->host, "a hidden path; start with --ro %s",
		     operand);
	}
	json_array_foreach(value, i, inner)
		list_needs(import, inner, in_command);
	json_object_foreach((json_t *)value, name, inner)
		list_needs(import, inner, !strcmp(name, "command") || !strcmp(name, "args"));
}

/* before is the state's text, or NULL. */
static void merge_settings(struct import *import, const json_t *whole, const char *before,
			   size_t size)
{
	const struct agent_file *file = import->file;
	struct merge merge = { .force = import->options.force, .login = import->options.login };
	AUTO_JSON json_t *clean = json_deep_copy(whole);
	AUTO(strings_clear) struct strings tokens = { 0 };
	AUTO_JSON json_t *now = NULL;
	struct error ignored = { 0 };
	bool comments = false;

	if (before && settings_read(file->state, before, size, &now, &comments, &ignored) < 0 &&
	    !merge.force) {
		keep(import, file->host, "file, which limen cannot read");
		return;
	}
	now = now ?: json_object();
	tokens_remove(clean, &tokens);
	settings_merge(now, merge.login ? whole : clean, merge.login ? clean : whole, &merge);

	AUTO_FREE char *text = settings_text(file->state, now);

	if (merge.changed && comments && !merge.force)
		keep(import, file->host, "file, whose comments a merge would lose");
	else if (merge.changed)
		store(import, file->host, file->state, text, strlen(text));
	else
		import->unchanged += !merge.kept.count;
	VEC_EACH(key, &merge.kept)
		keep(import, file->host, *key);
	for (size_t i = 0; !merge.login && i < tokens.count; i++)
		list(import, "withheld", file->host, "%s may hold a token; " WITH_LOGIN,
		     tokens.items[i]);
	list_needs(import, clean, false);
	strings_clear(&merge.kept);
}

static void import_settings(struct import *import, const char *text, size_t size,
			    const char *before, size_t before_size)
{
	const struct agent_file *file = import->file;
	AUTO_FREE char *shown = path_abbreviate(file->host, import->plan->home);
	AUTO_JSON json_t *all = NULL;
	bool comments;

	if (settings_read(shown, text, size, &all, &comments, import->err) < 0) {
		give_up(import, file->host, "it cannot be read, so none of its rules hold inside");
		return;
	}

	AUTO_JSON json_t *wanted = file->keys[0] ? settings_pick(all, file->keys) : TAKE(all);

	merge_settings(import, wanted, before, before_size);
}

static bool is_settings(const struct agent_file *file)
{
	return strcmp(file->kind, "settings") == 0 || file->keys[0];
}

static void import_plain(struct import *import, const char *host, const char *path,
			 const char *text, size_t size, const char *before, size_t before_size)
{
	AUTO_FREE char *clean = strcmp(import->file->kind, "permissions") == 0
					? tokens_remove_from_text(text)
					: NULL;
	bool has_token = clean && strcmp(clean, text) != 0;
	bool withhold = has_token && !import->options.login;
	bool has_clean = has_token && before && strcmp(before, clean) == 0;

	if (withhold)
		list(import, "withheld", host, "a token in it; " WITH_LOGIN);
	if ((before && before_size == size && memcmp(before, text, size) == 0) ||
	    (has_clean && withhold))
		import->unchanged++;
	else if (before && !has_clean && !import->options.force)
		keep(import, host, "version");
	else
		store(import, host, path, withhold ? clean : text, withhold ? strlen(clean) : size);
}

static void import_file(struct import *import, const char *host, const char *real, const char *path)
{
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *before = NULL;
	size_t size = 0, before_size = 0;
	int r = file_read_at(AT_FDCWD, real, MOST_BYTES, &text, &size);

	if (r < 0) {
		give_up(import, host, r == -EFBIG ? "it is larger than 64 MiB" : strerror(-r));
		return;
	}
	r = state_read(import->state, path, MOST_BYTES, &before, &before_size);
	if (r == -ENOTDIR)
		give_up(import, host,
			"the state has a link or a file in place of its folder; remove that");
	else if (r < 0 && r != -ENOENT && !import->options.force)
		keep(import, host, r == -EEXIST ? "link, folder or pipe there" : "version");
	else if (is_settings(import->file))
		import_settings(import, text, size, before, before_size);
	else
		import_plain(import, host, path, text, size, before, before_size);
}

static bool is_named(const char *path, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, path_name(path), 0) == 0)
			return true;
	return false;
}

static bool is_login(const struct import *import, const char *host, const char *real)
{
	static const char *const logins[] = { ".env",	    ".env.local",   ".npmrc",
					      "*auth.json", "*creds.json",  "*credentials.json",
					      "token.json", "*tokens.json", NULL };

	return agent_file_is_login(import->file) || is_named(host, logins) ||
	       is_named(real, logins);
}

/* Why a file must not be copied, or NULL. Some agents' whole folders count as their login. */
static const char *objection(const struct import *import, const char *host, const char *real)
{
	const struct mark *secret = marks_find(import->plan->secrets, real, NULL);
	const struct mark *own = marks_find(import->plan->secrets, host, NULL);

	if (path_within(import->plan->home, real))
		return "your whole home";
	return secret && (!own || strcmp(own->note, secret->note) != 0) ? secret->note : NULL;
}

static void import_path(struct import *import, const char *host, const char *path,
			const struct descent *outer);

/* Lists each thing in the table's own folder, and nothing deeper. */
static void import_and_list(struct import *import, const char *host, const char *path,
			    const struct descent *outer)
{
	size_t written = import->written, unchanged = import->unchanged;
	struct stat status;
	bool listed = outer ? !outer->outer : stat(host, &status) < 0 || !S_ISDIR(status.st_mode);

	import_path(import, host, path, outer);
	if (!listed || (import->written == written && import->unchanged == unchanged))
		return;
	written = import->written - written;

	const char *fate = !written		     ? "unchanged"
			   : import->options.dry_run ? "would copy"
						     : "copied";

	if (written > 1)
		list(import, fate, host, "%zu files", written);
	else
		list(import, fate, host, "%s", "");
}

static void import_folder(struct import *import, const char *host, const char *path,
			  const struct descent *descent)
{
	/* An agent unpacks its own skills into .system. */
	static const char *const passed_over[] = { ".git", ".system", "__pycache__", NULL };
	AUTO(folder_clear) struct folder folder = { 0 };
	AUTO_CLOSE int fd = open(descent->real, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int r = fd < 0 ? -errno : folder_read(fd, "", &folder);

	close_slot(&fd);
	for (const struct descent *outer = descent->outer; outer; outer = outer->outer)
		if (path_within(outer->real, descent->real))
			r = -ELOOP;
	if (r < 0) {
		give_up(import, host, r == -ELOOP ? "it leads back to itself" : strerror(-r));
		return;
	}
	VEC_EACH(entry, &folder) {
		AUTO_FREE char *from = path_join(host, entry->name);
		AUTO_FREE char *to = path_join(path, entry->name);

		if (!is_named(from, passed_over) && import->seen <= MOST_FILES)
			import_and_list(import, from, to, descent);
	}
}

static void import_path(struct import *import, const char *host, const char *path,
			const struct descent *outer)
{
	AUTO_RESOLUTION struct resolution target = resolve_path(host, NULL);
	const char *secret = target.error ? NULL : objection(import, host, target.path);

	if (import->seen++ == MOST_FILES)
		give_up(import, host, "limen stops after 50,000 files");
	else if (target.error)
		give_up(import, host,
			target.error == ENOENT ? "it is a link that leads nowhere"
					       : strerror(target.error));
	else if (marks_find(import->plan->hides, target.path, NULL))
		list(import, "withheld", host, "your config hides it");
	else if (secret)
		list(import, "withheld", host, "it leads to %s", secret);
	else if (!import->options.login && is_login(import, host, target.path))
		list(import, "withheld", host, WITH_LOGIN);
	else if (S_ISDIR(target.status.st_mode) && !is_settings(import->file))
		import_folder(import, host, path, &(struct descent){ target.path, outer });
	else if (!S_ISREG(target.status.st_mode))
		give_up(import, host, "it is not a regular file");
	else
		import_file(import, host, target.path, path);
}

static int stamp(const struct plan *plan, struct error *err)
{
	AUTO_FREE char *path = agent_files_stamp(plan->agent, plan->home);
	AUTO_FREE char *folder = path_parent(path);
	int r = file_make_dirs(folder, 0700) ?: file_replace(path, "", 0, 0600);

	return r < 0 ? fail_errno(err, -r, "cannot write %s", path) : 0;
}

int import_files(const struct plan *plan, const struct agent_files *files,
		 struct import_options options, struct error *err)
{
	AUTO_FREE char *folder = dirs_path(DIR_STATE, plan->home, plan->agent);
	int r = options.dry_run ? 0 : file_make_dirs(folder, 0700);
	AUTO_CLOSE int state = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct import import = {
		.plan = plan, .files = files, .options = options, .state = state, .err = err
	};

	if (state < 0 && (!options.dry_run || errno != ENOENT))
		return fail_errno(err, r < 0 ? -r : errno, "cannot use %s", folder);
	VEC_EACH(file, files) {
		import.file = file;
		if (agent_file_is_shared(file, plan))
			list(&import, "shared", file->host, "every run sees the host's own");
		else if (import.seen <= MOST_FILES)
			import_and_list(&import, file->host, file->state, NULL);
	}
	/* While a settings file cannot be read, a start goes on saying that it is missing. */
	return (options.dry_run || err->text[0] ? 0 : stamp(plan, err)) ?: import.problems;
}
