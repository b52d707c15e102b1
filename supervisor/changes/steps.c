/* Names and contents are the sandbox's. They can make a change wait, but never make one land that
 * was not asked for. */
#include "supervisor/changes/steps.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/table.h"

/* A file is known by some of the lines near its start, which outlast a move and most edits. */
#define HEAD_SIZE (64 << 10)
#define SAMPLE_SIZE 16

struct line {
	UT_hash_handle hh;
	uint64_t hash;
	VEC(struct step *) losers; /* would take it out of their files */
};

struct hashes {
	uint64_t *items;
	size_t count, capacity;
};

static void hashes_clear(struct hashes *hashes)
{
	free(hashes->items);
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static bool has_contents(mode_t mode)
{
	return S_ISREG(mode) || S_ISLNK(mode);
}

/* Sorted, each once. What cannot be read has none. */
static struct hashes hash_lines(int top, const char *path, mode_t mode)
{
	AUTO_CLOSE int fd = S_ISREG(mode) ? folder_open(top, path, O_RDONLY) : -1;
	AUTO_FREE char *link = S_ISLNK(mode) ? folder_link(top, path) : NULL;
	struct hashes hashes = { 0 };
	char head[HEAD_SIZE];
	ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof(head));

	if (link)
		VEC_PUSH(&hashes, table_hash(link, strlen(link), 1));
	for (ssize_t at = 0, end; at < size; at = end + 1) {
		for (end = at; end < size && head[end] != '\n';)
			end++;
		VEC_PUSH(&hashes, table_hash(head + at, (size_t)(end - at), 0));
	}

	size_t all = hashes.count;

	if (all)
		qsort(hashes.items, all, sizeof(*hashes.items), by_value);
	hashes.count = 0;
	for (size_t i = 0; i < all; i++)
		if (!i || hashes.items[i] != hashes.items[hashes.count - 1])
			hashes.items[hashes.count++] = hashes.items[i];
	return hashes;
}

/* Steps by a key, in a JSON object that holds their indexes. */
static void index_step(const struct steps *steps, json_t *index, const char *key,
		       const struct step *step)
{
	json_object_set_new_nocheck(index, key, json_integer(step - steps->items));
}

static struct step *find_step(const struct steps *steps, const json_t *index, const char *key)
{
	const json_t *found = json_object_get(index, key);

	return found ? &steps->items[json_integer_value(found)] : NULL;
}

void steps_init(struct steps *steps, const struct pending *pending, struct changes *changes,
		int round)
{
	AUTO_JSON json_t *deletions = must_alloc(json_object());
	AUTO_JSON json_t *writes = must_alloc(json_object());

	*steps = (struct steps){ .items = xcalloc(changes->count + 1, sizeof(*steps->items)),
				 .pending = pending };
	VEC_EACH(change, changes) {
		if (change->round != round)
			continue;

		struct step *step = &steps->items[steps->count++];

		step->change = change;
		index_step(steps, change->mode ? writes : deletions, change->path, step);
	}
	VEC_EACH(step, steps) {
		const struct change *change = step->change;
		const char *slash = strrchr(change->path, '/');
		AUTO_FREE char *folder =
			xstrndup(change->path, slash ? (size_t)(slash - change->path) : 0);

		step->parent = find_step(steps, change->mode ? writes : deletions, folder);
		step->twin = find_step(steps, change->mode ? deletions : writes, change->path);
		if (step->parent)
			step->parent->children++;
		if (!change->wanted || !change_can_land(change))
			steps_stop(steps, step, 0);
	}
}

static void line_free(struct line *line)
{
	free(line->losers.items);
	free(line);
}

void steps_clear(struct steps *steps)
{
	VEC_EACH(step, steps)
		free(step->draft);
	free(steps->items);
	free(steps->unsettled.items);
	TABLE_CLEAR(steps->lines, line_free);
}

void steps_stop(struct steps *steps, struct step *step, int error)
{
	if (!step_is_due(step))
		return;
	step->stopped = true;
	step->change->error = error;
	VEC_PUSH(&steps->unsettled, step);
}

static void make_wait(struct steps *steps, struct step *step, const struct step *cause)
{
	if (!step || !step_is_due(step))
		return;
	step->change->waits_for = cause->change->waits_for ?: cause->change;
	steps_stop(steps, step, 0);
}

static void sample(struct steps *steps, struct step *step)
{
	const struct change *change = step->change;
	AUTO(hashes_clear)
	struct hashes old = hash_lines(steps->pending->host, change->path, step->found.st_mode);
	AUTO(hashes_clear)
	struct hashes new = hash_lines(steps->pending->written, change->path, change->mode);

	step->lines = old.count < SAMPLE_SIZE ? old.count : SAMPLE_SIZE;
	for (const uint64_t *hash = old.items; hash && hash < old.items + step->lines; hash++) {
		struct line *line;

		if (new.count && bsearch(hash, new.items, new.count, sizeof(*hash), by_value))
			continue;
		HASH_FIND(hh, steps->lines, hash, sizeof(*hash), line);
		if (!line) {
			line = xcalloc(1, sizeof(*line));
			line->hash = *hash;
			HASH_ADD(hh, steps->lines, hash, sizeof(*hash), line);
		}
		VEC_PUSH(&line->losers, step);
		step->lines_lost++;
	}
}

/* Keeps each file that would lose half of its lines or more to writes that are not landing. */
static void stop_sources(struct steps *steps, const struct step *write)
{
	if (!steps->sampled) {
		VEC_EACH(step, steps)
			if (step_is_due(step) && has_contents(step->found.st_mode))
				sample(steps, step);
	}
	steps->sampled = true;
	if (!steps->lines)
		return;

	AUTO(hashes_clear)
	struct hashes new =
		hash_lines(steps->pending->written, write->change->path, write->change->mode);

	VEC_EACH(hash, &new) {
		struct line *line;

		HASH_FIND(hh, steps->lines, hash, sizeof(*hash), line);
		if (!line)
			continue;
		VEC_EACH(loser, &line->losers)
			if (2 * ++(*loser)->lines_waiting >= (*loser)->lines)
				make_wait(steps, *loser, write);
		line->losers.count = 0;
	}
}

static char *contents_key(int top, const char *path, mode_t mode, uint64_t size)
{
	AUTO(hashes_clear) struct hashes hashes = hash_lines(top, path, mode);

	return xasprintf("%" PRIu64 " %" PRIx64, size,
			 hashes.count ? table_hash(hashes.items, hashes.count * sizeof(uint64_t), 0)
				      : 0);
}

/* A file may have been moved and then changed past recognition. So after a refusal, one is deleted
 * only if its very bytes are landing elsewhere. Should that stop too, stop_sources() sees to it.
 * If a new name was refused, as in `gzip log; echo >log`, the same goes for losing every line. */
static void stop_deletions(struct steps *steps, const struct step *refused)
{
	const struct pending *pending = steps->pending;
	AUTO_JSON json_t *landing = must_alloc(json_object());

	steps->deletions_stopped = true;
	steps->rewrites_stopped |= change_is_addition(refused->change);
	VEC_EACH(step, steps) {
		const struct change *change = step->change;

		if (step->stopped || !has_contents(change->mode))
			continue;

		AUTO_FREE char *key =
			contents_key(pending->written, change->path, change->mode, change->size);

		index_step(steps, landing, key, step);
	}
	VEC_EACH(step, steps) {
		const char *path = step->change->path;
		mode_t mode = step->found.st_mode;
		bool rewritten =
			steps->rewrites_stopped && step->lines && step->lines_lost == step->lines;

		if (!step_is_due(step) || (step->change->mode && !rewritten) || !has_contents(mode))
			continue;

		AUTO_FREE char *key =
			contents_key(pending->host, path, mode, (uint64_t)step->found.st_size);
		const struct step *copy = find_step(steps, landing, key);

		if (!copy || !change_has_contents_of(pending, copy->change, path))
			make_wait(steps, step, refused);
	}
}

/* If the host changed a file that the run moved, the new name would get an outdated copy. */
static void stop_outdated_moves(struct steps *steps)
{
	AUTO_JSON json_t *refused = must_alloc(json_object());

	VEC_EACH(step, steps) {
		const struct change *change = step->change;

		if (!step->stopped || change->mode || !change->wanted ||
		    change->state != CHANGE_CONFLICT || !has_contents(change->old->mode))
			continue;

		AUTO_FREE char *key = change_stamp(change->old->size, change->old->modified_ns);

		index_step(steps, refused, key, step);
	}
	VEC_EACH(step, steps) {
		AUTO_FREE char *key = change_stamp(step->change->size, step->change->modified_ns);
		const struct step *source = find_step(steps, refused, key);

		if (source && has_contents(step->change->mode))
			make_wait(steps, step, source);
	}
}

static void stop_children(struct steps *steps, struct step *folder)
{
	size_t left = folder->children;

	for (struct step *step = folder + 1; left; step++) {
		if (step->parent != folder)
			continue;
		make_wait(steps, step, folder);
		left--;
	}
}

static void settle_one(struct steps *steps, struct step *step)
{
	const struct change *change = step->change;

	if (!change->mode) {
		make_wait(steps, step->parent, step);
		make_wait(steps, step->twin, step);
		return;
	}
	if (change->state == CHANGE_UNFIT)
		return;
	make_wait(steps, step->twin, step);
	if (has_contents(change->mode))
		stop_sources(steps, step);
	else if (!S_ISDIR(step->found.st_mode))
		stop_children(steps, step);
	if (!(change_is_addition(change) ? steps->rewrites_stopped : steps->deletions_stopped) &&
	    (change->state == CHANGE_TOO_DEEP || (change->wanted && has_contents(change->mode))))
		stop_deletions(steps, step);
}

void steps_settle(struct steps *steps)
{
	if (steps->unsettled.count && !steps->settled_before)
		stop_outdated_moves(steps);
	steps->settled_before = true;
	for (size_t i = 0; i < steps->unsettled.count; i++)
		settle_one(steps, steps->unsettled.items[i]);
	steps->unsettled.count = 0;
}
