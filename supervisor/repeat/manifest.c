/* The manifest of a hermetic run: a hash of each file that it took in, and of each that it left.
 * Hashing waits for the end, so that it slows no call: beneath an overlay or a read-only mount, an
 * input is then still what it was. Only one that the command can overwrite is hashed at once. */
#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/table.h"
#include "supervisor/record/sensitive.h"
#include "supervisor/repeat/digest.h"
#include "supervisor/repeat/elf.h"
#include "supervisor/repeat/excerpt.h"
#include "supervisor/sandbox/feature.h"

struct item {
	UT_hash_handle hh;
	bool input; /* read before it was written */
	bool executed, written;
	bool created;
	const struct manifest *early; /* set if it is the worker's to hash */
	digest_text digest;
	char path[];
};

struct manifest {
	const struct plan *plan;
	struct worker *worker;
	int root, cache;
	struct item *items;
	size_t room; /* for excerpts, in bytes */
};

static bool is_hermetic(const struct plan *plan)
{
	return plan->hermetic;
}

static int manifest_start(void *state, struct run_context *run, UNUSED struct error *err)
{
	*(struct manifest *)state = (struct manifest){
		.plan = run->plan,
		.worker = &run->worker,
		.root = run->sandbox->fds[READY_ROOT],
		.cache = digest_open_cache(run->plan->home),
		.room = EXCERPT_LIMIT,
	};
	return 0;
}

static void manifest_close(void *state, UNUSED struct error *err)
{
	struct manifest *manifest = state;

	TABLE_CLEAR(manifest->items, free);
	if (manifest->plan)
		close_slot(&manifest->cache);
}

static struct item *item_at(struct manifest *manifest, const char *path)
{
	size_t length = strlen(path);
	struct item *item;

	HASH_FIND(hh, manifest->items, path, length, item);
	if (!item) {
		item = xcalloc(1, sizeof(*item) + length + 1);
		memcpy(item->path, path, length + 1);
		HASH_ADD(hh, manifest->items, path, length, item);
	}
	return item;
}

static enum right right_at(const struct manifest *manifest, const char *path)
{
	return plan_region(manifest->plan, path)->right;
}

/* The region's own files, as opposed to scratch space and what the kernel makes up. */
static bool is_listed(const struct manifest *manifest, const char *path)
{
	return right_at(manifest, path) <= RIGHT_OVERLAY && !path_within(path, "/sys");
}

static bool is_regular(int top, const char *path)
{
	struct stat status;

	return folder_stat(top, path + 1, &status) == 0 && S_ISREG(status.st_mode);
}

static bool hash_at(int cache, int top, const char *path, digest_text ret)
{
	AUTO_CLOSE int fd = is_regular(top, path) ? folder_open(top, path + 1, O_RDONLY) : -1;

	return digest_file(cache, fd, ret);
}

static void hash_early(void *argument)
{
	struct item *item = argument;

	if (!hash_at(item->early->cache, item->early->root, item->path, item->digest))
		item->digest[0] = '\0';
}

static void note_read(struct manifest *manifest, const char *path)
{
	struct item *item = item_at(manifest, path);

	if (item->written || item->input)
		return;
	if (right_at(manifest, path) != RIGHT_WRITE) {
		item->input = true;
	} else if (is_regular(manifest->root, path)) {
		item->input = true;
		item->early = manifest;
		worker_add(manifest->worker, hash_early, item);
	}
}

/* The kernel loads it without a system call. */
static void note_interpreter(struct manifest *manifest, const char *program)
{
	struct elf_facts facts;

	if (!elf_inspect(manifest->root, program, &facts) || facts.interpreter[0] != '/')
		return;

	AUTO_CLOSE int fd = folder_open_in_root(manifest->root, facts.interpreter, O_PATH);
	AUTO_FREE char *path = fd < 0 ? NULL : folder_name_of(fd);

	if (path && is_listed(manifest, path))
		note_read(manifest, path);
}

static void manifest_note(void *state, UNUSED struct run_context *run, const struct access *access)
{
	struct manifest *manifest = state;
	bool reads = access->op == OP_READ || access->op == OP_EXEC;

	if (excerpt_is_barred_by(manifest->plan, access))
		manifest->room = 0;
	if (access->judgement.verdict != VERDICT_ALLOWED ||
	    (!reads && access->op != OP_WRITE && access->op != OP_DELETE) ||
	    !is_listed(manifest, access->target))
		return;

	struct item *item = item_at(manifest, access->target);

	if (reads)
		note_read(manifest, item->path);
	else if (!item->written && !item->input)
		item->created = access->traits & TRAIT_CREATED;
	item->written |= !reads;
	if (access->op == OP_EXEC && !item->executed) {
		item->executed = true;
		note_interpreter(manifest, item->path);
	}
}

static void append(struct audit *audit, const char *type, const char *path, const char *key,
		   json_t *value)
{
	audit_append(audit, json_pack("{ss so so}", "type", type, "path", json_from_bytes(path),
				      key, value));
}

static void write_input(const struct manifest *manifest, struct item *item, int host,
			struct audit *audit)
{
	int top = right_at(manifest, item->path) == RIGHT_OVERLAY ? host : manifest->root;

	if (item->early ? item->digest[0] : hash_at(manifest->cache, top, item->path, item->digest))
		append(audit, "input", item->path, "sha256", json_string(item->digest));
}

/* A folder that was renamed into place brings files that no call has named. They join the end of
 * the table, so the caller's loop comes to them. */
static void note_contents(struct manifest *manifest, const char *path)
{
	AUTO(folder_clear) struct folder folder = { 0 };

	if (folder_read(manifest->root, path + 1, &folder) < 0)
		return;
	VEC_EACH(entry, &folder) {
		AUTO_FREE char *child = path_join("/", entry->path);
		struct item *item = item_at(manifest, child);

		if (!item->written)
			item->written = item->created = is_listed(manifest, child);
	}
}

/* Records get passed around, so one holds nothing of a file that looks private. */
static void write_file(struct manifest *manifest, const char *path, const char *digest,
		       struct audit *audit)
{
	json_t *line = json_pack("{ss so ss}", "type", "output", "path", json_from_bytes(path),
				 "sha256", digest);
	const char *name = path_below(path, manifest->plan->project);
	bool wanted = name && name[0] != '.' && !strstr(name, "/.") && !sensitive_by_name(path) &&
		      manifest->room >= EXCERPT_FILE_LIMIT;
	AUTO_CLOSE int fd = wanted ? folder_open(manifest->root, path + 1, O_RDONLY) : -1;
	char start[EXCERPT_FILE_LIMIT];
	struct stat status;
	ssize_t size;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_mode & S_IROTH &&
	    (size = read(fd, start, sizeof(start))) >= 0) {
		excerpt_attach(line, start, (size_t)size, size < status.st_size,
			       &manifest->plan->passed);
		manifest->room -= json_object_get(line, "text") ? (size_t)size : 0;
	}
	audit_append(audit, line);
}

static void write_output(struct manifest *manifest, const struct item *item, struct audit *audit)
{
	AUTO_FREE char *link = folder_link(manifest->root, item->path + 1);
	struct stat status;
	digest_text digest;

	if (link)
		append(audit, "output", item->path, "link", json_from_bytes(link));
	else if (hash_at(-1, manifest->root, item->path, digest))
		write_file(manifest, item->path, digest, audit);
	else if (!item->created &&
		 folder_stat(manifest->root, item->path + 1, &status) == -ENOENT &&
		 (right_at(manifest, item->path) == RIGHT_WRITE || lstat(item->path, &status) == 0))
		append(audit, "output", item->path, "deleted", json_true());
}

static void manifest_write(void *state, struct run_context *run, UNUSED struct error *err)
{
	struct manifest *manifest = state;
	AUTO_CLOSE int host = open("/", O_PATH | O_CLOEXEC);

	for (struct item *item = manifest->items; item; item = item->hh.next)
		if (item->created)
			note_contents(manifest, item->path);
	for (struct item *item = manifest->items; item; item = item->hh.next) {
		if (item->input)
			write_input(manifest, item, host, run->audit);
		if (item->written)
			write_output(manifest, item, run->audit);
	}
}

const struct feature manifest_feature = { sizeof(struct manifest),  is_hermetic,
					  .start = manifest_start,  .accessed = manifest_note,
					  .finish = manifest_write, .close = manifest_close };
