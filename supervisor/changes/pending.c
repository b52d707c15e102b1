#include "supervisor/changes/pending.h"

#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <time.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"

#define DESCRIPTION "changes.json"
#define BASELINE "baseline"
#define THROWAWAY "tmp-"

static int try_lock(const char *folder)
{
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : take_fd(&fd);
}

/* Removes what killed runs left that is not for review. A young folder may be one whose run has
 * yet to lock it. */
static void sweep(const char *store)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	AUTO_CLOSE int top = open(store, O_PATH | O_CLOEXEC);

	if (folder_read(top, "", &folder) < 0)
		return;
	VEC_EACH(entry, &folder) {
		if (entry->status.st_mtime > time(NULL) - 60)
			continue;

		AUTO_FREE char *path = path_join(store, entry->name);
		AUTO_CLOSE int lock = try_lock(path);

		if (lock >= 0 && (text_starts_with(entry->name, THROWAWAY) ||
				  (faccessat(lock, DESCRIPTION, F_OK, 0) < 0 && errno == ENOENT)))
			folder_remove(path);
	}
}

int pending_create(const char *home, const char *id, bool for_review, char **folder,
		   struct error *err)
{
	AUTO_FREE char *named = dirs_path(DIR_STATE, home, STATE_CHANGES);
	int r = file_make_dirs(named, 0700);
	AUTO_FREE char *store = r < 0 ? NULL : realpath(named, NULL);

	if (!store)
		return fail_errno(err, r < 0 ? -r : errno, "cannot create %s", named);
	sweep(store);

	/* A throwaway name is never typed, so it can be safe from runs that share an id. */
	AUTO_FREE char *path = for_review ? path_join(store, id)
					  : xasprintf("%s/" THROWAWAY "%s-XXXXXX", store, id);
	bool made = for_review ? mkdir(path, 0700) == 0 : mkdtemp(path) != NULL;
	int lock = made ? try_lock(path) : -errno;

	if (lock < 0)
		return fail_errno(err, -lock, "cannot create %s", path);
	*folder = TAKE(path);
	return lock;
}

int pending_describe(int lock, const struct plan *plan, const struct baseline *baseline,
		     bool copied, struct error *err)
{
	json_t *protected = json_array();
	struct timespec now;

	VEC_EACH(region, &plan->regions) {
		const char *below = path_below(region->path, plan->project);

		if (below && below[0])
			json_array_append_new(protected, json_from_bytes(below));
	}
	clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock that stamps files */

	AUTO_JSON json_t *json =
		json_pack("{si so ss sI so}", "format", 1, "project",
			  json_from_bytes(plan->project), "method", copied ? "copy" : "overlay",
			  "began_ns", (json_int_t)timespec_ns(now), "protected", protected);
	AUTO_FREE char *text = must_alloc(json_dumps(json, JSON_INDENT(2)));
	int r = baseline_save(baseline, lock, BASELINE);
	AUTO_CLOSE int fd =
		openat(lock, DESCRIPTION, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	r = r ?: fd < 0 ? -errno : file_write_fd(fd, text, strlen(text));
	return r < 0 ? fail_errno(err, -r, "cannot set up a place for the project's changes") : 0;
}

static json_t *read_description(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, DESCRIPTION);

	return json_load_file(path, 0, NULL);
}

static int64_t began_within(const char *folder, const char *within)
{
	AUTO_JSON json_t *json = read_description(folder);
	AUTO_FREE char *project = json_to_bytes(json_object_get(json, "project"));

	return project && path_within(within, project)
		       ? json_integer_value(json_object_get(json, "began_ns"))
		       : -1;
}

int pending_find(const char *run, const char *within, char **ret, struct error *err)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *store = dirs_path(DIR_STATE, home ?: "/", STATE_CHANGES);
	AUTO_CLOSE int top = open(store, O_PATH | O_CLOEXEC);
	bool last = !run || strcmp(run, "last") == 0;
	const char *found = NULL;
	int64_t newest = 0;
	int r = top < 0 ? -errno : folder_read(top, "", &folder);

	if (r < 0 && r != -ENOENT)
		return fail_errno(err, -r, "cannot list %s", store);
	VEC_EACH(entry, &folder) {
		AUTO_FREE char *path = path_join(store, entry->name);

		if (text_starts_with(entry->name, THROWAWAY))
			continue;

		int64_t began = last ? began_within(path, within) : 0;

		if (last ? began < newest : !text_starts_with(entry->name, run))
			continue;
		if (found && !last)
			return fail(err, EINVAL, "both %s and %s start with '%s'", found,
				    entry->name, run);
		found = entry->name;
		newest = began;
	}
	if (!found && last)
		return fail(err, ENOENT,
			    "no changes are waiting for %s; 'limen --cwd overlay' holds them aside",
			    within);
	if (!found)
		return fail(err, ENOENT, "no changes of the run '%s' are waiting", run);
	*ret = path_join(store, found);
	return 0;
}

int pending_lock(const char *folder, struct error *err)
{
	int lock = try_lock(folder);

	if (lock == -EWOULDBLOCK)
		return fail(err, EBUSY,
			    "the run %s is still going, or another limen has its changes open",
			    path_name(folder));
	return lock < 0 ? fail_errno(err, -lock, "cannot open %s", folder) : lock;
}

static int load(struct pending *pending, struct error *err)
{
	AUTO_JSON json_t *json = read_description(pending->folder);
	const char *method = json_string_value(json_object_get(json, "method"));

	pending->project = json_to_bytes(json_object_get(json, "project"));
	pending->began_ns = json_integer_value(json_object_get(json, "began_ns"));
	pending->copied = method && strcmp(method, "copy") == 0;
	json_to_words(json_object_get(json, "protected"), &pending->protected);
	pending->written = folder_open(pending->lock,
				       pending->copied ? PENDING_PROJECT "/" PENDING_TREE
						       : PENDING_PROJECT "/" PENDING_UPPER,
				       O_PATH | O_DIRECTORY);
	if (json_integer_value(json_object_get(json, "format")) != 1 || !pending->project ||
	    !method || pending->written < 0 ||
	    baseline_load(pending->lock, BASELINE, &pending->baseline) < 0)
		return fail(err, EBADMSG,
			    "%s is damaged or from a newer limen; 'limen discard %s' removes it",
			    pending->folder, pending->id);

	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);

	pending->host = folder_open(root, pending->project + 1, O_PATH | O_DIRECTORY);
	if (pending->host < 0)
		return fail_errno(err, -pending->host, "the project is no longer at %s",
				  pending->project);
	return 0;
}

int pending_open(const char *folder, struct pending **ret, struct error *err)
{
	AUTO(pending_free_slot) struct pending *pending = xcalloc(1, sizeof(*pending));

	*pending = (struct pending){ .folder = xstrdup(folder),
				     .id = xstrdup(path_name(folder)),
				     .lock = pending_lock(folder, err),
				     .written = -1,
				     .host = -1 };

	int r = pending->lock < 0 ? pending->lock : load(pending, err);

	if (r == 0)
		*ret = TAKE(pending);
	return r;
}

void pending_free(struct pending *pending)
{
	if (!pending)
		return;
	close_slot(&pending->lock);
	close_slot(&pending->written);
	close_slot(&pending->host);
	strings_clear(&pending->protected);
	baseline_clear(&pending->baseline);
	free(pending->folder);
	free(pending->id);
	free(pending->project);
	free(pending);
}

/* The rename comes first: half of a copy would read as the deletion of the other half. */
int pending_remove(const char *folder, struct error *err)
{
	AUTO_FREE char *store = path_parent(folder);
	AUTO_FREE char *doomed = xasprintf("%s/" THROWAWAY "%s", store, path_name(folder));
	int r = rename(folder, doomed) < 0 ? -errno : folder_remove(doomed);

	return r < 0 ? fail_errno(err, -r, "cannot remove %s", folder) : 0;
}

bool pending_is_opaque(int upper, const char *path)
{
	AUTO_CLOSE int fd = folder_open(upper, path, O_RDONLY | O_DIRECTORY);
	char value;

	return fd >= 0 && fgetxattr(fd, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}
