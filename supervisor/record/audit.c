#include "supervisor/record/audit.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/base/clock.h"
#include "common/base/table.h"
#include "supervisor/record/redact.h"
#include "supervisor/record/tallies.h"
#include "supervisor/record/writer.h"

#define BATCH_BYTES (256 << 10)
#define RECORD_LIMIT_MIB 512

/* The size at which each level stops being recorded. No flood can take the room of a worse level,
 * and what is left after alerts holds the last counts and the end. */
static const uint64_t room_mib[LEVEL_COUNT] = {
	[LEVEL_NONE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_ROUTINE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_NOTICE] = RECORD_LIMIT_MIB - 48,
	[LEVEL_ALERT] = RECORD_LIMIT_MIB - 24,
};

static const struct timeval flush_delay = { .tv_usec = 100000 };

struct exe {
	UT_hash_handle hh;
	uint32_t number;
	program_id shared; /* by all that run it once the record is full */
	char path[];
};

struct blind_spot {
	const char *what;
	uint64_t count, written;
};

struct audit {
	const struct plan *plan;
	struct writer *writer;
	struct strings secrets; /* the values to keep out of names */
	struct event *timer;
	uint64_t started_ns;
	bool flush_is_due, noteworthy;
	void (*observer)(void *context, const struct access *access);
	void *context;

	struct exe *exes;
	VEC(struct exe *) programs;

	struct tallies tallies;
	uint64_t retired;      /* how many accesses came before those in tallies */
	uint64_t seed;	       /* for their hashes; the sandbox cannot know it */
	VEC(uint64_t) changed; /* findings whose counts the next batch brings up to date */

	VEC(struct blind_spot) blind_spots;
	uint64_t lost, lost_written;
	uint64_t left_out[LEVEL_COUNT];
};

static bool has_room(const struct audit *audit, enum level level)
{
	return writer_size(audit->writer) < room_mib[level] << 20;
}

static void write_line(struct audit *audit, json_t *line)
{
	redact_line(line, &audit->secrets);
	writer_line(audit->writer, line);
}

static json_int_t elapsed_ms(const struct audit *audit)
{
	return (json_int_t)((clock_ns(CLOCK_MONOTONIC) - audit->started_ns) / NS_PER_MS);
}

static void write_count(struct audit *audit, struct tally *tally)
{
	writer_text(audit->writer, "{\"type\":\"count\",\"access\":");
	writer_number(audit->writer, audit->retired + tally->number);
	writer_text(audit->writer, ",\"count\":");
	writer_number(audit->writer, tally->count);
	writer_text(audit->writer, "}\n");
	tally->changed = false;
}

static void write_left_out(struct audit *audit)
{
	const uint64_t *count = audit->left_out;
	uint64_t others = count[LEVEL_NONE] + count[LEVEL_ROUTINE];

	writer_line(audit->writer,
		    json_pack("{ss sI sI sI sI}", "type", "full", "limit",
			      (json_int_t)RECORD_LIMIT_MIB << 20, "alerts",
			      (json_int_t)count[LEVEL_ALERT], "notices",
			      (json_int_t)count[LEVEL_NOTICE], "others", (json_int_t)others));
}

static void write_counters(struct audit *audit)
{
	VEC_EACH(hash, &audit->changed)
		write_count(audit, tallies_get(&audit->tallies, *hash));
	audit->changed.count = 0;
	VEC_EACH(spot, &audit->blind_spots) {
		if (spot->count != spot->written)
			write_line(audit, json_pack("{ss ss sI}", "type", "blind", "what",
						    spot->what, "count", (json_int_t)spot->count));
		spot->written = spot->count;
	}
	if (audit->lost != audit->lost_written)
		writer_line(audit->writer,
			    json_pack("{ss sI}", "type", "lost", "count", (json_int_t)audit->lost));
	if (audit->lost != audit->lost_written && !has_room(audit, LEVEL_NONE))
		write_left_out(audit);
	audit->lost_written = audit->lost;
}

/* In a full record the counts wait for the end, or they alone would make it grow for ever. */
static void flush(struct audit *audit)
{
	if (has_room(audit, LEVEL_NONE))
		write_counters(audit);
	writer_send(audit->writer);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct audit *audit = context;

	audit->flush_is_due = false;
	flush(audit);
}

static void flush_soon(struct audit *audit)
{
	if (writer_pending(audit->writer) > BATCH_BYTES)
		flush(audit);
	else if (!audit->flush_is_due)
		audit->flush_is_due = evtimer_add(audit->timer, &flush_delay) == 0;
}

/* Whether an event of this level gets a line. If not it is counted, and the first is told at once.
 */
static bool admit(struct audit *audit, enum level level)
{
	if (has_room(audit, level))
		return true;
	audit->lost++;
	audit->noteworthy = true;
	if (audit->left_out[level]++ == 0) {
		write_counters(audit);
		writer_send(audit->writer);
	}
	return false;
}

static void append(struct audit *audit, json_t *line)
{
	write_line(audit, line);
	flush_soon(audit);
}

void audit_append(struct audit *audit, json_t *line)
{
	if (admit(audit, LEVEL_NONE))
		append(audit, line);
	else
		json_decref(line);
}

void audit_event(struct audit *audit, const char *type, program_id program, json_t *fields)
{
	json_t *line = json_pack("{ss sI so*}", "type", type, "ms", elapsed_ms(audit), "program",
				 program ? json_integer(program) : NULL);

	json_object_update_new(line, must_alloc(fields));
	audit_append(audit, line);
}

static json_t *header_line(const struct plan *plan, const struct new_record *record,
			   enum sensor sensor)
{
	json_t *policy = plan_to_json(plan),
	       *command = json_incref(json_object_get(policy, "command"));
	char seconds[sizeof("2026-12-25T15:07:56")];
	struct tm started;

	strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&record->started.tv_sec, &started));
	return json_pack("{si ss ss ss so so so so so so ss so}", "format", 1, "type", "run", "id",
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
	VEC_PUSH(&audit->programs, NULL);

	json_t *header = header_line(plan, record, sensor);

	redact_choose(plan, json_object_get(header, "policy"), &audit->secrets);
	write_line(audit, header);

	int r = writer_flush(audit->writer);

	if (r < 0) {
		audit_free(audit);
		return fail(err, -r, "cannot write the record %s: %s; make room, or use --record",
			    record->path, strerror(-r));
	}
	*ret = audit;
	return 0;
}

static struct exe *intern_exe(struct audit *audit, const char *path)
{
	size_t length = strlen(path);
	struct exe *exe;

	HASH_FIND(hh, audit->exes, path, length, exe);
	if (!exe) {
		exe = xcalloc(1, sizeof(*exe) + length + 1);
		exe->number = HASH_COUNT(audit->exes) + 1;
		memcpy(exe->path, path, length + 1);
		HASH_ADD(hh, audit->exes, path, length, exe);
	}
	return exe;
}

static program_id add_program(struct audit *audit, program_id parent, pid_t pid, const char *exe,
			      const char *arguments, size_t size)
{
	program_id id = (program_id)audit->programs.count;

	VEC_PUSH(&audit->programs, intern_exe(audit, exe));
	append(audit, json_pack("{ss sI sI si sI so so}", "type", "program", "id", (json_int_t)id,
				"parent", (json_int_t)parent, "pid", pid, "ms", elapsed_ms(audit),
				"exe", json_from_bytes(exe), "argv",
				redact_words(arguments, size, &audit->plan->passed)));
	return id;
}

program_id audit_program(struct audit *audit, program_id parent, pid_t pid, const char *exe,
			 const char *arguments, size_t size)
{
	struct exe *known;

	if (admit(audit, LEVEL_NONE))
		return add_program(audit, parent, pid, exe, arguments, size);
	HASH_FIND(hh, audit->exes, exe, strlen(exe), known);
	if ((!known || !known->shared) && has_room(audit, LEVEL_NOTICE)) {
		known = intern_exe(audit, exe);
		known->shared = add_program(audit, 0, 0, exe, "", 0);
	}
	return known ? known->shared : 0;
}

static const struct exe *exe_of(const struct audit *audit, program_id program)
{
	return program < audit->programs.count ? audit->programs.items[program] : NULL;
}

const char *audit_exe(const struct audit *audit, program_id program)
{
	const struct exe *exe = exe_of(audit, program);

	return exe ? exe->path : NULL;
}

static void write_access(struct audit *audit, const struct access *access, uint64_t id)
{
	const struct judgement *judgement = &access->judgement;
	struct writer *writer = audit->writer;
	AUTO_FREE char *target = redact_name(access->target, &audit->secrets);
	AUTO_FREE char *reason = redact_name(judgement->reason ?: "", &audit->secrets);

	writer_text(writer, "{\"type\":\"access\",\"id\":");
	writer_number(writer, id);
	writer_text(writer, ",\"ms\":");
	writer_number(writer, (uint64_t)elapsed_ms(audit));
	writer_text(writer, ",\"program\":");
	writer_number(writer, access->program);
	writer_text(writer, ",\"op\":\"");
	writer_text(writer, op_names[access->op]);
	writer_text(writer, "\",\"target\":");
	writer_string(writer, target ?: access->target);
	writer_text(writer, ",\"verdict\":\"");
	writer_text(writer, verdict_names[judgement->verdict]);
	writer_text(writer, "\",\"level\":\"");
	writer_text(writer, level_names[judgement->level]);
	writer_text(writer, "\",\"rule\":");
	writer_number(writer, judgement->rule);
	if (judgement->reason) {
		writer_text(writer, ",\"reason\":");
		writer_string(writer, reason ?: judgement->reason);
	}
	if (access->traits & TRAIT_CREATED)
		writer_text(writer, ",\"created\":true");
	if (access->traits & TRAIT_DIRECTORY)
		writer_text(writer, ",\"directory\":true");
	if (access->traits & TRAIT_LINK)
		writer_text(writer, ",\"link\":true");
	writer_text(writer, "}\n");
}

/* Writes every count that is still open, and starts afresh. */
static void retire_tallies(struct audit *audit)
{
	for (size_t i = 0; i < audit->tallies.capacity; i++) {
		if (!audit->tallies.slots[i].changed)
			continue;
		write_count(audit, &audit->tallies.slots[i]);
		if (writer_pending(audit->writer) > BATCH_BYTES)
			writer_send(audit->writer);
	}
	audit->retired += audit->tallies.used;
	audit->changed.count = 0;
	tallies_clear(&audit->tallies);
}

/* Covers all that makes two accesses the same. */
static uint64_t hash_access(const struct audit *audit, const struct access *access)
{
	const struct exe *exe = exe_of(audit, access->program);
	const uint32_t fields[] = { exe ? exe->number : 0, access->op, access->judgement.verdict,
				    access->judgement.level, access->traits & TRAIT_LINK };

	return table_hash(fields, sizeof(fields),
			  table_hash(access->target, strlen(access->target), audit->seed));
}

static void count_repeat(struct audit *audit, struct tally *tally, enum level level)
{
	bool news = !tally->changed && level >= LEVEL_NOTICE;

	tally->changed = true;
	if (tally->count == UINT32_MAX) {
		retire_tallies(audit);
	} else if (news) {
		VEC_PUSH(&audit->changed, tally->hash);
		flush_soon(audit);
	}
}

void audit_observe(struct audit *audit, void (*observer)(void *, const struct access *),
		   void *context)
{
	audit->observer = observer;
	audit->context = context;
}

void audit_access(struct audit *audit, const struct access *access)
{
	enum level level = access->judgement.level;
	uint64_t hash = hash_access(audit, access);
	bool is_counted = audit->tallies.used < MOST_TALLIES && tallies_has(&audit->tallies, hash);

	if (!is_counted && !admit(audit, level))
		return;
	if (audit->observer)
		audit->observer(audit->context, access);
	if (audit->tallies.used >= MOST_TALLIES)
		retire_tallies(audit);

	struct tally *tally = tallies_get(&audit->tallies, hash);

	if (++tally->count > 1)
		return count_repeat(audit, tally, level);
	audit->noteworthy |= level >= LEVEL_NOTICE;
	write_access(audit, access, audit->retired + tally->number);

	/* An alert must be on disk even if we are killed in the next instant. */
	if (level != LEVEL_ALERT)
		return flush_soon(audit);
	flush(audit);
	writer_wait(audit->writer);
}

void audit_traffic(struct audit *audit, const struct traffic *traffic)
{
	audit_append(audit,
		     json_pack("{ss sI sI so so sI sI}", "type", "traffic", "ms", elapsed_ms(audit),
			       "program", (json_int_t)traffic->program, "target",
			       json_from_bytes(traffic->target), "address",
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
	flush_soon(audit);
}

void audit_lost(struct audit *audit, uint64_t count)
{
	audit->lost += count;
	audit->noteworthy = true;
	flush_soon(audit);
}

/* Also counts as one lost event, for readers that know no such line. */
void audit_tracer_stopped(struct audit *audit)
{
	append(audit, json_pack("{ss sI}", "type", "untraced", "ms", elapsed_ms(audit)));
	audit_lost(audit, 1);
}

int audit_finish(struct audit *audit, int status)
{
	retire_tallies(audit);
	write_counters(audit);
	writer_line(audit->writer, json_pack("{ss sI si}", "type", "end", "ms", elapsed_ms(audit),
					     "status", status));

	int r = writer_flush(audit->writer);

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
	TABLE_CLEAR(audit->exes, free);
	strings_clear(&audit->secrets);
	free(audit->programs.items);
	free(audit->changed.items);
	free(audit->blind_spots.items);
	event_free(audit->timer);
	writer_free(audit->writer);
	free(audit);
}
