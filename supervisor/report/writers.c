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

/* A path that some row's permit makes writable. The key lies in that row's target. */
struct writable {
	UT_hash_handle hh;
	const struct row *row;
};

static const struct row *writer_of(struct writable *table, const char *path, size_t length)
{
	struct writable *found;

	HASH_FIND(hh, table, path, length, found);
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

void writers_find(struct report *report)
{
	struct writable *table = NULL;

	VEC_EACH(row, &report->rows) {
		const char *target = row_access(row)->target;

		if (!is_refused_file(row) || !op_changes(row_access(row)->op) ||
		    !sighting_has_permit(row->sightings) ||
		    (row_access(row)->verdict == VERDICT_DIVERTED && row_access(row)->directory))
			continue;

		size_t lengths[] = { strlen(target), (size_t)(strrchr(target, '/') - target) };
		bool takes_folder = changes_its_folder(row) &&
				    strncmp(target, row_record(row)->home, lengths[1]) != 0;

		for (size_t i = 0; i <= takes_folder; i++) {
			if (writer_of(table, target, lengths[i]))
				continue;

			struct writable *entry = xcalloc(1, sizeof(*entry));

			entry->row = row;
			HASH_ADD_KEYPTR(hh, table, target, lengths[i], entry);
		}
	}
	VEC_EACH(row, &report->rows) {
		const char *target = row_access(row)->target;
		const struct row *writer = is_refused_file(row) && !op_changes(row_access(row)->op)
						   ? writer_of(table, target, strlen(target))
						   : NULL;

		row->writer = writer && opens(writer, target) ? writer : NULL;
	}
	TABLE_CLEAR(table, free);
}
