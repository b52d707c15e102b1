#include "supervisor/resolve/views.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "supervisor/call/proc.h"

#define MOST_VIEWS 64
#define MOST_MOUNTINFO_BYTES (4 << 20)

struct views {
	int mountinfo_fd;
	struct mount_table outer;
	uint64_t clock;
	size_t count;
	struct view items[MOST_VIEWS];
};

struct views *views_new(int mountinfo_fd)
{
	struct views *views = xcalloc(1, sizeof(*views));

	views->mountinfo_fd = mountinfo_fd;
	return views;
}

static void view_clear(struct view *view)
{
	close_slot(&view->mountinfo_fd);
	close_slot(&view->root_fd);
	mount_table_clear(&view->mounts);
}

void views_free(struct views *views)
{
	if (!views)
		return;
	for (size_t i = 0; i < views->count; i++)
		view_clear(&views->items[i]);
	mount_table_clear(&views->outer);
	free(views);
}

static void load(struct mount_table *table, int mountinfo_fd, const struct mount_table *outer)
{
	AUTO_FREE char *text = NULL;

	if (lseek(mountinfo_fd, 0, SEEK_SET) == 0 &&
	    file_read_fd(mountinfo_fd, MOST_MOUNTINFO_BYTES, &text, NULL) == 0)
		mount_table_parse(table, text, outer);
}

/* An open mountinfo pins the namespace, and the root that the thread had at that moment. */
static bool take_hold(struct view *view, pid_t thread)
{
	int mountinfo_fd = proc_open(thread, "mountinfo", O_RDONLY);

	if (mountinfo_fd < 0)
		return false;
	view_clear(view);
	view->mountinfo_fd = mountinfo_fd;
	view->root_fd = proc_open(thread, "root", O_PATH);
	return true;
}

static uint32_t read_namespace(pid_t thread)
{
	AUTO_CLOSE int fd = proc_open(thread, "ns/mnt", O_PATH);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 ? (uint32_t)status.st_ino : 0;
}

static struct view *find(struct views *views, uint32_t namespace)
{
	for (size_t i = 0; i < views->count; i++)
		if (views->items[i].namespace == namespace)
			return &views->items[i];
	return NULL;
}

static struct view *make_room(struct views *views)
{
	struct view *oldest = views->items;

	if (views->count < MOST_VIEWS)
		return &views->items[views->count++];
	ARRAY_EACH(view, views->items)
		if (view->last_used < oldest->last_used)
			oldest = view;
	view_clear(oldest);
	return oldest;
}

bool views_will_change(struct views *views, pid_t thread)
{
	uint32_t namespace = read_namespace(thread);

	if (!namespace)
		return false;
	if (views->count == 0)
		load(&views->outer, views->mountinfo_fd, NULL);

	struct view *view = find(views, namespace);

	if (!view) {
		view = make_room(views);
		*view = (struct view){ .namespace = namespace, .mountinfo_fd = -1, .root_fd = -1 };
	}
	view->stale = true;
	view->last_used = ++views->clock;
	return take_hold(view, thread);
}

void views_outdate(struct views *views)
{
	if (views->count)
		load(&views->outer, views->mountinfo_fd, NULL);
}

uint32_t views_namespace_of(const struct views *views, pid_t thread)
{
	return views->count ? read_namespace(thread) : 0;
}

const struct view *views_get(struct views *views, uint32_t namespace, pid_t thread)
{
	struct view *view = find(views, namespace);

	if (!view)
		return NULL;
	if (view->stale) {
		if (thread) /* the last call may have been a pivot_root */
			take_hold(view, thread);
		load(&view->mounts, view->mountinfo_fd, &views->outer);
		view->stale = false;
	}
	view->last_used = ++views->clock;
	return view;
}
