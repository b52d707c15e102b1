#include "supervisor/sense/branches.h"

#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/changes/commits.h"
#include "supervisor/changes/pending.h"

/* git is started for each branch that moved, and a test suite can make thousands. */
#define MOST_REPOSITORIES 16
#define MOST_REFS 1024

struct watched_ref {
	char *name;
	struct command_ids commands;
};

struct watched_repository {
	int root;
	enum record_fate fate;
	json_t *before;
	VEC(struct watched_ref) refs;
	char folder[];
};

size_t branches_folder_length(const struct plan *plan, const char *path)
{
	const char *rest = plan->git_folder ? path_below(path, plan->git_folder) : NULL;
	const char *found = strstr(path, "/.git/");

	if (rest && rest[0])
		return strlen(plan->git_folder);
	return found ? (size_t)(found - path) + strlen("/.git") : 0;
}

static bool holds_refs(const char *name)
{
	return text_starts_with(name, "refs/") || text_starts_with(name, "HEAD") ||
	       text_starts_with(name, "packed-refs");
}

static struct watched_repository *find(const struct branches *branches, const char *path,
				       size_t length)
{
	VEC_EACH(known, &branches->repositories)
		if (strncmp((*known)->folder, path, length) == 0 && !(*known)->folder[length])
			return *known;
	return NULL;
}

void *branches_will_change(struct branches *branches, int root, const char *path, size_t length,
			   enum record_fate fate)
{
	if (!holds_refs(path + length + 1) || find(branches, path, length))
		return NULL;
	if (branches->repositories.count == MOST_REPOSITORIES) {
		branches->overflowed = true;
		return NULL;
	}

	struct watched_repository *repository = xcalloc(1, sizeof(*repository) + length + 1);

	*repository =
		(struct watched_repository){ root, fate, .before = must_alloc(json_object()) };
	memcpy(repository->folder, path, length);
	return *VEC_PUSH(&branches->repositories, repository);
}

void branches_read_before(void *argument)
{
	struct watched_repository *repository = argument;

	git_state_read(repository->root, repository->folder + 1, repository->before);
}

static struct watched_ref *find_ref(const struct watched_repository *repository, const char *name)
{
	VEC_EACH(ref, &repository->refs)
		if (strcmp(ref->name, name) == 0)
			return ref;
	return NULL;
}

void branches_note(struct branches *branches, const char *path, size_t length, command_id command)
{
	const char *file = path + length + 1;
	struct watched_repository *repository =
		holds_refs(file) ? find(branches, path, length) : NULL;

	if (!repository)
		return;

	AUTO_FREE char *name = xstrndup(
		file, strlen(file) - (text_ends_with(file, ".lock") ? strlen(".lock") : 0));
	struct watched_ref *ref = find_ref(repository, name);

	if (!ref && repository->refs.count < MOST_REFS)
		ref = VEC_PUSH(&repository->refs, { .name = TAKE(name) });
	if (ref && !command_ids_has_lately(&ref->commands, command))
		command_ids_add(&ref->commands, command);
}

static void write_move(const struct watched_repository *repository, const struct ref_move *move,
		       struct audit *audit)
{
	struct watched_ref *ref = find_ref(repository, move->ref);
	enum record_change_kind change = !move->old[0]	? RECORD_ADDED
					 : move->new[0] ? RECORD_MODIFIED
							: RECORD_DELETED;

	/* HEAD counts only if commits were made on it alone. */
	if (strcmp(move->ref, "HEAD") == 0 ? !move->added : !path_within(move->ref, "refs/heads"))
		return;
	audit_append(audit,
		     json_pack("{ss so so sI ss ss so}", "type", "branch", "repository",
			       json_from_bytes(repository->folder), "name",
			       json_from_bytes(ref_short_name(move->ref)), "commits",
			       (json_int_t)move->added, "change", record_change_names[change],
			       "fate", record_fate_names[repository->fate], "commands",
			       ref ? command_ids_to_json(&ref->commands) : json_array()));
}

/* git is shown objects by their names on the host. Held ones are in the overlay's upper folder or,
 * where the project was copied instead, in the copy. */
static int open_held_files(const struct plan *launch, const char *git_folder)
{
	AUTO_FREE char *objects = path_join(git_folder, "objects");
	struct stat status;

	VEC_EACH(mount, &launch->mounts) {
		if (!mount->source || strcmp(mount->path, launch->project) != 0)
			continue;

		AUTO_FREE char *folder = path_parent(mount->source);
		AUTO_FREE char *upper = path_join(folder, PENDING_UPPER);
		AUTO_CLOSE int fd = open(upper, O_PATH | O_CLOEXEC);

		return folder_stat(fd, objects, &status) == 0
			       ? take_fd(&fd)
			       : open(mount->source, O_PATH | O_CLOEXEC);
	}
	return -1;
}

static void find_moves(const struct watched_repository *repository, const struct plan *launch,
		       struct ref_moves *moves)
{
	const char *inside = repository->fate == RECORD_APPLIED
				     ? NULL
				     : path_below(repository->folder, launch->project);
	AUTO_CLOSE int host = open(inside ? launch->project : "/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int held = inside ? open_held_files(launch, inside) : -1;
	AUTO_JSON json_t *after = must_alloc(json_object());

	git_state_read(repository->root, repository->folder + 1, after);
	ref_moves_find(
		(struct git_objects){ { host, held }, .folder = inside ?: repository->folder + 1 },
		repository->before, after, moves);
}

void branches_write(struct branches *branches, const struct plan *launch, struct audit *audit)
{
	VEC_EACH(item, &branches->repositories) {
		const struct watched_repository *repository = *item;
		AUTO(ref_moves_clear) struct ref_moves moves = { 0 };

		find_moves(repository, launch, &moves);
		VEC_EACH(move, &moves)
			write_move(repository, move, audit);
	}
	if (branches->overflowed)
		audit_blind_spot(audit, "commits and branches in more than 16 repositories");
}

void branches_clear(struct branches *branches)
{
	VEC_EACH(repository, &branches->repositories) {
		VEC_EACH(ref, &(*repository)->refs) {
			free(ref->name);
			command_ids_clear(&ref->commands);
		}
		free((*repository)->refs.items);
		json_decref((*repository)->before);
		free(*repository);
	}
	free(branches->repositories.items);
}
