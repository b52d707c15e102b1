#include "supervisor/changes/repository.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/git/config.h"

#define BASES "git.json"
#define UNKNOWN "?"

enum part {
	PART_FILE,   /* like any other of the project: shown, and landed by itself */
	PART_STORED, /* named after its contents, so it can only add */
	PART_STATE,
	PART_UPKEEP, /* about the run's copy of the repository, and wrong for the host's */
};

/* The first that matches counts. */
static const struct {
	const char *pattern;
	enum part part;
} parts[] = {
	{ "*.lock", PART_UPKEEP },
	{ "objects/info/*", PART_UPKEEP },
	{ "objects/pack/multi-pack-index*", PART_UPKEEP },
	{ "info/refs", PART_UPKEEP },
	{ "gc.*", PART_UPKEEP },
	{ "objects", PART_STORED },
	{ "lfs/objects", PART_STORED },
	{ "sharedindex.*", PART_STORED },
	{ "refs", PART_STATE },
	{ "packed-refs", PART_STATE },
	{ "reftable", PART_STATE },
	{ "logs", PART_STATE },
	{ "index", PART_STATE },
	{ "worktrees", PART_STATE },
	{ "rebase-*", PART_STATE },
	{ "sequencer", PART_STATE },
	{ "HEAD", PART_STATE },
	{ "[A-Z]*_[A-Z]*", PART_STATE },
};

static enum part part_of(const struct change *change, const char *file)
{
	if (change->held || !change_can_land(change))
		return PART_FILE;
	ARRAY_EACH(row, parts)
		if (fnmatch(row->pattern, file, FNM_LEADING_DIR) == 0)
			return row->part;
	return PART_FILE;
}

static char *below(const char *folder, const char *name)
{
	return xasprintf("%s/%s", folder, name);
}

/* If path is the HEAD of a git folder, or of a submodule's, that folder. The caller frees. */
static char *folder_of_head(int top, const char *path)
{
	if (!text_ends_with(path, "/HEAD"))
		return NULL;

	AUTO_FREE char *folder = xstrndup(path, strlen(path) - strlen("/HEAD"));
	AUTO_FREE char *objects = below(folder, "objects"), *rooted = below("", folder);
	struct stat status;

	return text_ends_with(rooted, "/.git") || (strstr(rooted, "/.git/modules/") &&
						   folder_stat(top, objects, &status) == 0)
		       ? TAKE(folder)
		       : NULL;
}

static json_t *state_to_json(json_t *state)
{
	json_t *words = must_alloc(json_array()), *text;
	const char *file;

	json_object_foreach(state, file, text) {
		json_array_append_new(words, json_from_bytes(file));
		json_array_append_new(words, json_from_bytes(json_string_value(text)));
	}
	return words;
}

static void state_from_json(const json_t *stored, json_t *state)
{
	AUTO(strings_clear) struct strings words = { 0 };

	json_to_words(stored, &words);
	for (size_t i = 0; i + 1 < words.count; i += 2)
		json_object_set_new_nocheck(state, words.items[i],
					    json_string_nocheck(words.items[i + 1]));
}

static void set_base(json_t *bases, const char *folder, json_t *state)
{
	AUTO_JSON json_t *key = json_from_bytes(folder);

	json_object_set_new(bases, json_string_value(key), state_to_json(state));
}

int held_repositories_note(int lock, int top, const struct baseline *baseline,
			   const struct held_repositories *carried)
{
	AUTO_JSON json_t *bases = must_alloc(json_object());

	VEC_EACH(entry, baseline) {
		AUTO_FREE char *folder = folder_of_head(top, entry->path);
		AUTO_JSON json_t *state = folder ? must_alloc(json_object()) : NULL;

		if (!folder)
			continue;
		git_state_read(top, folder, state);
		set_base(bases, folder, state);
	}
	VEC_EACH(repository, carried)
		set_base(bases, repository->folder, repository->base);
	if (!json_object_size(bases))
		return 0;

	AUTO_FREE char *text = must_alloc(json_dumps(bases, JSON_COMPACT));
	AUTO_CLOSE int fd = openat(lock, BASES, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : file_write_fd(fd, text, strlen(text));
}

/* For a file that the host has written since. An index with nothing staged has nothing to lose, and
 * a ref stood where the two histories part. The caller frees. */
static char *ask_base(const struct pending *pending, const struct held_repository *repository,
		      const char *file)
{
	AUTO_JSON json_t *host = git_state_refs(repository->host),
			 *ours = git_state_refs(repository->ours);
	struct git_objects objects = held_repository_objects(pending, repository);
	const char *head = git_state_at(host, "HEAD");
	const char *const staged[] = { "diff-index", "--cached", "--quiet", head, NULL };
	const char *const parted[] = { "merge-base", git_state_at(host, file),
				       git_state_at(ours, file), NULL };

	objects.long_ids = strlen(head) == 64;
	if (strcmp(file, "index") != 0)
		return parted[1][0] && parted[2][0] && strcmp(file, "HEAD") != 0
			       ? git_objects_ask(&objects, parted, "", NULL)
			       : NULL;

	AUTO_FREE char *clean = git_objects_ask(&objects, staged, "", NULL);

	return clean ? xstrdup(git_state_at(repository->host, file)) : NULL;
}

/* Changes from before bases were stored. A file's old text is known if a copy of it is as it was.
 */
static void guess_base(const struct pending *pending, struct held_repository *repository)
{
	VEC_EACH(entry, &pending->baseline) {
		const char *file = path_below(entry->path, repository->folder), *text;
		AUTO_FREE char *asked = NULL;
		struct stat status;

		if (!file || !S_ISREG(entry->mode) || !git_state_has(file))
			continue;
		if (folder_stat(pending->host, entry->path, &status) == 0 &&
		    baseline_matches(entry, &status))
			text = git_state_at(repository->host, file);
		else if (folder_stat(pending->written, entry->path, &status) == 0 &&
			 status.st_ino == entry->copy_inode &&
			 timespec_ns(status.st_mtim) == entry->modified_ns)
			text = git_state_at(repository->ours, file);
		else
			text = (asked = ask_base(pending, repository, file)) ?: UNKNOWN;
		json_object_set_new_nocheck(repository->base, file, json_string_nocheck(text));
	}
}

/* Whether the run saw the host's file at path: nothing in the upper layer hides it. */
static bool shows_through(const struct pending *pending, const char *path)
{
	for (const char *end = path; !pending->copied && *end;) {
		end = strchrnul(end + 1, '/');

		AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
		struct stat status;

		if (folder_stat(pending->written, part, &status) == -ENOENT)
			return true;
		if (!S_ISDIR(status.st_mode) || pending_is_opaque(pending->written, part))
			break;
	}
	return false;
}

static void read_states(const struct pending *pending, const json_t *bases,
			struct held_repository *repository)
{
	AUTO_JSON json_t *key = json_from_bytes(repository->folder);
	const char *file;
	json_t *text;

	repository->base = must_alloc(json_object());
	repository->ours = must_alloc(json_object());
	repository->host = must_alloc(json_object());
	git_state_read(pending->host, repository->folder, repository->host);
	git_state_read(pending->written, repository->folder, repository->ours);
	if (bases)
		state_from_json(json_object_get(bases, json_string_value(key)), repository->base);
	else
		guess_base(pending, repository);
	json_object_foreach(repository->base, file, text) {
		AUTO_FREE char *path = below(repository->folder, file);

		if (shows_through(pending, path))
			json_object_set_nocheck(repository->ours, file, text);
	}
}

static void add_repository(struct held_repositories *all, json_t *index, int top, const char *path)
{
	char *folder = folder_of_head(top, path);

	if (!folder || json_object_get(index, folder))
		return free(folder);
	json_object_set_new_nocheck(index, folder, json_integer((json_int_t)all->count));
	VEC_PUSH(all, { .folder = folder, .round = ROUND_FILES + 1 + (int)all->count });
}

static struct held_repository *innermost(const struct held_repositories *all, const json_t *index,
					 const char *path)
{
	AUTO_FREE char *folder = strstr(path, ".git/") ? xstrdup(path) : NULL;

	for (char *slash; folder && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		if (json_object_get(index, folder))
			return &all->items[json_integer_value(json_object_get(index, folder))];
	}
	return NULL;
}

/* No object is ever removed or rewritten, since the host's commits may need it. */
static int round_of(const struct pending *pending, const struct held_repository *repository,
		    const struct change *change, enum part part)
{
	const char *file = path_below(change->path, repository->folder);
	struct stat status;

	if (part == PART_UPKEEP)
		return ROUND_NEVER;
	if (part == PART_STORED)
		return change->mode && folder_stat(pending->host, change->path, &status) == -ENOENT
			       ? ROUND_FILES
			       : ROUND_NEVER;
	/* All that `git status` leaves behind. */
	if (strcmp(file, "index") == 0 && json_equal(json_object_get(repository->base, file),
						     json_object_get(repository->ours, file)))
		return ROUND_NEVER;
	return repository->round;
}

static void repository_clear(struct held_repository *repository)
{
	free(repository->folder);
	free(repository->own.items);
	json_decref(repository->base);
	json_decref(repository->ours);
	json_decref(repository->host);
}

static void classify(const struct pending *pending, struct held_repository *repository,
		     struct change *change)
{
	enum part part = part_of(change, path_below(change->path, repository->folder));

	/* The run has removed the repository. That is shown in full, and lands whole or not at all.
	 */
	if (!json_object_get(repository->ours, "HEAD") &&
	    json_object_get(repository->base, "HEAD")) {
		if (part != PART_FILE)
			VEC_PUSH(&repository->own, change);
		return;
	}
	if (part == PART_FILE)
		return;
	change->of_git = true;
	change->round = round_of(pending, repository, change, part);
	if (change->round != ROUND_NEVER)
		VEC_PUSH(&repository->own, change);
}

void held_repositories_find(const struct pending *pending, struct changes *changes,
			    struct held_repositories *ret)
{
	AUTO_JSON json_t *index = must_alloc(json_object());
	AUTO_FREE char *path = path_join(pending->folder, BASES);
	AUTO_JSON json_t *bases = json_load_file(path, 0, NULL);
	struct held_repositories all = { 0 };

	VEC_EACH(entry, &pending->baseline)
		add_repository(&all, index, pending->host, entry->path);
	VEC_EACH(change, changes)
		add_repository(&all, index, pending->written, change->path);
	VEC_EACH(change, changes) {
		struct held_repository *repository = innermost(&all, index, change->path);

		if (repository && !repository->base)
			read_states(pending, bases, repository);
		if (repository)
			classify(pending, repository, change);
	}
	VEC_EACH(repository, &all) {
		if (repository->own.count)
			VEC_PUSH(ret, *repository);
		else
			repository_clear(repository);
	}
	free(all.items);
}

void held_repositories_clear(struct held_repositories *all)
{
	VEC_EACH(repository, all)
		repository_clear(repository);
	free(all->items);
	*all = (struct held_repositories){ 0 };
}

struct git_objects held_repository_objects(const struct pending *pending,
					   const struct held_repository *repository)
{
	return (struct git_objects){ { pending->host, pending->written },
				     .folder = repository->folder };
}

char *held_repository_checkout(const struct pending *pending,
			       const struct held_repository *repository)
{
	AUTO(git_config_clear) struct git_config config = { 0 };
	AUTO_FREE char *folder = path_join(pending->project, repository->folder);
	const char *named = "..";

	if (strcmp(path_name(folder), ".git") != 0)
		named = git_config_read(folder, "config", &config)
				? git_config_get(&config, "core.worktree")
				: NULL;

	for (; named && (text_starts_with(named, "../") || strcmp(named, "..") == 0);
	     named += named[2] ? 3 : 2)
		path_climb(&folder);

	AUTO_FREE char *checkout = named ? path_join(folder, named) : NULL;
	const char *inside = checkout ? path_below(checkout, pending->project) : NULL;

	return inside ? xstrdup(inside) : NULL;
}
