#include "supervisor/changes/git_state.h"

#include <nettle/macros.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/sha256.h"
#include "common/base/text.h"

#define LARGEST_LIST (512 << 20)
#define LARGEST_REF 4096
#define SYMBOLIC "ref: "

static const char *const lists[] = { "index", "packed-refs", "reftable/tables.list" };

/* An entry is ten words of which only the mode counts, an id, flags, and a name. Until version 4 it
 * is padded; from then on the name starts with a number. See gitformat-index(5). */
static bool digest_entries(const uint8_t *bytes, size_t size, size_t id_size,
			   struct sha256_ctx *digest)
{
	size_t at = 12;

	if (size < at || memcmp(bytes, "DIRC", 4) != 0)
		return false;
	for (uint32_t left = READ_UINT32(bytes + 8); left; left--) {
		size_t name = at + 40 + id_size + 2;
		bool compact = READ_UINT32(bytes + 4) == 4;

		if (name >= size)
			return false;
		name += bytes[name - 2] & 0x40 ? 2 : 0;
		while (compact && name < size && (bytes[name++] & 0x80))
			continue;

		const uint8_t *end = name < size ? memchr(bytes + name, 0, size - name) : NULL;

		if (!end || (!compact && (size_t)(end - bytes) - name < 0xfff &&
			     (size_t)(end - bytes) - name !=
				     (READ_UINT16(bytes + at + 40 + id_size) & 0xfffU)))
			return false;

		size_t length = (size_t)(end + 1 - bytes) - at;

		sha256_add(digest, bytes + at + 24, 4);
		sha256_add(digest, bytes + at + 40, length - 40);
		at += compact ? length : (length + 7) & ~(size_t)7;
	}
	return true;
}

/* The file does not say how long its ids are. One that fits neither length counts byte for byte. */
static json_t *digest_index(const char *bytes, size_t size, size_t id_size)
{
	struct sha256_ctx digest;
	char hex[SHA256_HEX_SIZE];

	sha256_init(&digest);
	if (digest_entries((const uint8_t *)bytes, size, id_size, &digest))
		return json_string(sha256_end(&digest, hex));
	return id_size == 20 ? digest_index(bytes, size, 32)
			     : json_string(sha256_of(bytes, size, hex));
}

void git_state_add(json_t *state, const char *file, int fd)
{
	bool is_index = strcmp(path_name(file), "index") == 0 && !text_starts_with(file, "refs/");
	bool is_list = is_index || name_index(lists, ARRAY_SIZE(lists), file) >= 0;
	size_t limit = is_list ? LARGEST_LIST : LARGEST_REF, size;
	AUTO_FREE char *text = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (size_t)status.st_size > limit || file_read_fd(fd, limit, &text, &size) < 0)
		return;
	if (size && text[size - 1] == '\n' && !is_list)
		text[size - 1] = '\0';
	json_object_set_new_nocheck(
		state, file, is_index ? digest_index(text, size, 20) : json_string_nocheck(text));
}

static void read_file(int folder, const char *file, json_t *state)
{
	AUTO_CLOSE int fd = folder_open(folder, file, O_RDONLY);

	git_state_add(state, file, fd);
}

bool git_state_has(const char *file)
{
	const char *worktree = path_below(file, "worktrees");

	if (worktree)
		return strcmp(strchrnul(worktree, '/'), "/HEAD") == 0 ||
		       strcmp(strchrnul(worktree, '/'), "/index") == 0;
	if (text_starts_with(file, "refs/"))
		return !text_ends_with(file, ".lock") && path_name(file)[0] != '.';
	return strcmp(file, "HEAD") == 0 || name_index(lists, ARRAY_SIZE(lists), file) >= 0;
}

static void read_below(int folder, const char *path, unsigned depth, json_t *state)
{
	AUTO(folder_clear) struct folder found = { 0 };

	if (!depth || folder_read(folder, path, &found) < 0)
		return;
	VEC_EACH(entry, &found) {
		if (S_ISDIR(entry->status.st_mode))
			read_below(folder, entry->path, depth - 1, state);
		else if (git_state_has(entry->path))
			read_file(folder, entry->path, state);
	}
}

void git_state_read(int top, const char *folder, json_t *state)
{
	AUTO_CLOSE int fd = folder_open(top, folder, O_PATH | O_DIRECTORY);

	if (fd < 0)
		return;
	/* Loose refs first: git packs a ref before it removes the loose one. */
	read_file(fd, "HEAD", state);
	read_below(fd, "refs", 256, state);
	read_below(fd, "worktrees", 2, state);
	ARRAY_EACH(list, lists)
		read_file(fd, *list, state);
}

static size_t id_length(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return length == 40 || length == 64 ? length : 0;
}

static void add_ref(json_t *refs, const char *name, const char *text)
{
	if (id_length(text))
		json_object_set_new_nocheck(refs, name, json_stringn(text, id_length(text)));
}

/* A packed name becomes a path when its ref is written. */
static bool is_ref_name(const char *name)
{
	return text_starts_with(name, "refs/") && git_state_has(name) && !strstr(name, "/.") &&
	       !strstr(name, "//") && !text_ends_with(name, "/");
}

json_t *git_state_refs(const json_t *state)
{
	json_t *refs = must_alloc(json_object()), *text;
	const char *name;

	PARTS_EACH(line, git_state_at(state, "packed-refs"), "\n")
		if (line[id_length(line)] == ' ' && is_ref_name(line + id_length(line) + 1))
			add_ref(refs, line + id_length(line) + 1, line);
	json_object_foreach((json_t *)state, name, text)
		if (is_ref_name(name))
			add_ref(refs, name, json_string_value(text));
	name = git_state_branch(state, "HEAD");
	add_ref(refs, "HEAD", name ? git_state_at(refs, name) : git_state_at(state, "HEAD"));
	return refs;
}

const char *git_state_branch(const json_t *state, const char *head)
{
	const char *text = git_state_at(state, head);

	return text_starts_with(text, SYMBOLIC) ? text + strlen(SYMBOLIC) : NULL;
}
