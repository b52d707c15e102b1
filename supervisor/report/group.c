#include "supervisor/report/group.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"

#define CROWD 4
#define MOST_OPTIONS 3

static bool belong_together(const struct row *a, const struct row *b)
{
	const struct record_access *x = row_access(a), *y = row_access(b);

	return a->folder == b->folder && a->known == b->known && a->fails == b->fails &&
	       x->level == y->level && x->verdict == y->verdict &&
	       strcmp(row_rule(a)->text, row_rule(b)->text) == 0 &&
	       strcmp(x->reason ? x->reason : "", y->reason ? y->reason : "") == 0;
}

bool group_next(const struct report *report, struct group *group)
{
	size_t start = group->rows ? (size_t)(group->rows - report->rows.items) + group->count : 0;

	if (start == report->rows.count)
		return false;
	*group = (struct group){ &report->rows.items[start], 1 };
	while (start + group->count < report->rows.count &&
	       belong_together(group->rows, &group->rows[group->count]))
		group->count++;
	return true;
}

static char *folder_permit(const struct group *group)
{
	struct refusal refusal = sighting_refusal(group->rows->sightings);
	AUTO_FREE char *folder = path_parent(refusal.target);
	size_t targets = 1;

	if (refusal.target[0] != '/' || row_access(group->rows)->level == LEVEL_ALERT ||
	    path_within(refusal.home, folder) || path_within(folder, "/dev"))
		return NULL;
	refusal.op = OP_READ;
	for (size_t i = 0; i < group->count; i++) {
		const struct record_access *access = row_access(&group->rows[i]);

		if (access->op == OP_CONNECT)
			return NULL;
		if (access->op == OP_WRITE || access->op == OP_DELETE)
			refusal.op = OP_WRITE;
		if (i > 0 && strcmp(access->target, row_access(&group->rows[i - 1])->target) != 0)
			targets++;
	}
	refusal.target = folder;
	refusal.missing = false;
	refusal.directory = true;
	return targets >= CROWD && !is_blanked(folder) ? permit_option(&refusal) : NULL;
}

/* Whether a write to the same target, which its own permit covers, is among the rows. */
static bool is_also_written(const struct group *group, size_t shown, size_t index)
{
	const struct record_access *access = row_access(&group->rows[index]);

	for (size_t i = 0; access->op != OP_WRITE && access->op != OP_DELETE && i < shown; i++) {
		const struct record_access *other = row_access(&group->rows[i]);

		if (other->op == OP_WRITE && strcmp(other->target, access->target) == 0)
			return true;
	}
	return false;
}

char *group_permit(const struct group *group, size_t shown)
{
	if (row_access(group->rows)->verdict == VERDICT_ALLOWED)
		return NULL;

	char *all = folder_permit(group);

	if (all)
		return all;

	AUTO(strings_clear) struct strings seen = { 0 };

	for (size_t i = 0; i < shown || (!all && i < group->count); i++) {
		struct refusal refusal = sighting_refusal(group->rows[i].sightings);
		AUTO_FREE char *option = permit_option(&refusal);

		if (!option || !sighting_has_permit(group->rows[i].sightings) ||
		    is_also_written(group, shown, i) ||
		    name_index((const char *const *)seen.items, (int)seen.count, option) >= 0)
			continue;
		if (seen.count == MOST_OPTIONS) {
			AUTO_FREE char *some = all;

			return xasprintf("%s and so on", some);
		}
		strings_add(&seen, option);

		AUTO_FREE char *earlier = all;

		all = earlier ? xasprintf("%s %s", earlier, option) : TAKE(option);
	}
	return all;
}
