#include "supervisor/changes/draft.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/changes/copy.h"
#include "supervisor/changes/journal.h"

#define PREFIX ".limen-apply-"

char *draft_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	uint64_t token;

	if (getrandom(&token, sizeof(token), 0) != sizeof(token))
		abort();
	return xasprintf("%.*s" PREFIX "%016" PRIx64, slash ? (int)(slash + 1 - path) : 0, path,
			 token);
}

static int write_file(const struct pending *pending, const struct change *change, int parent,
		      const char *name, const struct stat *replaced)
{
	AUTO_CLOSE int from = folder_open(pending->written, change->path, O_RDONLY);

	if (from < 0)
		return from;

	AUTO_CLOSE int to = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int r = to < 0 ? -errno : copy_contents(from, to);

	/* Only root may give a file away, and a group is ours to keep only if we are in it. */
	if (r == 0 && replaced && fchown(to, replaced->st_uid, replaced->st_gid) < 0 &&
	    errno != EPERM && errno != EINVAL)
		r = -errno;
	if (r == 0 && fchmod(to, change_permissions(change->mode)) < 0)
		r = -errno;
	/* NFS reports a full disk only now. */
	return r ?: close(take_fd(&to)) < 0 ? -errno : 0;
}

int draft_write(const struct pending *pending, const struct change *change, const char *draft,
		const struct stat *replaced)
{
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(pending->host, draft, &name);

	if (parent < 0)
		return parent;
	if (S_ISREG(change->mode))
		return write_file(pending, change, parent, name, replaced);
	if (S_ISDIR(change->mode))
		return mkdirat(parent, name, S_IRWXU) < 0
			       ? -errno
			       : folder_permit(parent, name, change_permissions(change->mode));

	AUTO_FREE char *text = folder_link(pending->written, change->path);

	return !text ? -EIO : symlinkat(text, parent, name) < 0 ? -errno : 0;
}

int draft_remove(const struct pending *pending, const char *draft)
{
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(pending->host, draft, &name);
	struct stat status;
	int r = parent < 0 ? parent : folder_stat(parent, name, &status);

	if (r < 0)
		return r == -ENOENT || r == -ENOTDIR ? 0 : r;
	if (S_ISDIR(status.st_mode))
		return folder_remove_at(parent, name);
	return unlinkat(parent, name, 0) < 0 ? -errno : 0;
}

int draft_sweep(const struct pending *pending)
{
	AUTO_JSON json_t *drafts = NULL;
	int r = journal_read(pending, JOURNAL_DRAFTS, &drafts);
	const char *draft;
	json_t *unused;

	json_object_foreach(drafts, draft, unused)
		if (text_starts_with(path_name(draft), PREFIX))
			r = draft_remove(pending, draft) ?: r;
	return r ?: journal_remove(pending, JOURNAL_DRAFTS);
}
