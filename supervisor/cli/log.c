/* limen log */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/record/requests.h"
#include "supervisor/report/ocsf.h"
#include "supervisor/report/words.h"

/* The end of a run that was killed shows only as its lock going, which inotify does not tell. */
#define POLL_MICROSECONDS 50000

#define COMMAND_WIDTH 60

/* Which events to print. What the audit missed, and the run's end, always pass. */
struct filter {
	enum level least;
	bool by_command;
	command_id command;
};

/* How much of a growing record has been printed. */
struct progress {
	const struct palette *ink;
	struct filter filter;
	size_t commands, repeats, programs, accesses, traffic, grants, others, blind_spots;
	uint64_t lost;
	bool ended, ocsf;
};

static void print_start(const struct progress *done, uint64_t ms, const char *colour,
			const char *label)
{
	printf("%s%4" PRIu64 ".%03" PRIu64 "%s  %s%-8s%s ", done->ink->dim, ms / 1000, ms % 1000,
	       done->ink->reset, colour, label, done->ink->reset);
}

/* A command takes in the install scripts and shells that it started. */
static bool is_chosen(const struct filter *filter, const struct record *record, command_id id)
{
	while (filter->command && id > filter->command)
		id = record_command(record, id)->parent;
	return !filter->by_command || id == filter->command;
}

static bool passes(const struct progress *done, const struct record *record, enum level level,
		   uint32_t program)
{
	return level >= done->filter.least &&
	       is_chosen(&done->filter, record, record_program(record, program)->command);
}

static void print_command(const struct progress *done, const struct record *record,
			  const struct record_command *command)
{
	if (done->ocsf || done->filter.least > LEVEL_NONE ||
	    !is_chosen(&done->filter, record, command->id))
		return;

	AUTO_FREE char *text = words_asked(command, SIZE_MAX);

	print_start(done, command->ms, done->ink->bold, "command");
	printf("#%" PRIu32 " %s\n", command->id, text);
}

static void print_program(const struct progress *done, const struct record *record,
			  const struct record_program *program)
{
	if (!passes(done, record, LEVEL_NONE, program->id))
		return;
	if (done->ocsf) {
		ocsf_put_program(record, program, stdout);
		return;
	}

	AUTO_FREE char *command = text_shell_line(program->argv.items);
	AUTO_FREE char *parent = words_program(record_program(record, program->parent));

	print_start(done, program->ms, done->ink->bold, "start");
	printf("%s  %s(pid %" PRIu32 ", from %s)%s\n", command, done->ink->dim, program->pid,
	       program->parent ? parent : "limen", done->ink->reset);
}

/* An access, as made by this program at this time. */
static void print_access(const struct progress *done, const struct record *record,
			 const struct record_access *access, uint32_t by, uint64_t ms)
{
	if (!passes(done, record, access->level, by))
		return;
	if (done->ocsf) {
		ocsf_put_access(record, access, by, ms, stdout);
		return;
	}

	const struct record_program *maker = record_program(record, by);
	const struct record_command *command = record_command(record, maker->command);
	const char *remark = access->sensitive ?: access->name;
	AUTO_FREE char *target = words_target(record, access->target);
	AUTO_FREE char *program = words_program(maker);
	AUTO_FREE char *safe = remark ? text_escape(remark) : NULL;

	print_start(done, ms, done->ink->level[access->level], verdict_names[access->verdict]);
	printf("%-7s %s", op_names[access->op], target);
	if (safe)
		printf(" (%s)", safe);
	printf("  by %s", program);
	if (access->level != LEVEL_NONE) {
		AUTO_FREE char *rule = words_rule(record, record_rule(record, access->rule));

		printf("; %s, rule: %s", level_names[access->level], rule);
	}
	if (command)
		printf("  %s#%" PRIu32 "%s", done->ink->dim, command->id, done->ink->reset);
	/* Under --level the line that began the command is not there to look up. */
	if (command && done->filter.least > LEVEL_NONE) {
		AUTO_FREE char *text = words_asked(command, COMMAND_WIDTH);

		printf(" %s", text);
	}
	putchar('\n');
}

static void print_traffic(const struct progress *done, const struct record *record,
			  const struct record_traffic *traffic)
{
	if (!passes(done, record, LEVEL_NONE, traffic->program))
		return;
	if (done->ocsf) {
		ocsf_put_traffic(record, traffic, stdout);
		return;
	}

	AUTO_FREE char *target = text_escape(traffic->target);
	AUTO_FREE char *address = text_escape(traffic->address);

	print_start(done, traffic->ms, "", "closed");
	printf("%s (%s): sent %" PRIu64 " bytes, received %" PRIu64 "\n", target, address,
	       traffic->sent, traffic->received);
}

static void print_request(const struct progress *done, const struct record *record,
			  const json_t *line)
{
	AUTO_JSON json_t *request = request_of_line(line);
	uint32_t program = json_integer_value(json_object_get(line, "program"));

	if (!request || !passes(done, record, LEVEL_NONE, program))
		return;
	if (done->ocsf) {
		ocsf_put_request(record, request, program, stdout);
		return;
	}

	AUTO_FREE char *text = request_describe(request);
	AUTO_FREE char *by = words_program(record_program(record, program));

	print_start(done, record->ms, "", "request");
	printf("%s  by %s\n", text, by);
}

/* A batch brings new accesses and repeats together, each in the order of time. */
static void print_accesses(struct progress *done, const struct record *record)
{
	while (done->repeats < record->repeats.count || done->accesses < record->accesses.count) {
		const struct record_repeat *repeat = done->repeats < record->repeats.count
							     ? &record->repeats.items[done->repeats]
							     : NULL;
		const struct record_access *access =
			done->accesses < record->accesses.count
				? &record->accesses.items[done->accesses]
				: NULL;

		if (access && (!repeat || access->ms <= repeat->ms)) {
			print_access(done, record, access, access->program, access->ms);
			done->accesses++;
		} else if (repeat) {
			/* In a damaged record, ids may be out of order and so not be found. */
			access = record_access(record, repeat->access);
			if (access)
				print_access(done, record, access, repeat->program, repeat->ms);
			done->repeats++;
		}
	}
}

static void print_remark(const struct progress *done, const struct record *record, uint64_t ms,
			 enum level level, const char *label, const char *text)
{
	if (done->ocsf) {
		ocsf_put_remark(record, ms, level, label, text, stdout);
		return;
	}
	print_start(done, ms, level ? done->ink->level[level] : done->ink->bold, label);
	puts(text);
}

/* A collector reads no stderr. */
static void print_gaps(const struct progress *done, const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };

	record_gaps(record, &gaps);
	VEC_EACH(gap, &gaps)
		print_remark(done, record, record->ms, LEVEL_ALERT, "incomplete", *gap);
}

static void print_news(struct progress *done, const struct record *record)
{
	if (done->commands < record->commands.count)
		print_command(done, record, &record->commands.items[done->commands++]);
	if (done->programs < record->programs.count)
		print_program(done, record, &record->programs.items[done->programs++]);
	print_accesses(done, record);
	if (done->traffic < record->traffic.count)
		print_traffic(done, record, &record->traffic.items[done->traffic++]);
	for (;
	     done->grants < record->grants.count && !done->filter.least && !done->filter.by_command;
	     done->grants++) {
		const struct record_grant *grant = &record->grants.items[done->grants];
		AUTO_FREE char *rule = words_rule(record, record_rule(record, grant->rule));

		print_remark(done, record, grant->ms, LEVEL_NONE, "grant", rule);
	}
	if (done->others < json_array_size(record->others))
		print_request(done, record, json_array_get(record->others, done->others++));
	if (done->blind_spots < record->blind_spots.count) {
		AUTO_FREE char *what =
			text_escape(record->blind_spots.items[done->blind_spots++].what);

		print_remark(done, record, record->ms, LEVEL_NOTICE, "blind", what);
	}
	if (done->lost < record->lost) {
		AUTO_FREE char *what =
			record->untraced
				? xstrdup("all further file calls: limen-trace stopped")
				: xasprintf("%" PRIu64 " events", record->lost - done->lost);

		print_remark(done, record, record->ms, LEVEL_ALERT, "lost", what);
		done->lost = record->lost;
	}
	if (record->ended && !done->ended) {
		AUTO_FREE char *outcome = words_outcome(record);

		if (done->ocsf)
			ocsf_put_end(record, stdout);
		else
			print_remark(done, record, record->ms, LEVEL_NONE, "end", outcome);
		done->ended = true;
	}
}

static int parse_filter(const char *level, const char *command, struct filter *filter,
			struct error *err)
{
	int least = level ? name_index(level_names, LEVEL_COUNT, level) : LEVEL_NONE;
	const char *digits = command ? command + (command[0] == '#') : "0";
	size_t length = strspn(digits, "0123456789");

	if (least < 0)
		return fail(err, EINVAL, "--level takes alert, notice or routine, not '%s'", level);
	if (length == 0 || length > 9 || digits[length])
		return fail(err, EINVAL,
			    "--command takes a number from `limen report --by command`, not '%s'",
			    command);
	*filter = (struct filter){ least, command, strtoul(digits, NULL, 10) };
	return 0;
}

int command_log(char **argv, struct error *err)
{
	static const char *const formats[] = { "text", "ocsf" };
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(record_free_slot) struct record *record = NULL;
	AUTO_FREE char *path = NULL;
	struct progress done = { .ink = palette_for(stdout) };
	const char *follow = NULL, *level = NULL, *command = NULL, *format = NULL;
	const struct flag flags[] = {
		{ "follow", 'f', NULL, &follow, "keep printing until the run ends" },
		{ "level", 0, "LEVEL", &level,
		  "only alert, notice or routine accesses, and worse" },
		{ "command", 0, "ID", &command, "only what this command did" },
		{ "format", 0, "FORMAT", &format, "text (the default), or ocsf for a collector" },
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "log [OPTION...] [RUN]",
		.about = "Prints a run's events in order. An access shows the first time that a\n"
			 "command makes it with each program.",
		.flags = flags,
		.max_runs = 1,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = flags_choose("format", format, formats, ARRAY_SIZE(formats), err);
	if (r < 0)
		return r;
	done.ocsf = r;
	r = parse_filter(level, command, &done.filter, err);
	if (r == 0)
		r = store_find(selection_run(&selection), selection.project, &path, err);
	if (r == 0)
		r = record_begin(path, done.filter.least ? RECORD_FINDINGS : RECORD_EVERYTHING,
				 &record, err);
	if (r != 0)
		return r;
	for (bool more = true; more;) {
		more = record_step(record);
		print_news(&done, record);
		if (!more && follow && record->running && fflush(stdout) == 0) {
			usleep(POLL_MICROSECONDS);
			more = true;
		}
	}
	if (done.ocsf)
		print_gaps(&done, record);
	r = output_finish_stdout(0, err);
	words_warn_of_gaps(record);
	if (r == 0 && done.filter.command && !record_command(record, done.filter.command))
		return fail(err, ENOENT,
			    "the run has no command %" PRIu32
			    "; `limen report --by command` lists them",
			    done.filter.command);
	return r;
}
