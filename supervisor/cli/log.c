/* limen log */
#include <inttypes.h>

#include "common/base/text.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/report/words.h"

/* The end of a run that was killed shows only as its lock going, which inotify does not tell. */
#define POLL_MICROSECONDS 50000

/* How much of a growing record has been printed. */
struct progress {
	const struct palette *ink;
	size_t programs, accesses, traffic, blind_spots;
	uint64_t lost;
	bool ended;
};

static void print_start(const struct progress *done, uint64_t ms, const char *colour,
			const char *label)
{
	printf("%s%4" PRIu64 ".%03" PRIu64 "%s  %s%-8s%s ", done->ink->dim, ms / 1000, ms % 1000,
	       done->ink->reset, colour, label, done->ink->reset);
}

static void print_program(const struct progress *done, const struct record *record,
			  const struct record_program *program)
{
	AUTO_FREE char *command = text_shell_line(program->argv.items);
	AUTO_FREE char *parent = words_program(record_program(record, program->parent));

	print_start(done, program->ms, done->ink->bold, "start");
	printf("%s  %s(pid %" PRIu32 ", from %s)%s\n", command, done->ink->dim, program->pid,
	       program->parent ? parent : "limen", done->ink->reset);
}

static void print_access(const struct progress *done, const struct record *record,
			 const struct record_access *access)
{
	AUTO_FREE char *target = words_target(record, access->target);
	AUTO_FREE char *program = words_program(record_program(record, access->program));

	print_start(done, access->ms, done->ink->level[access->level],
		    verdict_names[access->verdict]);
	printf("%-7s %s  by %s", op_names[access->op], target, program);
	if (access->level != LEVEL_NONE) {
		AUTO_FREE char *rule = words_rule(record, record_rule(record, access->rule));

		printf("; %s, rule: %s", level_names[access->level], rule);
	}
	putchar('\n');
}

static void print_traffic(const struct progress *done, const struct record_traffic *traffic)
{
	AUTO_FREE char *target = text_escape(traffic->target);
	AUTO_FREE char *address = text_escape(traffic->address);

	print_start(done, traffic->ms, "", "closed");
	printf("%s (%s): sent %" PRIu64 " bytes, received %" PRIu64 "\n", target, address,
	       traffic->sent, traffic->received);
}

static void print_news(struct progress *done, const struct record *record)
{
	if (done->programs < record->programs.count)
		print_program(done, record, &record->programs.items[done->programs++]);
	while (done->accesses < record->accesses.count)
		print_access(done, record, &record->accesses.items[done->accesses++]);
	if (done->traffic < record->traffic.count)
		print_traffic(done, &record->traffic.items[done->traffic++]);
	if (done->blind_spots < record->blind_spots.count) {
		AUTO_FREE char *what =
			text_escape(record->blind_spots.items[done->blind_spots++].what);

		print_start(done, record->ms, done->ink->level[LEVEL_NOTICE], "blind");
		puts(what);
	}
	if (done->lost < record->lost) {
		print_start(done, record->ms, done->ink->level[LEVEL_ALERT], "lost");
		if (record->untraced)
			puts("all further file calls: limen-trace stopped");
		else
			printf("%" PRIu64 " events\n", record->lost - done->lost);
		done->lost = record->lost;
	}
	if (record->ended && !done->ended) {
		print_start(done, record->ms, done->ink->bold, "end");
		printf("exit %d\n", record->status);
		done->ended = true;
	}
}

int command_log(char **argv, struct error *err)
{
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(record_free_slot) struct record *record = NULL;
	AUTO_FREE char *path = NULL;
	const char *follow = NULL;
	const struct flag flags[] = {
		{ "follow", 'f', NULL, &follow, "keep printing until the run ends" },
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "log [--follow] [RUN]",
		.about = "Prints a run's events in order. An access shows the first time a program "
			 "makes it.",
		.flags = flags,
		.max_runs = 1,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = store_find(selection_run(&selection), selection.project, &path, err);
	if (r == 0)
		r = record_begin(path, RECORD_EVERYTHING, &record, err);
	if (r != 0)
		return r;

	struct progress done = { .ink = palette_for(stdout) };

	for (bool more = true; more;) {
		more = record_step(record);
		print_news(&done, record);
		if (!more && follow && record->running && fflush(stdout) == 0) {
			usleep(POLL_MICROSECONDS);
			more = true;
		}
	}
	r = output_finish_stdout(0, err);
	words_warn_of_gaps(record);
	return r;
}
