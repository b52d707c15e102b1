#include "supervisor/report/closing.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/protocol/exit_status.h"
#include "supervisor/report/fail_on.h"
#include "supervisor/report/group.h"
#include "supervisor/report/words.h"

#define GROUPS_SHOWN 3
#define COMMAND_WIDTH 48

struct closing {
	struct fail_on limit;
	bool quiet;
};

int closing_prepare(const char *fail_on, const char *baseline, const char *project, bool quiet,
		    struct closing **ret, struct error *err)
{
	AUTO_FREE struct closing *closing = xcalloc(1, sizeof(*closing));
	int r = fail_on_prepare(&closing->limit, fail_on, baseline, project, err);

	if (r < 0)
		return r;
	closing->quiet = quiet;
	*ret = TAKE(closing);
	return 0;
}

void closing_free(struct closing *closing)
{
	if (closing)
		fail_on_clear(&closing->limit);
	free(closing);
}

/* An agent reads its own .env in most runs, so only a package's sensitive read is news. */
static bool is_worth_a_line(const struct report *report, const struct group *group)
{
	const struct row *row = group->rows;

	if (!row_stands_out(row) || row->fails || !row_is_sensitive(row))
		return row_stands_out(row);

	const struct record_command *command =
		rows_likeliest_command(report, group->rows, group->count);

	return command && command->package;
}

static void print_group(const struct report *report, const struct group *group)
{
	const struct palette *ink = palette_for(stderr);
	const struct row *row = group->rows;
	const struct record_access *access = row_access(row);
	AUTO_FREE char *sentence = words_sentence(row);
	AUTO_FREE char *rule = words_rule(row_record(row), row_rule(row));
	AUTO_FREE char *reason = words_reason(row);
	AUTO(permits_clear) struct permits permits = { 0 };
	const struct record_command *command = rows_likeliest_command(report, row, 1);

	group_permits(group, 1, &permits);
	fprintf(stderr, "limen: %s%s:%s %s", ink->level[access->level], words_level(row),
		ink->reset, sentence);
	if (reason)
		fprintf(stderr, " (%s)", reason);
	if (group->count > 1) {
		AUTO_FREE char *more = words_count(group->count - 1, NULL);

		fprintf(stderr, ", and %s more like it", more);
	}
	if (command) {
		AUTO_FREE char *asked = words_asked(command, COMMAND_WIDTH);

		fprintf(stderr, "; %scommand:%s %s", ink->dim, ink->reset, asked);
	}
	fprintf(stderr, "\n       %srule:%s %s", ink->dim, ink->reset, rule);
	if (permits.options.count)
		fprintf(stderr, "; %sto permit:%s", ink->dim, ink->reset);
	VEC_EACH(option, &permits.options)
		fprintf(stderr, " %s", *option);
	if (permits.replaces)
		fprintf(stderr, " %s%s%s", ink->dim, permits.replaces, ink->reset);
	fputc('\n', stderr);
}

/* Returns whether it printed anything. */
static bool print_gaps(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	const json_t *settings =
		json_object_get(json_object_get(record->header, "policy"), "settings");
	const char *asked = json_string_value(json_object_get(settings, "trace"));
	bool chose_off = asked && strcmp(asked, "off") == 0;

	record_gaps(record, &gaps);
	if (chose_off && gaps.count == 1)
		return false;
	VEC_EACH(gap, &gaps)
		fprintf(stderr, "limen: the audit is incomplete: %s\n", *gap);
	return gaps.count > 0;
}

static void print_summary(const struct report *report, const char *run)
{
	size_t groups = 0, unshown = 0;

	for (struct group group = { 0 }; group_next(report, &group);) {
		if (!is_worth_a_line(report, &group))
			continue;
		if (groups++ < GROUPS_SHOWN)
			print_group(report, &group);
		else
			unshown += group.count;
	}
	if (!print_gaps(report->records->items[0]) && groups == 0)
		return;

	AUTO_FREE char *more = words_count(unshown, NULL);
	AUTO_FREE char *word = text_shell_word(run);

	if (unshown)
		fprintf(stderr, "limen: and %s more; see `limen report %s`\n", more, word);
	else
		fprintf(stderr, "limen: see `limen report %s`\n", word);
}

static struct record *read_back(int fd, enum record_depth depth)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error ignored = { 0 };
	struct record *record = NULL;
	struct stat file;

	if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) ||
	    record_load(path, depth, &record, &ignored) < 0)
		return NULL;
	record->running = false; /* the lock that suggests it is our own */
	return record;
}

/* Returns whether the run passes --fail-on. */
static bool review(const struct closing *closing, int record_fd, const char *run)
{
	const struct fail_on *limit = &closing->limit;
	struct record *record = read_back(
		record_fd, fail_on_needs_everything(limit) ? RECORD_EVERYTHING : RECORD_FINDINGS);

	if (!record) {
		fputs("limen: the audit is incomplete: its record cannot be read back\n", stderr);
		return !limit->level;
	}

	AUTO(records_clear) struct records records = { 0 };
	AUTO(report_clear) struct report report = { 0 };

	VEC_PUSH(&records, record);
	report_build(&report, &records);

	bool passes = fail_on_apply(limit, &report);

	if (!closing->quiet)
		print_summary(&report, run);
	if (!closing->quiet && !passes)
		fail_on_print(&report);
	return passes;
}

int closing_finish(const struct closing *closing, int record_fd, const char *run, bool noteworthy,
		   int status)
{
	bool may_speak = noteworthy && !closing->quiet;

	if (!may_speak && !closing->limit.level)
		return status;
	return review(closing, record_fd, run) || status != 0 ? status : EXIT_AUDIT;
}
