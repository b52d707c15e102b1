#include "supervisor/resolve/changing.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/resolve/walk.h"

/* The kernel finds the folder in one lookup, and names it. That does not do for what leads through
 * /proc, or for a link at the end that is followed. *mode becomes that of what is there, or 0. */
static bool resolve_quickly(int descriptors, int root, struct call_path named, bool follow,
			    char path[PATH_MAX], mode_t *mode)
{
	AUTO_FREE char *whole = path_join(named.base, named.name);
	char *slash = strrchr(whole, '/'), number[16];
	struct stat status = { 0 };

	if (whole[0] != '/' || strspn(slash + 1, ".") == strlen(slash + 1))
		return false;
	*slash = '\0';

	AUTO_CLOSE int folder = folder_open_in_root(root, whole, O_PATH | O_DIRECTORY);

	snprintf(number, sizeof(number), "%d", folder);

	ssize_t length = readlinkat(descriptors, number, path, PATH_MAX);

	if (length < 2 || (size_t)length + 1 + strlen(slash + 1) >= PATH_MAX)
		return false;
	stpcpy(stpcpy(path + length, "/"), slash + 1);
	fstatat(folder, slash + 1, &status, AT_SYMLINK_NOFOLLOW);
	*mode = status.st_mode;
	return !follow || !S_ISLNK(*mode);
}

/* With no cache, since only some sensors would keep one true. Returns true only if something is
 * there. path is left empty if the name leads to nothing of ours. */
static bool resolve(int descriptors, int root, const struct trap *trap, struct call_path named,
		    bool follow, char path[PATH_MAX])
{
	mode_t mode;

	if ((named.base || named.name[0] == '/') &&
	    resolve_quickly(descriptors, root, named, follow, path, &mode))
		return mode;

	struct walk_request request = { .files = files_new(root),
					.thread = trap->thread,
					.fresh = true,
					.path = named,
					.end = follow ? WALK_FOLLOW : WALK_NAME };
	struct walk_result result;

	stpcpy(path, walk_path(&request, &result) == WALK_RESOLVED ? result.path : "");
	files_free(request.files);
	return false;
}

static bool follows_link(const struct call *call)
{
	if (call->kind == KIND_OPEN)
		return !(call->flags & (O_NOFOLLOW | O_EXCL));
	if (call->kind == KIND_LINK)
		return call->flags & AT_SYMLINK_FOLLOW;
	return call->kind == KIND_MODIFY && !(call->flags & AT_SYMLINK_NOFOLLOW);
}

bool changing_call_read(int root, const struct trapped_call *trapped, struct changing_call *ret)
{
	struct decoded_call decoded;
	const struct call *call = &decoded.call;

	if (!trapped->row || !kind_may_change_files(trapped->row->kind) ||
	    (trapped->row->kind == KIND_OPEN &&
	     !(trapped->arguments[trapped->row->flags] & OPEN_CHANGES)) ||
	    decode_call(trapped, &decoded) != 0 ||
	    (call->kind == KIND_OPEN && !(call->flags & OPEN_CHANGES)))
		return false;
	ret->kind = call->kind;
	ret->swaps = call->kind == KIND_RENAME && (call->flags & RENAME_EXCHANGE);
	ret->to[0] = '\0';
	if (ret->descriptors < 0)
		ret->descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC);
	/* Such a call fails. If the name goes first, the call that takes it is seen. */
	if (resolve(ret->descriptors, root, &trapped->trap, call->path, follows_link(call),
		    ret->from) &&
	    call->kind == KIND_MKDIR)
		return false;
	if (call->kind == KIND_RENAME || call->kind == KIND_LINK)
		resolve(ret->descriptors, root, &trapped->trap, call->path2, false, ret->to);
	return true;
}
