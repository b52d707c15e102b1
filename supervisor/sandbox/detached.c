#include "supervisor/sandbox/detached.h"

#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/sandbox/bwrap.h"

#define PLAIN (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define READ_ONLY (PLAIN | MOUNT_ATTR_RDONLY)

static int checked(long result)
{
	return result < 0 ? -errno : (int)result;
}

static int set_flags(int mount, unsigned at, struct mount_attr attributes)
{
	return mount < 0 ? mount
			 : checked(syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | at,
					   &attributes, sizeof(attributes)));
}

int detached_set_writable(int mount, bool writable)
{
	return set_flags(mount, 0,
			 (struct mount_attr){ .attr_set = writable ? 0 : MOUNT_ATTR_RDONLY,
					      .attr_clr = MOUNT_ATTR_RDONLY });
}

int detached_copy(int fd)
{
	const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;

	return fd < 0 ? fd : checked(syscall(SYS_open_tree, fd, "", flags));
}

static int copy_with(int fd, uint64_t flags)
{
	AUTO_CLOSE int tree = detached_copy(fd);

	return set_flags(tree, AT_RECURSIVE, (struct mount_attr){ .attr_set = flags })
		       ?: take_fd(&tree);
}

int detached_tmpfs(mode_t mode)
{
	AUTO_FREE char *octal = xasprintf("%o", mode);
	AUTO_CLOSE int context = checked(syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC));

	if (context < 0)
		return context;
	if (syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "source", "tmpfs", 0) < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "mode", octal, 0) < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -errno;
	return checked(syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, PLAIN));
}

static int copy_source(const struct mount *mount, int host, uint64_t flags)
{
	AUTO_CLOSE int fd = place_open(host, mount->source);
	struct stat status;

	if (fd >= 0 && mount->inode &&
	    (fstat(fd, &status) < 0 || status.st_dev != mount->device ||
	     status.st_ino != mount->inode))
		return -ESTALE;
	return copy_with(fd, flags);
}

static int copy_text(const struct mount *mount, int scratch)
{
	AUTO_FREE char *path = path_join(INSIDE_DIR "/texts", mount->path + 1);
	AUTO_CLOSE int fd = place_provide(
		scratch, path, (struct place){ S_IFREG | 0644, mount->source }, place_make, NULL);

	return copy_with(fd, READ_ONLY);
}

/* As sandbox/bwrap.c has bubblewrap do. */
int detached_for(const struct mount *mount, int host, int scratch)
{
	switch (mount->kind) {
	case MOUNT_BIND:
		return copy_source(mount, host, PLAIN);
	case MOUNT_RO_BIND:
		return copy_source(mount, host, READ_ONLY);
	case MOUNT_DEV_BIND:
		return copy_source(mount, host, MOUNT_ATTR_NOSUID);
	case MOUNT_MASK_FILE:
		return copy_source(&(struct mount){ .source = (char[]){ MASK_DEVICE } }, host,
				   READ_ONLY);
	case MOUNT_TMPFS:
		return detached_tmpfs(mount->mode);
	case MOUNT_DATA:
		return copy_text(mount, scratch);
	case MOUNT_FILE:
	case MOUNT_SYMLINK:
	case MOUNT_DIR:
	case MOUNT_SEAL:
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

int detached_attach(int tree, int place)
{
	if (tree < 0 || place < 0)
		return tree < 0 ? tree : place;
	return checked(syscall(SYS_move_mount, tree, "", place, "",
			       MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}

struct place place_for(const struct mount *mount, int tree)
{
	struct stat status;

	if (tree && fstat(tree, &status) == 0 && !S_ISDIR(status.st_mode))
		return (struct place){ S_IFREG | 0444, "" };
	if (tree || mount->kind == MOUNT_SEAL)
		return (struct place){ S_IFDIR | 0755, NULL };
	return (struct place){ mount->kind == MOUNT_FILE      ? S_IFREG | 0644
			       : mount->kind == MOUNT_SYMLINK ? S_IFLNK
							      : S_IFDIR | mount->mode,
			       mount->source };
}

int place_make(UNUSED void *context, int folder, const char *path, struct place place)
{
	const char *name = path_name(path);

	if (S_ISLNK(place.mode))
		return checked(symlinkat(place.text, folder, name));
	if (S_ISDIR(place.mode))
		return checked(mkdirat(folder, name, place.mode & 07777));

	AUTO_CLOSE int fd = checked(
		openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, place.mode & 07777));

	return fd < 0 ? fd : file_write_fd(fd, place.text, strlen(place.text));
}

int place_open(int top, const char *path)
{
	AUTO_CLOSE int fd = top < 0 ? top : folder_open(top, path + 1, O_PATH);
	struct stat status;

	if (fd < 0)
		return fd;
	return fstat(fd, &status) == 0 && S_ISLNK(status.st_mode) ? -ELOOP : take_fd(&fd);
}

int place_provide(int top, const char *path, struct place place, place_maker *make, void *context)
{
	int fd = place_open(top, path);

	if (fd != -ENOENT || top < 0)
		return fd;

	AUTO_FREE char *above = path_parent(path);
	AUTO_CLOSE int folder =
		place_provide(top, above, (struct place){ S_IFDIR | 0755, NULL }, make, context);
	int r = folder < 0 ? folder : make(context, folder, path, place);

	return r ?: S_ISLNK(place.mode) ? take_fd(&folder) : place_open(top, path);
}
