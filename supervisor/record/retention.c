#include "supervisor/record/retention.h"

#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/duration.h"
#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "supervisor/record/store.h"

#define DAY_SECONDS 86400
#define DEFAULT_MS (UINT64_C(90) * DAY_SECONDS * 1000)
#define STAMP ".swept"

/* A backlog is spread over several runs, so that none is slow to exit. */
#define MOST_AT_ONCE 200

static int64_t now_ms(void)
{
	return (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_MS);
}

static bool holds_changes(const char *path)
{
	const char *name = path_name(path);
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *folder = dirs_path(DIR_STATE, home ?: "/", STATE_CHANGES);
	AUTO_FREE char *held = xasprintf("%s/%.*s", folder, (int)strcspn(name, "."), name);

	return access(held, F_OK) == 0;
}

/* When a run that is over began, or -1. A crash or a full disk can leave a file with no header. */
static int64_t date_finished_run(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO(record_free_slot) struct record *record = NULL;
	struct error ignored = { 0 };
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) ||
	    (flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK))
		return -1;
	if (record_load(path, RECORD_HEADER, &record, &ignored) == 0 && record->started_ms > 0)
		return record->started_ms;
	return (int64_t)file.st_mtime * 1000;
}

int retention_prune(const char *path, uint64_t age_ms, struct error *err)
{
	int64_t start = date_finished_run(path);

	if (start < 0 || now_ms() - start < (int64_t)age_ms)
		return PRUNE_NOT_DUE;
	if (holds_changes(path))
		return PRUNE_HELD;
	return unlink(path) < 0 ? fail_errno(err, errno, "cannot remove '%s'", path)
				: PRUNE_REMOVED;
}

/* Saves parsing the header of each record that the first release left, every day. */
static bool has_first_format(const char *path)
{
	static const char opening[] = "{\"format\":1,";
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[sizeof(opening)] = "";

	return read(fd, start, sizeof(start) - 1) > 0 && strcmp(start, opening) == 0;
}

/* The period that the record was made under. False if it is to stay, or does not say. */
static bool read_period(const char *path, uint64_t *ms)
{
	AUTO(record_free_slot) struct record *record = NULL;
	struct error ignored = { 0 };

	if (has_first_format(path) || record_load(path, RECORD_HEADER, &record, &ignored) < 0 ||
	    record->format < 2)
		return false;

	const json_t *settings =
		json_object_get(json_object_get(record->header, "policy"), "settings");
	const char *own =
		json_string_value(json_object_get(settings, directives[D_KEEP_RECORDS].name));

	*ms = DEFAULT_MS;
	return !own || duration_parse(own, ms, &ignored) == 0;
}

/* Returns whether it got through them all. Names start with the time, so the oldest come first. */
static bool sweep(uint64_t period_ms)
{
	AUTO(strings_clear) struct strings paths = { 0 };
	struct error ignored = { 0 };
	time_t limit = (now_ms() - (int64_t)period_ms) / 1000;
	char newest[32] = "";
	size_t removed = 0;
	struct tm fields;

	if (limit < 0 || store_list_files(&paths, &ignored) < 0)
		return true;
	strftime(newest, sizeof(newest), "%Y%m%d-%H%M%S", gmtime_r(&limit, &fields));
	VEC_EACH(path, &paths) {
		uint64_t own;

		if (strcmp(path_name(*path), newest) > 0)
			break;
		if (read_period(*path, &own) &&
		    retention_prune(*path, own > period_ms ? own : period_ms, &ignored) ==
			    PRUNE_REMOVED &&
		    ++removed == MOST_AT_ONCE)
			return false;
	}
	return true;
}

void retention_sweep(const struct plan *plan)
{
	int64_t period_ms = plan_value(plan, D_KEEP_RECORDS);

	/* A hermetic run has not read the user's config, which may ask for longer. */
	if (period_ms == INT64_MAX || plan->hermetic)
		return;

	AUTO_FREE char *store = dirs_path(DIR_STATE, plan->home, STATE_RUNS);
	AUTO_FREE char *stamp = path_join(store, STAMP);
	struct stat last;

	if (stat(stamp, &last) == 0 && llabs(now_ms() / 1000 - last.st_mtime) < DAY_SECONDS)
		return;
	if (!sweep(period_ms < 0 ? DEFAULT_MS : (uint64_t)period_ms))
		return;

	/* Without it the next run sweeps again, which only costs time. */
	AUTO_CLOSE int fd = open(stamp, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	futimens(fd, NULL);
}
