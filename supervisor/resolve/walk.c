/* The path comes from the sandbox: any bytes, up to PATH_MAX. Lookups change nothing, and the only
 * links that the kernel follows for us are descriptors in /proc, to learn their mounts. */
#include "supervisor/resolve/walk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/climb.h"
#include "supervisor/call/proc.h"

#define MOST_LINKS 40

struct walk {
	const struct walk_request *request;
	struct walk_result *result;
	int links;
	size_t length;	     /* of done; 0 at the root */
	char done[PATH_MAX]; /* free of links, in the caller's names */
	char *next;	     /* what is left, kept at the end of pending */
	char pending[3 * PATH_MAX];
};

static bool push_text(struct walk *walk, const char *text, size_t length)
{
	if (length > (size_t)(walk->next - walk->pending))
		return false;
	walk->next = memcpy(walk->next - length, text, length);
	if (text[0] == '/')
		walk->length = 0;
	return true;
}

static bool append(struct walk *walk, const char *name, size_t size)
{
	if (walk->length + size + 2 > sizeof(walk->done))
		return false;
	walk->done[walk->length++] = '/';
	memcpy(walk->done + walk->length, name, size);
	walk->length += size;
	walk->done[walk->length] = '\0';
	return true;
}

static void go_up(struct walk *walk)
{
	while (walk->length > 0 && walk->done[--walk->length] != '/')
		continue;
}

/* Takes the next name other than ".", and returns its size; 0 at the end. */
static size_t take_name(struct walk *walk, const char **name)
{
	for (;;) {
		while (*walk->next == '/')
			walk->next++;
		*name = walk->next;
		walk->next = strchrnul(walk->next, '/');
		if (walk->next - *name != 1 || **name != '.')
			return (size_t)(walk->next - *name);
	}
}

static bool is_dot_dot(const char *name, size_t size)
{
	return size == 2 && name[0] == '.' && name[1] == '.';
}

static bool at_last_name(const struct walk *walk)
{
	return walk->next[strspn(walk->next, "/")] == '\0';
}

/* Stores the sandbox's own name for what is done so far. False on a mount made inside. */
static bool translate(struct walk *walk)
{
	const struct view *view = walk->request->view;
	const char *prefix = "", *rest = walk->done;

	walk->done[walk->length] = '\0';
	if (view) {
		const struct mount_entry *mount =
			mount_table_find(&view->mounts, walk->done, walk->length);

		if (!mount || !mount->outer || strlen(mount->outer) + walk->length >= PATH_MAX)
			return false;
		prefix = mount->outer[1] ? mount->outer : "";
		rest += mount->point[1] ? strlen(mount->point) : 0;
		walk->result->inner_read_only = mount->read_only;
	}
	stpcpy(stpcpy(walk->result->path, prefix), *prefix || *rest ? rest : "/");
	return true;
}

/* Looks at what is done so far. *link, if set, lasts until the next look. */
static mode_t look(struct walk *walk, const char **link, char inner_link[PATH_MAX])
{
	const struct walk_request *request = walk->request;
	struct walk_result *result = walk->result;

	if (translate(walk)) {
		const struct file *file =
			files_get(request->files, result->path, strlen(result->path),
				  request->time_ns, request->fresh);

		result->file = *file;
		*link = file->link;
		return file->mode;
	}

	/* Only a link on an inner mount can lead back to files of ours. */
	ssize_t size = readlinkat(request->view->root_fd, walk->done + 1, inner_link, PATH_MAX - 1);

	inner_link[size > 0 ? size : 0] = '\0';
	*link = size > 0 ? inner_link : NULL;
	result->path[0] = '\0';
	return *link ? S_IFLNK : S_IFDIR;
}

/* The kernel stopped at a missing name, so the rest is only text. */
static enum walk_outcome finish_missing(struct walk *walk)
{
	const char *name;

	walk->result->presence = at_last_name(walk) ? PRESENCE_MISSING : PRESENCE_NO_PARENT;
	walk->result->file.mode = 0;
	for (size_t size; (size = take_name(walk, &name)) && !is_dot_dot(name, size);)
		if (!append(walk, name, size))
			break;
	return translate(walk) ? WALK_RESOLVED : WALK_NOT_OURS;
}

static enum walk_outcome finish_at(struct walk *walk, mode_t mode)
{
	walk->result->presence = S_ISDIR(mode)			  ? PRESENCE_DIRECTORY
				 : S_ISREG(mode) || S_ISLNK(mode) ? PRESENCE_FILE
								  : PRESENCE_SPECIAL;
	walk->result->file.mode = mode;
	return translate(walk) ? WALK_RESOLVED : WALK_NOT_OURS;
}

/* For /proc/self/cwd, /proc/12/fd/3 and the like, the part after the process; else NULL. */
static const char *magic_link(const char *path)
{
	const char *entry = strchr(path + strlen("/proc/"), '/');

	if (entry && text_starts_with(entry, "/task/"))
		entry = strchr(entry + strlen("/task/"), '/');
	if (!entry)
		return NULL;
	entry++;
	if (strcmp(entry, "root") == 0 || strcmp(entry, "cwd") == 0)
		return entry;
	return text_starts_with(entry, "fd/") && !strchr(entry + 3, '/') ? entry : NULL;
}

static bool is_callers_own(const struct walk *walk)
{
	const char *process = walk->done + strlen("/proc/");

	return text_starts_with(process, "self/") || text_starts_with(process, "thread-self/");
}

static bool read_magic_link(const struct walk *walk, const char *entry, char text[PATH_MAX])
{
	const struct walk_request *request = walk->request;

	if (strcmp(entry, "root") == 0)
		return stpcpy(text, "/");
	walk->result->asked_proc = true;
	if (is_callers_own(walk))
		return request->thread && proc_link(request->thread, entry, text);
	return !request->view && files_read_link(request->files, walk->done, text);
}

static uint64_t mount_of(int dir_fd, const char *path, int flags)
{
	struct statx status;

	flags |= AT_EMPTY_PATH | AT_NO_AUTOMOUNT;
	return statx(dir_fd, path, flags, STATX_MNT_ID, &status) == 0 ? status.stx_mnt_id : 0;
}

/* A descriptor that the user passed in has a name like any other, but lies on the host's mount. */
static bool is_passed_in(const struct walk *walk, const char *entry, const char *text)
{
	const struct walk_request *request = walk->request;
	int root_fd = request->view ? request->view->root_fd : files_root(request->files);
	AUTO_CLOSE int fd = is_callers_own(walk)
				    ? proc_open(request->thread, entry, O_PATH)
				    : openat(root_fd, walk->done + 1, O_PATH | O_CLOEXEC);

	return fd >= 0 && mount_of(fd, "", 0) != mount_of(root_fd, text + 1, AT_SYMLINK_NOFOLLOW);
}

static bool in_proc(const struct walk *walk)
{
	return walk->length > strlen("/proc/") && text_starts_with(walk->done, "/proc/");
}

/* Most calls name a file in a directory that an earlier one already led to. */
static void skip_known_directories(struct walk *walk)
{
	char *slash = strrchr(walk->next, '/');
	size_t length = slash ? (size_t)(slash - walk->next) : 0;

	if (walk->request->view || length <= 1 || length >= sizeof(walk->done) || !slash[1] ||
	    !files_directory(walk->request->files, walk->next, length))
		return;
	memcpy(walk->done, walk->next, length);
	walk->length = length;
	walk->next = slash;
}

static bool follow(struct walk *walk, const char *link)
{
	go_up(walk);
	return ++walk->links <= MOST_LINKS && push_text(walk, link, strlen(link));
}

static enum walk_outcome walk_names(struct walk *walk)
{
	const struct walk_request *request = walk->request;
	char text[PATH_MAX];
	const char *name, *link;

	for (size_t size; (size = take_name(walk, &name));) {
		if (is_dot_dot(name, size)) {
			go_up(walk);
			continue;
		}
		if (!append(walk, name, size))
			return WALK_UNKNOWN;

		/* A slash after the last name makes the kernel follow it. */
		bool last = at_last_name(walk);
		bool follows = !last || *walk->next || request->end == WALK_FOLLOW;

		/* What /proc holds depends on who asks, so we go by the names alone. */
		if (in_proc(walk)) {
			const char *entry = follows ? magic_link(walk->done) : NULL;

			if (!entry && last)
				return finish_at(walk, S_IFREG | 0666);
			if (!entry)
				continue;
			if (!read_magic_link(walk, entry, text))
				return last ? WALK_UNREAD : WALK_UNKNOWN;
			walk->result->reopened = last;
			walk->result->passed_in = last && is_passed_in(walk, entry, text);
			if (text[0] != '/' || !follow(walk, text))
				return WALK_NOT_OURS;
			continue;
		}
		if (!follows && request->end == WALK_NAME)
			return finish_at(walk, S_IFREG | 0666);

		mode_t mode = look(walk, &link, text);

		if (link && follows) {
			if (walk->result->path[0] && request->crossed)
				request->crossed(request->context, walk->result->path);
			if (!follow(walk, link))
				return WALK_NOT_OURS;
		} else if (mode && last) {
			return finish_at(walk, mode);
		} else if (!S_ISDIR(mode)) {
			return finish_missing(walk);
		}
	}
	return finish_at(walk, S_IFDIR | 0777);
}

static bool push_relative(struct walk *walk, const char *base, const char *name)
{
	size_t length = climb(base, base[1] ? strlen(base) : 0, &name);

	return push_text(walk, name, strlen(name)) &&
	       ((length && !name[0]) || push_text(walk, "/", 1)) && push_text(walk, base, length);
}

enum walk_outcome walk_path(const struct walk_request *request, struct walk_result *result)
{
	const struct call_path *path = &request->path;
	struct walk walk;

	walk.request = request;
	walk.result = result;
	walk.links = 0;
	walk.length = 0;
	walk.next = walk.pending + sizeof(walk.pending) - 1;
	*walk.next = '\0';
	result->file = (struct file){ 0 };
	result->reopened = !path->name[0];
	result->passed_in = result->asked_proc = result->inner_read_only = false;

	bool relative = path->name[0] != '/';

	if (relative && !path->base)
		return WALK_UNKNOWN;
	if (relative && path->base[0] != '/') /* "pipe:[12]" */
		return WALK_NOT_OURS;
	if (relative ? !push_relative(&walk, path->base, path->name)
		     : !push_text(&walk, path->name, strlen(path->name)))
		return WALK_UNKNOWN;
	skip_known_directories(&walk);
	return walk_names(&walk);
}
