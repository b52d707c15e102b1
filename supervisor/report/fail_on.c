#include "supervisor/report/fail_on.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/shape.h"
#include "supervisor/report/words.h"

int fail_on_prepare(struct fail_on *limit, const char *fail_on, const char *baseline,
		    const char *project, struct error *err)
{
	static const char *const names[LEVEL_COUNT] = { "any", "any", "notice", "alert" };
	int least = fail_on ? name_index(names, LEVEL_COUNT, fail_on) : LEVEL_ALERT;
	struct record *record = NULL;

	if (least < 0)
		return fail(err, EINVAL, "--fail-on takes alert, notice or any, not '%s'", fail_on);
	if (baseline) {
		AUTO_FREE char *path = NULL;
		int r = store_find(baseline, project, &path, err);

		if (r == 0)
			r = record_load(path, RECORD_EVERYTHING, &record, err);
		if (r < 0)
			return r;
		words_warn_of_gaps(record);
		/* One that lacks something only lets less through. */
		if (record_is_altered(record)) {
			record_free(record);
			return fail(err, EBADMSG,
				    "the baseline '%s' is not as limen wrote it; record it again",
				    path);
		}
	}
	*limit = (struct fail_on){ fail_on ? names[least] : NULL, least, record };
	return 0;
}

void fail_on_clear(struct fail_on *limit)
{
	record_free(TAKE(limit->baseline));
}

bool fail_on_needs_everything(const struct fail_on *limit)
{
	/* A shape depends on what else the run created and deleted. */
	return limit->least == LEVEL_NONE || limit->baseline;
}

static bool counts(const struct fail_on *limit, const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;

	if (!limit->level || access->level < limit->least)
		return false;
	return access->level != LEVEL_NONE ||
	       (!sighting_is_temporary(sighting) &&
		!path_within(access->target, sighting->record->project));
}

static void mark_known(const struct fail_on *limit, struct report *report)
{
	AUTO(shapes_free_slot) struct shapes *baseline = shapes_of(limit->baseline);
	AUTO(shapes_free_each_slot) struct shapes **own = shapes_of_each(report->records);

	VEC_EACH(row, &report->rows) {
		AUTO_FREE char *key = shapes_key(own[row_record(row)->place], row_access(row));
		const struct shape *shape = shapes_find(baseline, key);

		row->known = shape && shape->worst.access->level >= row_access(row)->level;
	}
}

static size_t count_incomplete(const struct report *report)
{
	size_t count = 0;

	VEC_EACH(record, report->records)
		count += !record_is_complete(*record);
	return count;
}

bool fail_on_apply(const struct fail_on *limit, struct report *report)
{
	bool passes = !limit->level || count_incomplete(report) == 0;

	report->baseline = limit->baseline;
	report->fail_on = limit->level;
	if (limit->baseline)
		mark_known(limit, report);
	VEC_EACH(row, &report->rows) {
		for (size_t i = 0; !row->known && i < row->sighting_count; i++)
			row->fails = row->fails || counts(limit, &row->sightings[i]);
		passes = passes && !row->fails;
	}
	return passes;
}

char *fail_on_explain(const struct report *report)
{
	size_t failing = 0;

	VEC_EACH(row, &report->rows)
		failing += row->fails;
	if (failing == 0)
		return xasprintf("--fail-on %s: failed, as the audit is incomplete",
				 report->fail_on);

	AUTO_FREE char *count = words_count(failing, report->baseline ? "new access" : "access");

	return xasprintf("--fail-on %s: failed on %s", report->fail_on, count);
}
