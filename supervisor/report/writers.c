#include "supervisor/report/writers.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/table.h"

static bool is_refused_file(const struct row *row)
{
	const struct record_access *access = row_access(row);

	return access->verdict != VERDICT_ALLOWED && access->target[0] == '/' &&
	       access->op != OP_CONNECT;
}

/* A path, and the row whose permit serves for it. */
struct served {
	UT_hash_handle hh;
	const struct row *row;
	char key[];
};

static struct served *find(struct served *table, const char *path, size_t length)
{
	struct served *found;

	HASH_FIND(hh, table, path, length, found);
	return found;
}

static void add_first(struct served **table, const char *path, size_t length, const struct row *row)
{
	if (find(*table, path, length))
		return;

	struct served *entry = xcalloc(1, sizeof(*entry) + length);

	entry->row = row;
	memcpy(entry->key, path, length);
	HASH_ADD(hh, *table, key, length, entry);
}

static const struct row *server_of(struct served *table, const char *path)
{
	struct served *found = find(table, path, strlen(path));

	return found ? found->row : NULL;
}

static bool opens(const struct row *writer, const char *path)
{
	struct refusal refusal = row_refusal(writer);
	struct permit permit = permit_for(&refusal);
	AUTO_FREE char *operand = permit.operand;

	return permit.directive == D_RW && path_within(path, operand);
}

static bool changes_its_folder(const struct row *row)
{
	return row_access(row)->created || row_access(row)->op == OP_DELETE;
}

static void find_writers(struct report *report)
{
	struct served *table = NULL;

	VEC_EACH(row, &report->rows) {
		const char *target = row_access(row)->target;

		if (!is_refused_file(row) || !op_changes(row_access(row)->op) ||
		    !sighting_has_permit(row->sightings) ||
		    (row_access(row)->verdict == VERDICT_DIVERTED && row_access(row)->directory))
			continue;

		size_t lengths[] = { strlen(target), (size_t)(strrchr(target, '/') - target) };
		bool takes_folder = changes_its_folder(row) &&
				    strncmp(target, row_record(row)->home, lengths[1]) != 0;

		for (size_t i = 0; i <= takes_folder; i++)
			add_first(&table, target, lengths[i], row);
	}
	VEC_EACH(row, &report->rows) {
		const char *target = row_access(row)->target;
		const struct row *writer = is_refused_file(row) && !op_changes(row_access(row)->op)
						   ? server_of(table, target)
						   : NULL;

		row->writer = writer && opens(writer, target) ? writer : NULL;
	}
	TABLE_CLEAR(table, free);
}

static bool is_denied_file(const struct row *row)
{
	return is_refused_file(row) && row_access(row)->verdict == VERDICT_DENIED &&
	       sighting_has_permit(row->sightings);
}

static bool is_denied_probe(const struct row *row)
{
	return is_denied_file(row) && row_access(row)->op == OP_PROBE;
}

static bool grants_inside(const struct row *row, size_t folder_length)
{
	struct refusal refusal = row_own_refusal(row);
	struct permit permit = permit_for(&refusal);
	AUTO_FREE char *operand = permit.operand;

	return (permit.directive == D_RO || permit.directive == D_RW) &&
	       strlen(operand) > folder_length &&
	       strncmp(operand, refusal.target, folder_length + 1) == 0;
}

/* The target, after the executable. Another program's probe may be the start of a listing. */
static char *walk_of(const struct row *row)
{
	return xasprintf("%s\n%s", row_program(row)->exe, row_access(row)->target);
}

/* A probe gives way to a deeper row, since it may itself be on the way there. */
static void offer_to_folders(struct served *folders, const struct row *row)
{
	AUTO_FREE char *walk = walk_of(row);
	size_t length = strlen(row_access(row)->target);
	const char *target = walk + strlen(walk) - length;

	for (const char *slash = target; (slash = strchr(slash + 1, '/'));) {
		struct served *folder = find(folders, walk, (size_t)(slash - walk));
		const struct record_access *best =
			folder && folder->row ? row_access(folder->row) : NULL;

		if (folder && (!best || (best->op == OP_PROBE && length > strlen(best->target))) &&
		    grants_inside(row, (size_t)(slash - target)))
			folder->row = row;
	}
}

static void find_inner_rows(struct report *report)
{
	struct served *folders = NULL;

	VEC_EACH(row, &report->rows) {
		AUTO_FREE char *walk = is_denied_probe(row) ? walk_of(row) : NULL;

		if (walk)
			add_first(&folders, walk, strlen(walk), NULL);
	}
	VEC_EACH(row, &report->rows)
		if (folders && is_denied_file(row))
			offer_to_folders(folders, row);
	VEC_EACH(row, &report->rows) {
		AUTO_FREE char *walk = is_denied_probe(row) ? walk_of(row) : NULL;

		row->inner = walk ? server_of(folders, walk) : NULL;
		if (row->inner && !row->writer)
			row->writer = row->inner->writer;
	}
	TABLE_CLEAR(folders, free);
}

void writers_find(struct report *report)
{
	find_writers(report);
	find_inner_rows(report);
}
