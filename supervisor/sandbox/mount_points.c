/* The list is a file of NUL-terminated paths in limen's own state, which no sandbox sees. Each run
 * holds a shared lock on it: removing a mount point would take another run's mount with it. */
#include "supervisor/sandbox/mount_points.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "policy/host/dirs.h"

#define MOST_BYTES (16 << 20)

/* The sandbox may have put links on the way, or something of its own in the place. */
static void remove_if_empty(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int folder = folder_open(root, parent + 1, O_PATH | O_DIRECTORY);
	struct stat status;

	if (folder < 0 || fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !status.st_size))
		unlinkat(folder, path_name(path), S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
}

static bool is_on_the_way(const char *path, const struct strings *places)
{
	VEC_EACH(place, places)
		if (path_within(*place, path))
			return true;
	return false;
}

/* Spares what leads to places, which the plan has seen. A folder is listed before what is in it,
 * so the list is gone through from its end. */
static int sweep_if_alone(int fd, const struct strings *places)
{
	AUTO_FREE char *list = NULL;
	size_t size;
	int r = 0;

	if (flock(fd, LOCK_EX | LOCK_NB) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    file_read_fd(fd, MOST_BYTES, &list, &size) < 0)
		return 0;
	for (size_t at = size; at-- > 0;)
		if ((at == 0 || !list[at - 1]) && !is_on_the_way(list + at, places))
			remove_if_empty(list + at);
	if (ftruncate(fd, 0) < 0)
		return -errno;
	for (const char *path = list; path < list + size; path += strlen(path) + 1)
		if (is_on_the_way(path, places))
			r = r ?: file_write_fd(fd, path, strlen(path) + 1);
	return r;
}

/* The folders on the way are mounted too, to keep them from being renamed, so they must exist. */
static int note_if_missing(int fd, const char *path, bool on_the_way)
{
	AUTO_FREE char *parent = path_parent(path);
	struct stat status;

	if (lstat(path, &status) == 0 || errno != ENOENT)
		return 0;

	int r = note_if_missing(fd, parent, true) ?: file_write_fd(fd, path, strlen(path) + 1);

	return r == 0 && on_the_way ? file_make_dirs(path, 0700) : r;
}

static struct strings places_in(const struct plan *plan, enum directive_id kept_by)
{
	struct strings places = { 0 };

	VEC_EACH(region, &plan->regions) {
		AUTO_FREE char *parent = path_parent(region->path);
		const struct region *ground = plan_region(plan, parent);
		const struct rule *rule = &plan->rules.items[ground->rule];

		if (ground->host && rule->directive == kept_by &&
		    (kept_by == D_PERSIST || !rule_was_chosen(rule)))
			strings_addf(&places, "%s/%s", ground->host,
				     path_below(region->path, ground->path));
	}
	return places;
}

static int claim(const struct plan *plan, enum directive_id kept_by, const char *name, int *ret,
		 struct error *err)
{
	AUTO(strings_clear) struct strings places = places_in(plan, kept_by);
	AUTO_FREE char *folder = dirs_path(DIR_STATE, plan->home, STATE_MOUNT_POINTS);
	AUTO_FREE char *list = path_join(folder, name);
	int r = places.count ? file_make_dirs(folder, 0700) : 0;
	AUTO_CLOSE int fd =
		open(list, O_RDWR | O_APPEND | O_CLOEXEC | (places.count ? O_CREAT : 0), 0600);

	if (fd >= 0)
		r = sweep_if_alone(fd, &places);
	if (!places.count) {
		*ret = -1;
		return 0;
	}
	r = r ?: fd < 0 || flock(fd, LOCK_SH) < 0 ? -errno : 0;
	VEC_EACH(place, &places)
		r = r ?: note_if_missing(fd, *place, false);
	if (r < 0)
		return fail_errno(err, -r, "cannot write %s", list);
	*ret = take_fd(&fd);
	return 0;
}

int mount_points_claim(const struct plan *plan, struct mount_points *ret, struct error *err)
{
	/* All agents share the keys. No agent's name starts with a dot. */
	return claim(plan, D_PERSIST, plan->agent, &ret->state, err)
		       ?: claim(plan, D_SSH_DIR, ".ssh", &ret->keys, err);
}

static void release(int fd)
{
	if (fd < 0)
		return;
	sweep_if_alone(fd, &(struct strings){ 0 });
	close(fd);
}

void mount_points_release(struct mount_points points)
{
	release(points.state);
	release(points.keys);
}
