/* git's answer is about the sandbox's objects. A change counts as wholly committed only if its own
 * bytes give the id that the commit has. */
#include "supervisor/changes/committed.h"

#include <inttypes.h>
#include <nettle/sha1.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/sha256.h"

struct object_hash {
	bool long_id;
	struct sha1_ctx sha1;
	struct sha256_ctx sha256;
};

static void hash_add(struct object_hash *hash, const void *data, size_t size)
{
	if (hash->long_id)
		sha256_add(&hash->sha256, data, size);
	else
		sha1_update(&hash->sha1, size, data);
}

static struct object_hash hash_start(bool long_id, const char *kind, uint64_t size)
{
	AUTO_FREE char *header = xasprintf("%s %" PRIu64, kind, size);
	struct object_hash hash = { .long_id = long_id };

	sha1_init(&hash.sha1);
	sha256_init(&hash.sha256);
	hash_add(&hash, header, strlen(header) + 1);
	return hash;
}

static const char *hash_end(struct object_hash *hash, char hex[SHA256_HEX_SIZE])
{
	uint8_t digest[SHA1_DIGEST_SIZE];

	if (hash->long_id)
		return sha256_end(&hash->sha256, hex);
#if NETTLE_VERSION_MAJOR >= 4
	sha1_digest(&hash->sha1, digest);
#else
	sha1_digest(&hash->sha1, sizeof(digest), digest);
#endif
	base16_encode_update(hex, sizeof(digest), digest);
	hex[2 * sizeof(digest)] = '\0';
	return hex;
}

/* line is ":OLD-MODE MODE OLD-ID ID STATUS". */
static bool is_as_committed(const struct pending *pending, const struct change *change,
			    const char *line)
{
	char mode[7], id[SHA256_HEX_SIZE], hex[SHA256_HEX_SIZE], block[1 << 15];
	const char *wanted = !change->mode	      ? "000000"
			     : S_ISLNK(change->mode)  ? "120000"
			     : change->mode & S_IXUSR ? "100755"
						      : "100644";

	if (sscanf(line, "%*s %6s %*s %64s", mode, id) != 2 || strcmp(mode, wanted) != 0)
		return false;
	if (!change->mode)
		return true;

	struct object_hash hash = hash_start(strlen(id) == 64, "blob", change->size);
	AUTO_FREE char *link = folder_link(pending->written, change->path);
	AUTO_CLOSE int fd = link ? -1 : folder_open(pending->written, change->path, O_RDONLY);

	if (link)
		hash_add(&hash, link, strlen(link));
	for (ssize_t size; (size = read(fd, block, sizeof(block))) > 0;)
		hash_add(&hash, block, (size_t)size);
	return strcmp(hash_end(&hash, hex), id) == 0;
}

/* From each path in the checkout to its line; NULL if git cannot tell. */
static json_t *differences(struct git_objects objects, const char *from, const char *to)
{
	struct object_hash empty = hash_start(strlen(to) == 64, "tree", 0);
	char hex[SHA256_HEX_SIZE];
	const char *const words[] = { "diff-tree", "-r",
				      "-z",	   from[0] ? from : hash_end(&empty, hex),
				      to,	   NULL };
	size_t size = 0;

	objects.long_ids = empty.long_id;

	AUTO_FREE char *text = git_objects_ask(&objects, words, "", &size);
	json_t *lines = text ? must_alloc(json_object()) : NULL;

	for (size_t at = 0, path; text && at < size && (path = at + strlen(text + at) + 1) < size;
	     at = path + strlen(text + path) + 1)
		json_object_set_new_nocheck(lines, text + path, json_string_nocheck(text + at));
	return lines;
}

enum {
	HOLDS_COMMITTED = 1,
	HOLDS_WHOLE = 2,
	HOLDS_MORE = 4
};

struct search {
	const struct pending *pending;
	const char *checkout;
	json_t *lines;
	json_t *folders; /* what the changes beneath each come to */
	struct committed found;
};

/* Comes after all that is beneath it. A folder stays while a file in it does, and is made if one
 * that lands needs it. */
static void consider(struct search *search, struct change *change)
{
	const char *file =
		search->checkout[0] ? path_below(change->path, search->checkout) : change->path;

	if (!file || change->of_git || change->held || !change_can_land(change))
		return;

	const char *line = git_state_at(search->lines, file), *slash = strrchr(change->path, '/');
	json_int_t holds = json_integer_value(json_object_get(search->folders, change->path));
	bool belongs = line[0] || !search->lines, wholly;

	if (S_ISDIR(change_subject(change))) {
		belongs = holds & HOLDS_COMMITTED;
		wholly = (holds & HOLDS_WHOLE) && !(change->mode && (holds & HOLDS_MORE));
	} else {
		wholly = is_as_committed(search->pending, change, line);
	}
	if (belongs)
		VEC_PUSH(&search->found, { change, wholly });

	AUTO_FREE char *parent = xstrndup(change->path, slash ? (size_t)(slash - change->path) : 0);

	holds = json_integer_value(json_object_get(search->folders, parent));
	holds |= (belongs ? HOLDS_COMMITTED : 0) | (wholly ? HOLDS_WHOLE : HOLDS_MORE);
	json_object_set_new_nocheck(search->folders, parent, json_integer(holds));
}

struct committed committed_find(const struct pending *pending,
				const struct held_repository *repository, struct changes *changes,
				const char *from, const char *to)
{
	AUTO_FREE char *checkout = held_repository_checkout(pending, repository);
	AUTO_JSON json_t *lines =
		checkout ? differences(held_repository_objects(pending, repository), from, to)
			 : NULL;
	AUTO_JSON json_t *folders = must_alloc(json_object());
	struct search search = { pending, checkout, lines, .folders = folders };

	VEC_EACH(change, changes)
		if (checkout && !change->mode)
			consider(&search, change);
	for (size_t i = changes->count; i-- > 0;)
		if (checkout && changes->items[i].mode)
			consider(&search, &changes->items[i]);
	return search.found;
}
