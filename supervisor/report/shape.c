#include "supervisor/report/shape.h"

#include <ctype.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

#define DIGITS "0123456789"
#define RANDOM_LENGTH 6 /* the XXXXXX of mkstemp */
#define HASH_LENGTH 16
#define FIRST_EPHEMERAL_PORT 32768

/* A path that the run created. */
struct creation {
	UT_hash_handle hh;
	bool deleted;
};

struct shapes {
	const struct record *record;
	struct creation *creations;
	struct shape *table;
};

static struct creation *find_creation(const struct shapes *shapes, const char *path, size_t length)
{
	struct creation *creation;

	HASH_FIND(hh, shapes->creations, path, length, creation);
	return creation;
}

static void note_creations(struct shapes *shapes)
{
	VEC_EACH(access, &shapes->record->accesses) {
		size_t length = strlen(access->target);
		struct creation *creation = find_creation(shapes, access->target, length);

		if (creation && access->op == OP_DELETE && access->verdict != VERDICT_DENIED) {
			creation->deleted = true;
		} else if (!creation && access->created) {
			creation = xcalloc(1, sizeof(*creation));
			HASH_ADD_KEYPTR(hh, shapes->creations, access->target, length, creation);
		}
	}
}

/* tmp.Ab3dEf, .tmpAb3dEf, tmp_obj_Ab3dEf, state.tmp.4711 */
static bool says_temporary(const char *name)
{
	const char *mark = strstr(name, ".tmp");

	if (mark && mark != name)
		return mark[4] && strpbrk(mark, DIGITS);
	return text_starts_with(name + (name[0] == '.'), "tmp") &&
	       strlen(name) >= 3 + RANDOM_LENGTH && !text_starts_with(name, "tmpfiles");
}

/* Whether it ends as mkstemp's names nearly always do, and as words do not. */
static bool ends_randomly(const char *name)
{
	size_t length = strlen(name);
	bool mixed = false;

	if (length < RANDOM_LENGTH)
		return false;
	for (size_t i = length - RANDOM_LENGTH; i < length; i++) {
		unsigned char here = name[i], before = i ? name[i - 1] : '.';

		if (!isalnum(here))
			return false;
		mixed = mixed || (i > 0 && isupper(here)) || (isdigit(before) && isalpha(here));
	}
	return mixed;
}

bool shape_looks_random(const char *name)
{
	return says_temporary(name) || ends_randomly(name);
}

/* Writes name with a star for each hash, UUID or long number. */
static void put_without_serials(FILE *out, const char *name)
{
	while (*name) {
		size_t hex = strspn(name, DIGITS "abcdef-"), digits = strspn(name, DIGITS);

		if (hex >= HASH_LENGTH || digits >= RANDOM_LENGTH) {
			fputc('*', out);
			name += hex >= HASH_LENGTH ? hex : digits;
		} else {
			fputc(*name++, out);
		}
	}
}

/* Writes the component of the access's target that lies between start and end. */
static void put_component(FILE *out, const struct shapes *shapes,
			  const struct record_access *access, const char *start, const char *end)
{
	const char *path = access->target;
	AUTO_FREE char *name = xstrndup(start, (size_t)(end - start));
	const struct creation *creation = find_creation(shapes, path, (size_t)(end - path));
	bool numeric = name[strspn(name, DIGITS)] == '\0';
	bool is_finding = access->level >= LEVEL_NOTICE;
	/* A new alert must never pass for an old one. */
	bool exact = access->level == LEVEL_ALERT;
	bool temporary = says_temporary(name) ||
			 (creation && (creation->deleted || (is_finding && ends_randomly(name))));

	if (numeric && (path_within(path, "/proc") || path_within(path, "/dev/pts") ||
			path_within(path, "/run/user")))
		fputc('N', out);
	else if (strcmp(name, shapes->record->id) == 0)
		fputs("RUN", out);
	else if (temporary && !exact)
		fputc('*', out);
	else if (exact || (is_finding && !creation))
		fputs(name, out);
	else
		put_without_serials(out, name);
}

static void put_path(FILE *out, const struct shapes *shapes, const struct record_access *access)
{
	const struct record *record = shapes->record;
	const char *path = access->target, *rest = NULL;

	if (sighting_is_temporary(&(struct sighting){ record, access })) {
		fputs("/tmp/*", out);
		return;
	}
	if (record->project[0] && (rest = path_below(path, record->project)))
		fputc('.', out);
	else if (record->home[0] && (rest = path_below(path, record->home)))
		fputc('~', out);
	else if (record->project[0] && access->level == LEVEL_NONE && path[1] &&
		 (path_within(record->project, path) || path_within(record->home, path)))
		fputs("(a folder above the project)", out);
	else if (!*(rest = path + 1))
		fputc('/', out);

	while (rest && *rest) {
		const char *end = strchrnul(rest, '/');

		fputc('/', out);
		put_component(out, shapes, access, rest, end);
		rest = *end ? end + 1 : end;
	}
}

static void put_endpoint(FILE *out, const struct record_access *access)
{
	const char *target = access->target, *port = strrchr(target, ':');
	bool local = text_starts_with(target, "127.0.0.1:") || text_starts_with(target, "[::1]:");

	if (local && access->level == LEVEL_NONE &&
	    strtol(port + 1, NULL, 10) >= FIRST_EPHEMERAL_PORT)
		fprintf(out, "%.*s:*", (int)(port - target), target);
	else
		fputs(target, out);
}

char *shapes_key(const struct shapes *shapes, const struct record_access *access)
{
	char *key;
	size_t size;
	FILE *out = must_alloc(open_memstream(&key, &size));

	fputc('a' + access->op, out);
	fputc('a' + access->verdict, out);
	if (access->target[0] == '/')
		put_path(out, shapes, access);
	else
		put_endpoint(out, access);
	fclose(out);
	return must_alloc(key);
}

static struct shape *find(const struct shapes *shapes, const char *key)
{
	struct shape *shape;

	HASH_FIND_STR(shapes->table, key, shape);
	return shape;
}

const struct shape *shapes_find(const struct shapes *shapes, const char *key)
{
	return find(shapes, key);
}

struct shapes *shapes_of(const struct record *record)
{
	struct shapes *shapes = xcalloc(1, sizeof(*shapes));

	shapes->record = record;
	note_creations(shapes);
	VEC_EACH(access, &record->accesses) {
		AUTO_FREE char *key = shapes_key(shapes, access);
		struct shape *shape = find(shapes, key);
		size_t length = strlen(key);

		if (!shape) {
			shape = xcalloc(1, sizeof(*shape) + length + 1);
			memcpy(shape->key, key, length + 1);
			HASH_ADD_KEYPTR(hh, shapes->table, shape->key, length, shape);
		}
		if (!shape->worst.access || access->level > shape->worst.access->level)
			shape->worst = (struct sighting){ record, access };
	}
	return shapes;
}

static int compare_shapes(const struct shape *a, const struct shape *b)
{
	int order = (int)b->worst.access->level - (int)a->worst.access->level;

	if (!order)
		order = strcmp(shape_target(a->key), shape_target(b->key));
	return order ? order : strcmp(a->key, b->key);
}

const struct shape *shapes_sorted(struct shapes *shapes)
{
	HASH_SORT(shapes->table, compare_shapes);
	return shapes->table;
}

void shapes_free(struct shapes *shapes)
{
	if (!shapes)
		return;

	struct creation *creation = shapes->creations;
	struct shape *shape = shapes->table;

	HASH_CLEAR(hh, shapes->creations);
	HASH_CLEAR(hh, shapes->table);
	for (struct creation *next; creation; creation = next) {
		next = creation->hh.next;
		free(creation);
	}
	for (struct shape *next; shape; shape = next) {
		next = shape->hh.next;
		free(shape);
	}
	free(shapes);
}

struct shapes **shapes_of_each(const struct records *records)
{
	struct shapes **each = xcalloc(records->count + 1, sizeof(*each));

	for (size_t i = 0; i < records->count; i++)
		each[i] = shapes_of(records->items[i]);
	return each;
}

void shapes_free_each(struct shapes **each)
{
	for (size_t i = 0; each && each[i]; i++)
		shapes_free(each[i]);
	free(each);
}
