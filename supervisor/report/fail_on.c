#include "supervisor/report/fail_on.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/resolve.h"
#include "policy/language/parse.h"
#include "supervisor/report/shape.h"
#include "supervisor/report/words.h"

#define LINES_SHOWN 100
#define LARGEST_PIPED ((size_t)1 << 30)

static bool holds_record(int fd)
{
	char start[64] = "";

	return pread(fd, start, sizeof(start) - 1, 0) > 0 &&
	       start[strspn(start, "\xef\xbb\xbf \r\n")] == '{';
}

static char *absolute(const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);

	return path_join(here ?: "/", path);
}

void fail_on_protect(const char *baseline, struct strings *files)
{
	struct stat status;

	if (stat(baseline, &status) < 0 || !S_ISREG(status.st_mode))
		return;

	AUTO_CLOSE int fd = open(baseline, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO_FREE char *path = absolute(baseline);

	if (!holds_record(fd))
		strings_add(files, path);
}

static int load_record(struct fail_on *limit, const char *source, struct error *err)
{
	int r = record_load(source, RECORD_EVERYTHING, &limit->record, err);

	if (r < 0)
		return r;
	words_warn_of_gaps(limit->record);
	/* One that lacks something only lets less through. */
	if (record_is_altered(limit->record))
		return fail(err, EBADMSG,
			    "the baseline '%s' is not as limen wrote it; record it again",
			    limit->baseline);
	return 0;
}

static void add_place(struct fail_on *limit, const char *path, const char *project)
{
	strings_add(&limit->places, path_below(path, project) ?: path);
}

static void find_places(struct fail_on *limit, const char *project)
{
	AUTO_FREE char *path = absolute(limit->baseline);
	AUTO_RESOLUTION struct resolution file = resolve_path(path, NULL);

	add_place(limit, file.path, project);
	VEC_EACH(link, &file.links)
		add_place(limit, link->path, project);
}

static int load_expected(struct fail_on *limit, const char *source, struct error *err)
{
	AUTO_FREE char *text = NULL;

	return parse_read_file(source, limit->baseline, false, &text, err)
		       ?: expected_parse(limit->baseline, text, &limit->expected, err);
}

/* Returns a descriptor that can be read twice, also for --baseline <(git show ...). */
static int open_baseline(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	AUTO_FREE char *bytes = NULL;
	struct stat status;
	size_t size;

	if (fd < 0 || fstat(fd, &status) < 0 || fcntl(fd, F_SETFL, 0) < 0)
		return fail_errno(err, errno, "cannot open the baseline '%s'", path);
	if (S_ISREG(status.st_mode))
		return take_fd(&fd);
	/* A pipe with a name may have been planted by a run. */
	if (!S_ISFIFO(status.st_mode) || !(path_within(path, "/dev") || path_within(path, "/proc")))
		return fail(err, EINVAL, "the baseline '%s' is not a regular file", path);

	AUTO_CLOSE int copy = memfd_create("baseline", MFD_CLOEXEC);
	int r = copy < 0 ? -errno
			 : file_read_fd(fd, LARGEST_PIPED, &bytes, &size)
				   ?: file_write_fd(copy, bytes, size);

	return r < 0 ? fail_errno(err, -r, "cannot read the baseline '%s'", path) : take_fd(&copy);
}

static int load_baseline(struct fail_on *limit, const char *project, struct error *err)
{
	AUTO_CLOSE int fd = open_baseline(limit->baseline, err);

	if (fd < 0)
		return fd;

	AUTO_FREE char *copy = xasprintf("/proc/self/fd/%d", fd);
	struct stat status;
	bool is_piped = stat(limit->baseline, &status) == 0 && S_ISFIFO(status.st_mode);
	const char *source = is_piped ? copy : limit->baseline;
	bool is_record = holds_record(fd);

	/* A job can put a record in a baseline's place, even its own. It cannot choose the name. */
	if (!is_record || !text_ends_with(limit->baseline, ".jsonl"))
		find_places(limit, project);
	return is_record ? load_record(limit, source, err) : load_expected(limit, source, err);
}

int fail_on_prepare(struct fail_on *limit, const char *fail_on, const char *baseline,
		    const char *project, struct error *err)
{
	static const char *const names[LEVEL_COUNT] = { "any", "any", "notice", "alert" };
	int least = fail_on ? name_index(names, LEVEL_COUNT, fail_on) : LEVEL_ALERT;

	if (least < 0)
		return fail(err, EINVAL, "--fail-on takes alert, notice or any, not '%s'", fail_on);
	*limit = (struct fail_on){ .level = fail_on ? names[least] : NULL, .least = least };

	int r = !baseline ? 0
			  : store_find(baseline, project, &limit->baseline, err)
				    ?: load_baseline(limit, project, err);

	if (r < 0)
		fail_on_clear(limit);
	return r;
}

void fail_on_clear(struct fail_on *limit)
{
	free(TAKE(limit->baseline));
	record_free(TAKE(limit->record));
	expected_clear(&limit->expected);
	strings_clear(&limit->places);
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
	AUTO(shapes_free_slot) struct shapes *baseline = shapes_of(limit->record);
	AUTO(shapes_free_each_slot) struct shapes **own = shapes_of_each(report->records);

	VEC_EACH(row, &report->rows) {
		AUTO_FREE char *key = shapes_key(own[row_record(row)->place], row_access(row));
		const struct shape *shape = shapes_find(baseline, key);

		row->known = shape && shape->worst.access->level >= row_access(row)->level;
	}
}

static void mark_unlisted(const struct fail_on *limit, struct report *report)
{
	report->unlisted = deeds_of(report);
	VEC_EACH(row, &report->rows)
		row->known = true;
	for (struct deed *deed = report->unlisted, *next; deed; deed = next) {
		bool listed = expected_covers(&limit->expected, deed);
		bool counts = !limit->level || deed->level >= limit->least;

		next = deed->hh.next;
		for (size_t i = 0; !listed && i < deed->rows.count; i++) {
			struct row *row = &report->rows.items[deed->rows.items[i]];

			row->known = false;
			row->fails |= limit->level && counts;
			row->culprit = deed->number ?: row->culprit;
		}
		if (listed || !counts)
			deeds_remove(&report->unlisted, deed);
	}
	expected_shorten(&report->unlisted);
}

/* A run that was given the baseline cannot write it, but one that is judged afterwards could. */
static bool changes_baseline(const struct fail_on *limit, const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;

	if (access->verdict != VERDICT_ALLOWED || !(op_changes(access->op) || access->aliased))
		return false;
	VEC_EACH(place, &limit->places) {
		AUTO_FREE char *path = path_join(sighting->record->project, *place);
		const char *below = path_below(path, access->target);

		if (below && (!below[0] || access->op == OP_DELETE || access->created))
			return true;
	}
	return false;
}

static void mark_tampering(const struct fail_on *limit, struct report *report)
{
	VEC_EACH(row, &report->rows) {
		for (const struct sighting *sighting = row->sightings;
		     sighting < row->sightings + row->sighting_count; sighting++) {
			if (!changes_baseline(limit, sighting))
				continue;
			row->known = false;
			row->fails = limit->level;
			report->changed_baseline = true;
		}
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
	if (fail_on_goes_by_package(limit)) {
		mark_unlisted(limit, report);
		mark_tampering(limit, report);
		return passes && !(limit->level && (report->unlisted || report->changed_baseline));
	}
	if (limit->record)
		mark_known(limit, report);
	mark_tampering(limit, report);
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

	if (report->changed_baseline)
		return xasprintf("--fail-on %s: failed, as the job changed its own baseline",
				 report->fail_on);
	if (report->unlisted) {
		AUTO_FREE char *count = words_count(HASH_COUNT(report->unlisted), "thing");

		return xasprintf("--fail-on %s: failed on %s that the baseline does not list",
				 report->fail_on, count);
	}
	VEC_EACH(row, &report->rows)
		failing += row->fails;
	if (failing == 0)
		return xasprintf("--fail-on %s: failed, as the audit is incomplete",
				 report->fail_on);

	AUTO_FREE char *count = words_count(failing, report->baseline ? "new access" : "access");

	return xasprintf("--fail-on %s: failed on %s", report->fail_on, count);
}

void fail_on_print(const struct report *report)
{
	AUTO_FREE char *why = fail_on_explain(report);
	size_t shown = 0;

	fprintf(stderr, "limen: %s\n", why);
	if (!report->unlisted)
		return;

	AUTO_FREE char *file = text_escape(report->baseline);

	fprintf(stderr, "limen: if the change is meant, add to %s:\n", file);
	DEEDS_EACH(deed, report->unlisted)
	{
		if (shown++ == LINES_SHOWN) {
			fputs("limen: and more; `limen baseline` prints them all\n", stderr);
			break;
		}

		AUTO_FREE char *line = deed_explain(deed, true);

		fprintf(stderr, "    %s\n", line);
	}
}
