/* An audit's start and end, when its lines are sent, and what a full record leaves out. */
#include <string.h>
#include <sys/auxv.h>

#include "common/base/clock.h"
#include "supervisor/record/audit_state.h"
#include "supervisor/record/redact.h"

/* The size at which each level stops being recorded. No flood can take the room of a worse level,
 * and what is left after alerts holds the last counts and the end. */
static const uint64_t room_mib[LEVEL_COUNT] = {
	[LEVEL_NONE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_ROUTINE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_NOTICE] = RECORD_LIMIT_MIB - 48,
	[LEVEL_ALERT] = RECORD_LIMIT_MIB - 24,
};

static const struct timeval flush_delay = { .tv_usec = 100000 };

/* A reader holds each name whole, so that is what counts. */
static bool has_room(const struct audit *audit, enum level level)
{
	return writer_size(audit->writer) + audit->batch.spared < room_mib[level] << 20;
}

struct writer *audit_next_line(struct audit *audit)
{
	batch_close(&audit->batch, audit->writer);
	return audit->writer;
}

void audit_write_line(struct audit *audit, json_t *line)
{
	redact_line(line, &audit->secrets);
	writer_line(audit_next_line(audit), line);
}

json_int_t audit_elapsed_ms(const struct audit *audit)
{
	return (json_int_t)((clock_ns(CLOCK_MONOTONIC) - audit->started_ns) / NS_PER_MS);
}

static void write_left_out(struct audit *audit)
{
	const uint64_t *count = audit->left_out;
	uint64_t others = count[LEVEL_NONE] + count[LEVEL_ROUTINE];

	writer_line(audit_next_line(audit),
		    json_pack("{ss sI sI sI sI}", "type", "full", "limit",
			      (json_int_t)RECORD_LIMIT_MIB << 20, "alerts",
			      (json_int_t)count[LEVEL_ALERT], "notices",
			      (json_int_t)count[LEVEL_NOTICE], "others", (json_int_t)others));
}

static void write_counters(struct audit *audit)
{
	audit_write_changed_counts(audit);
	VEC_EACH(spot, &audit->blind_spots) {
		if (spot->count != spot->written)
			audit_write_line(audit,
					 json_pack("{ss ss sI}", "type", "blind", "what",
						   spot->what, "count", (json_int_t)spot->count));
		spot->written = spot->count;
	}
	if (audit->lost != audit->lost_written)
		writer_line(audit_next_line(audit),
			    json_pack("{ss sI}", "type", "lost", "count", (json_int_t)audit->lost));
	if (audit->lost != audit->lost_written && !has_room(audit, LEVEL_NONE))
		write_left_out(audit);
	audit->lost_written = audit->lost;
}

/* In a full record the counts wait for the end, or they alone would make it grow for ever. */
void audit_flush(struct audit *audit)
{
	if (has_room(audit, LEVEL_NONE))
		write_counters(audit);
	writer_send(audit_next_line(audit));
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct audit *audit = context;

	audit_count_waiting(audit);
	audit->flush_is_due = false;
	audit_flush(audit);
}

void audit_flush_soon(struct audit *audit)
{
	if (writer_pending(audit->writer) > BATCH_BYTES)
		audit_flush(audit);
	else if (!audit->flush_is_due)
		audit->flush_is_due = evtimer_add(audit->timer, &flush_delay) == 0;
}

bool audit_admit(struct audit *audit, enum level level)
{
	if (has_room(audit, level))
		return true;
	audit->lost++;
	audit->noteworthy = true;
	if (audit->left_out[level]++ == 0) {
		write_counters(audit);
		writer_send(audit_next_line(audit));
	}
	return false;
}

static void append(struct audit *audit, json_t *line)
{
	audit_write_line(audit, line);
	audit_flush_soon(audit);
}

void audit_append(struct audit *audit, json_t *line)
{
	if (audit_admit(audit, LEVEL_NONE))
		append(audit, line);
	else
		json_decref(line);
}

void audit_event(struct audit *audit, const char *type, program_id program, json_t *fields)
{
	json_t *line = json_pack("{ss sI so*}", "type", type, "ms", audit_elapsed_ms(audit),
				 "program", program ? json_integer(program) : NULL);

	if (audit_command(audit, program))
		json_object_set_new(line, "command", json_integer(audit_command(audit, program)));
	json_object_update_new(line, must_alloc(fields));
	audit_append(audit, line);
}

bool audit_is_full(const struct audit *audit)
{
	return !has_room(audit, LEVEL_NONE);
}

void audit_grant(struct audit *audit, const struct plan *plan, unsigned first, unsigned count,
		 bool once)
{
	json_t *rules = json_array();

	for (unsigned rule = first; rule < first + count; rule++)
		json_array_append_new(rules, json_integer(rule));
	append(audit, json_pack("{ss sI so sb so}", "type", "grant", "ms", audit_elapsed_ms(audit),
				"rules", rules, "once", once, "policy", plan_to_json(plan)));
	audit_flush(audit);
	writer_wait(audit->writer);
}

static json_t *header_line(const struct plan *plan, const struct new_record *record,
			   enum sensor sensor)
{
	json_t *policy = plan_to_json(plan),
	       *command = json_incref(json_object_get(policy, "command"));
	char seconds[sizeof("2026-12-25T15:07:56")];
	struct tm started;

	strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&record->started.tv_sec, &started));
	return json_pack("{si ss ss ss so so so so so so ss so}", "format", 2, "type", "run", "id",
			 record->id, "version", LIMEN_VERSION, "started",
			 json_sprintf("%s.%03ldZ", seconds, record->started.tv_nsec / 1000000),
			 "command", command, "cwd", json_from_bytes(plan->cwd), "project",
			 json_from_bytes(plan->project), "home", json_from_bytes(plan->home),
			 "agent", json_from_bytes(plan->agent), "sensor", sensor_names[sensor],
			 "policy", policy);
}

int audit_start(struct event_base *base, const struct plan *plan, const struct new_record *record,
		enum sensor sensor, struct audit **ret, struct error *err)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));

	audit->plan = plan;
	audit->writer = writer_new(record->fd);
	audit->timer = must_alloc(evtimer_new(base, on_timer, audit));
	audit->started_ns = clock_ns(CLOCK_MONOTONIC);
	memcpy(&audit->seed, (const void *)getauxval(AT_RANDOM), sizeof(audit->seed));

	json_t *header = header_line(plan, record, sensor);

	redact_choose(plan, json_object_get(header, "policy"), &audit->secrets);
	audit_write_line(audit, header);

	int r = writer_flush(audit_next_line(audit));

	if (r < 0) {
		audit_free(audit);
		return fail(err, -r, "cannot write the record %s: %s; make room, or use --record",
			    record->path, strerror(-r));
	}
	*ret = audit;
	return 0;
}

static program_id add_program(struct audit *audit, program_id parent, pid_t pid,
			      const struct exec_image *image)
{
	struct start_lines lines;
	program_id id = starts_add(&audit->starts, audit->plan, parent, pid, image,
				   audit_elapsed_ms(audit), &lines);

	if (lines.command)
		audit_write_line(audit, lines.command);
	append(audit, lines.program);
	return id;
}

program_id audit_program(struct audit *audit, program_id parent, pid_t pid,
			 const struct exec_image *image)
{
	audit_count_waiting(audit);
	if (audit_admit(audit, LEVEL_NONE))
		return add_program(audit, parent, pid, image);
	if (!starts_shared(&audit->starts, image->exe) && has_room(audit, LEVEL_NOTICE))
		starts_share(&audit->starts,
			     add_program(audit, 0, 0, &(struct exec_image){ .exe = image->exe }));
	return starts_shared(&audit->starts, image->exe);
}

bool audit_wants_variables(const struct audit *audit, program_id parent)
{
	return started_may_install(starts_get(&audit->starts, parent));
}

command_id audit_command(const struct audit *audit, program_id program)
{
	return starts_get(&audit->starts, program)->place.command;
}

const char *audit_exe(const struct audit *audit, program_id program)
{
	return started_exe(starts_get(&audit->starts, program));
}

void audit_traffic(struct audit *audit, const struct traffic *traffic)
{
	audit_append(audit,
		     json_pack("{ss sI sI so so sI sI}", "type", "traffic", "ms",
			       audit_elapsed_ms(audit), "program", (json_int_t)traffic->program,
			       "target", json_from_bytes(traffic->target), "address",
			       json_from_bytes(traffic->address), "sent", (json_int_t)traffic->sent,
			       "received", (json_int_t)traffic->received));
}

void audit_blind_spot(struct audit *audit, const char *what)
{
	struct blind_spot *known = NULL;

	VEC_EACH(spot, &audit->blind_spots)
		if (strcmp(spot->what, what) == 0)
			known = spot;
	if (!known)
		known = VEC_PUSH(&audit->blind_spots, { .what = what });
	known->count++;
	audit_flush_soon(audit);
}

void audit_lost(struct audit *audit, uint64_t count)
{
	audit->lost += count;
	audit->noteworthy = true;
	audit_flush_soon(audit);
}

/* Also counts as one lost event, for readers that know no such line. */
void audit_tracer_stopped(struct audit *audit)
{
	append(audit, json_pack("{ss sI}", "type", "untraced", "ms", audit_elapsed_ms(audit)));
	audit_lost(audit, 1);
}

int audit_finish(struct audit *audit, int status)
{
	audit_count_waiting(audit);
	audit_retire_tallies(audit);
	write_counters(audit);
	writer_line(audit_next_line(audit), json_pack("{ss sI si}", "type", "end", "ms",
						      audit_elapsed_ms(audit), "status", status));

	int r = writer_flush(audit_next_line(audit));

	audit->noteworthy |= r < 0;
	return r;
}

bool audit_is_noteworthy(const struct audit *audit)
{
	return audit->noteworthy;
}

void audit_free(struct audit *audit)
{
	if (!audit)
		return;
	tallies_clear(&audit->tallies);
	tallies_clear(&audit->overlaps);
	tallies_clear(&audit->failures);
	lookups_clear(&audit->lookups);
	starts_clear(&audit->starts);
	strings_clear(&audit->secrets);
	free(audit->changed.items);
	free(audit->blind_spots.items);
	event_free(audit->timer);
	writer_free(audit->writer);
	free(audit);
}
