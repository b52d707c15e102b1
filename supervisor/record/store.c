#include "supervisor/record/store.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/duration.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"

#define SUFFIX ".jsonl"

/* An id starts with the second in which its run began. */
#define ID_TIME_LENGTH (sizeof("20261225-150756") - 1)

/* Every stored record whose id starts with prefix, in the order of their names. */
static int list_files(const char *prefix, struct strings *paths, struct error *err)
{
	AUTO_FREE char *home = dirs_home();

	if (!home)
		return fail(err, ENOENT, "cannot find the records without a home; set HOME");

	AUTO_FREE char *folder = dirs_path(DIR_STATE, home, STATE_RUNS);
	AUTO_CLOSEDIR DIR *dir = opendir(folder);

	if (!dir)
		return errno == ENOENT ? 0 : fail_errno(err, errno, "cannot list '%s'", folder);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (text_starts_with(entry->d_name, prefix) &&
		    text_ends_with(entry->d_name, SUFFIX))
			strings_addf(paths, "%s/%s", folder, entry->d_name);
	strings_sort(paths);
	return 0;
}

int store_list_files(struct strings *paths, struct error *err)
{
	return list_files("", paths, err);
}

/* When the run began, or -1 if it does not match. A file that is no record adds a warning. */
static int64_t match(const char *path, const struct store_filter *filter, struct error *warnings)
{
	AUTO(record_free_slot) struct record *record = NULL;

	if (record_load(path, RECORD_HEADER, &record, warnings) < 0 ||
	    (filter->project && strcmp(filter->project, record->project) != 0) ||
	    (filter->agent && strcmp(filter->agent, record->agent) != 0))
		return -1;
	return record->started_ms;
}

static const char *newest(const struct strings *paths, const char *project, struct error *warnings)
{
	const char *best = NULL;
	int64_t best_start = -1;

	for (size_t i = paths->count; i-- > 0;) {
		const char *path = paths->items[i];

		if (best && strncmp(path_name(path), path_name(best), ID_TIME_LENGTH) != 0)
			break;

		int64_t start = match(path, &(struct store_filter){ .project = project }, warnings);

		if (start > best_start) {
			best = path;
			best_start = start;
		}
	}
	return best;
}

static int find_last(const char *project, char **ret, struct error *err)
{
	AUTO(strings_clear) struct strings paths = { 0 };
	int r = list_files("", &paths, err);

	if (r < 0)
		return r;

	const char *path = newest(&paths, project, err);
	struct error repeated = { 0 };

	if (!path)
		path = newest(&paths, NULL, &repeated);
	if (!path)
		return fail(err, ENOENT,
			    "no run is recorded yet; start one with `limen -- COMMAND`");
	*ret = xstrdup(path);
	return 0;
}

int store_find(const char *run, const char *project, char **ret, struct error *err)
{
	if (!run || strcmp(run, "last") == 0)
		return find_last(project, ret, err);
	if (!run[0])
		return fail(err, EINVAL, "the name of a run is empty; `limen runs` lists them");

	/* The store comes first: the sandbox can plant a file in the project under a run's name. */
	AUTO(strings_clear) struct strings paths = { 0 };
	int r = strchr(run, '/') ? 0 : list_files(run, &paths, err);

	if (r < 0)
		return r;
	if (paths.count > 1)
		return fail(err, EINVAL, "%zu runs start with '%s'; `limen runs` lists them",
			    paths.count, run);
	if (paths.count == 0 && !strchr(run, '/') && access(run, F_OK) < 0)
		return fail(err, ENOENT,
			    "no run or file is named '%s'; `limen runs` lists the runs", run);
	*ret = xstrdup(paths.count ? paths.items[0] : run);
	return 0;
}

struct dated {
	int64_t start;
	const char *path;
};

static int compare_dated(const void *first, const void *second)
{
	const struct dated *a = first, *b = second;

	return a->start != b->start ? (a->start > b->start ? 1 : -1) : strcmp(a->path, b->path);
}

int store_list(const struct store_filter *filter, struct strings *paths, struct error *err)
{
	AUTO(strings_clear) struct strings files = { 0 };
	uint64_t age = 0;
	int r = filter->since ? duration_parse(filter->since, &age, err) : 0;

	if (r == 0)
		r = list_files("", &files, err);
	if (r < 0)
		return r;

	int64_t now_ms = (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_MS);
	AUTO_FREE struct dated *runs = xcalloc(files.count, sizeof(*runs));
	size_t count = 0;

	VEC_EACH(path, &files) {
		int64_t start = match(*path, filter, err);

		if (start >= 0 && (!filter->since || now_ms - start <= (int64_t)age))
			runs[count++] = (struct dated){ start, *path };
	}
	qsort(runs, count, sizeof(*runs), compare_dated);
	for (size_t i = 0; i < count; i++)
		strings_add(paths, runs[i].path);
	return 0;
}

static int add_named(const char *run, const char *project, struct strings *paths, struct error *err)
{
	AUTO_FREE char *path = NULL;
	int r = store_find(run, project, &path, err);

	if (r < 0)
		return r;
	if (!strings_has(paths, path))
		strings_add(paths, path);
	return 0;
}

int store_select(const struct strings *runs, const struct store_filter *filter,
		 struct strings *paths, struct error *err)
{
	bool filtered = filter->since || filter->agent;
	int r = filtered ? store_list(filter, paths, err) : 0;

	if (!filtered && runs->count == 0)
		return add_named(NULL, filter->project, paths, err);
	for (size_t i = 0; r == 0 && i < runs->count; i++)
		r = add_named(runs->items[i], filter->project, paths, err);
	if (r == 0 && paths->count == 0)
		return fail(err, ENOENT,
			    "no run of the project '%s' matches; `limen runs` lists all",
			    filter->project);
	return r;
}

int records_load(const struct strings *paths, enum record_depth depth, struct records *records,
		 struct error *err)
{
	int result = 0;

	VEC_EACH(path, paths) {
		struct record *record = NULL;
		int r = record_load(*path, depth, &record, err);

		if (r < 0) {
			result = r;
			continue;
		}
		record->place = records->count;
		VEC_PUSH(records, record);
	}
	return result;
}

void records_clear(struct records *records)
{
	VEC_EACH(record, records)
		record_free(*record);
	free(records->items);
	*records = (struct records){ 0 };
}
