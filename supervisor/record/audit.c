#include "supervisor/record/audit.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/base/clock.h"
#include "common/base/table.h"
#include "supervisor/record/lookups.h"
#include "supervisor/record/redact.h"
#include "supervisor/record/tallies.h"
#include "supervisor/record/writer.h"

#define BATCH_BYTES (256 << 10)

/* The size at which each level stops being recorded. No flood can take the room of a worse level,
 * and what is left after alerts holds the last counts and the end. */
static const uint64_t room_mib[LEVEL_COUNT] = {
	[LEVEL_NONE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_ROUTINE] = RECORD_LIMIT_MIB - 64,
	[LEVEL_NOTICE] = RECORD_LIMIT_MIB - 48,
	[LEVEL_ALERT] = RECORD_LIMIT_MIB - 24,
};

static const struct timeval flush_delay = { .tv_usec = 100000 };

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

	struct starts starts;
	struct batch batch;
	struct lookup *lookups;

	struct tallies tallies;
	struct tallies failures; /* of connections, by the same hashes */
	struct tallies overlaps; /* see is_new_to() */
	uint64_t retired;	 /* how many accesses came before those in tallies */
	uint64_t seed;		 /* for their hashes; the sandbox cannot know it */
	VEC(uint64_t) changed;	 /* findings whose counts the next batch brings up to date */

	struct {
		struct access access; /* its target is NULL if there is none */
		uint64_t hash;
		char target[PATH_MAX];
	} waiting; /* see audit_access_soon() */

	VEC(struct blind_spot) blind_spots;
	uint64_t lost, lost_written;
	uint64_t left_out[LEVEL_COUNT];
};

/* A reader holds each name whole, so that is what counts. */
static bool has_room(const struct audit *audit, enum level level)
{
	return writer_size(audit->writer) + audit->batch.spared < room_mib[level] << 20;
}

/* The writer, once no line is open. */
static struct writer *next_line(struct audit *audit)
{
	batch_close(&audit->batch, audit->writer);
	return audit->writer;
}

static void write_line(struct audit *audit, json_t *line)
{
	redact_line(line, &audit->secrets);
	writer_line(next_line(audit), line);
}

static json_int_t elapsed_ms(const struct audit *audit)
{
	return (json_int_t)((clock_ns(CLOCK_MONOTONIC) - audit->started_ns) / NS_PER_MS);
}

static void write_count(struct audit *audit, struct tally *tally)
{
	struct writer *writer = next_line(audit);

	writer_text(writer, "{\"type\":\"count\",\"access\":");
	writer_number(writer, audit->retired + tally->number);
	writer_text(writer, ",\"count\":");
	writer_number(writer, tally->count);
	writer_text(writer, "}\n");
	tally->changed = false;
}

static void write_left_out(struct audit *audit)
{
	const uint64_t *count = audit->left_out;
	uint64_t others = count[LEVEL_NONE] + count[LEVEL_ROUTINE];

	writer_line(next_line(audit),
		    json_pack("{ss sI sI sI sI}", "type", "full", "limit",
			      (json_int_t)RECORD_LIMIT_MIB << 20, "alerts",
			      (json_int_t)count[LEVEL_ALERT], "notices",
			      (json_int_t)count[LEVEL_NOTICE], "others", (json_int_t)others));
}

static void write_changed_counts(struct audit *audit)
{
	VEC_EACH(hash, &audit->changed) {
		struct tally *tally = tallies_get(&audit->tallies, *hash);

		if (tally->changed)
			write_count(audit, tally);
	}
	audit->changed.count = 0;
}

static void write_counters(struct audit *audit)
{
	write_changed_counts(audit);
	VEC_EACH(spot, &audit->blind_spots) {
		if (spot->count != spot->written)
			write_line(audit, json_pack("{ss ss sI}", "type", "blind", "what",
						    spot->what, "count", (json_int_t)spot->count));
		spot->written = spot->count;
	}
	if (audit->lost != audit->lost_written)
		writer_line(next_line(audit),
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
	writer_send(next_line(audit));
}

static void count_waiting(struct audit *audit);

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct audit *audit = context;

	count_waiting(audit);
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
		writer_send(next_line(audit));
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
	append(audit, json_pack("{ss sI so sb so}", "type", "grant", "ms", elapsed_ms(audit),
				"rules", rules, "once", once, "policy", plan_to_json(plan)));
	flush(audit);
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
	write_line(audit, header);

	int r = writer_flush(next_line(audit));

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
				   elapsed_ms(audit), &lines);

	if (lines.command)
		write_line(audit, lines.command);
	append(audit, lines.program);
	return id;
}

program_id audit_program(struct audit *audit, program_id parent, pid_t pid,
			 const struct exec_image *image)
{
	count_waiting(audit);
	if (admit(audit, LEVEL_NONE))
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

static void write_field(struct audit *audit, const char *lead, const char *text)
{
	if (!text)
		return;

	AUTO_FREE char *blanked = redact_name(text, &audit->secrets);

	writer_text(audit->writer, lead);
	writer_string(audit->writer, blanked ?: text);
}

static const char *name_of(const struct audit *audit, const struct access *access)
{
	return access->op == OP_CONNECT
		       ? lookups_find(audit->lookups, access->program, access->target)
		       : NULL;
}

static void write_access(struct audit *audit, const struct access *access, uint64_t id)
{
	const struct judgement *judgement = &access->judgement;
	struct writer *writer = next_line(audit);

	writer_text(writer, "{\"type\":\"access\",\"id\":");
	writer_number(writer, id);
	writer_text(writer, ",\"ms\":");
	writer_number(writer, (uint64_t)elapsed_ms(audit));
	writer_text(writer, ",\"program\":");
	writer_number(writer, access->program);
	writer_text(writer, ",\"op\":\"");
	writer_text(writer, op_names[access->op]);
	write_field(audit, "\",\"target\":", access->target);
	writer_text(writer, ",\"verdict\":\"");
	writer_text(writer, verdict_names[judgement->verdict]);
	writer_text(writer, "\",\"level\":\"");
	writer_text(writer, level_names[judgement->level]);
	writer_text(writer, "\",\"rule\":");
	writer_number(writer, judgement->rule);
	write_field(audit, ",\"reason\":", judgement->reason);
	write_field(audit, ",\"sensitive\":", access->sensitive);
	write_field(audit, ",\"name\":", name_of(audit, access));
	if (access->traits & TRAIT_CREATED)
		writer_text(writer, ",\"created\":true");
	if (access->traits & TRAIT_DIRECTORY)
		writer_text(writer, ",\"directory\":true");
	if (access->traits & TRAIT_LINK)
		writer_text(writer, ",\"link\":true");
	writer_text(writer, "}\n");
}

static bool fits_batch(const struct access *access)
{
	const struct judgement *judgement = &access->judgement;

	return judgement->verdict == VERDICT_ALLOWED && judgement->level == LEVEL_NONE &&
	       !judgement->reason && !access->sensitive && batch_takes(access->op, access->target);
}

static void write_first(struct audit *audit, const struct access *access, struct tally *tally)
{
	uint64_t id = audit->retired + tally->number;

	tally->batched = fits_batch(access);
	if (!tally->batched)
		return write_access(audit, access, id);

	AUTO_FREE char *blanked = redact_name(access->target, &audit->secrets);

	if (blanked && !batch_takes(access->op, blanked)) {
		tally->batched = false;
		return write_access(audit, access, id);
	}
	batch_add(&audit->batch, audit->writer,
		  &(struct batch_item){ id, elapsed_ms(audit), access->program,
					blanked ?: access->target, access->op,
					access->judgement.rule, access->traits });
}

/* A tally holds the latest command that made it, so only one that runs beside a later one needs a
 * second look. */
static bool is_new_to(struct audit *audit, struct tally *tally, command_id command)
{
	if (command == 0 || command == tally->command)
		return false;
	if (command > tally->command) {
		tally->command = command;
		return true;
	}
	if (audit->overlaps.used >= MOST_TALLIES)
		tallies_clear(&audit->overlaps);

	size_t known = audit->overlaps.used;

	tallies_get(&audit->overlaps, table_hash(&command, sizeof(command), tally->hash));
	return audit->overlaps.used > known;
}

static void write_again(struct audit *audit, const struct access *access, const struct tally *tally)
{
	struct batch_item item = { audit->retired + tally->number, elapsed_ms(audit),
				   .program = access->program };

	if (tally->batched)
		batch_add(&audit->batch, audit->writer, &item);
	else
		write_line(audit, json_pack("{ss sI sI sI}", "type", "again", "access",
					    (json_int_t)item.id, "ms", (json_int_t)item.ms,
					    "program", (json_int_t)item.program));
	flush_soon(audit);
}

static void write_failures(struct audit *audit)
{
	for (size_t i = 0; i < audit->failures.capacity; i++) {
		const struct tally *failures = &audit->failures.slots[i];
		const struct tally *all =
			failures->number ? tallies_get(&audit->tallies, failures->hash) : NULL;

		if (all && failures->count >= all->count)
			write_line(audit, json_pack("{ss sI sb}", "type", "outcome", "access",
						    (json_int_t)audit->retired + all->number,
						    "failed", true));
	}
	tallies_clear(&audit->failures);
}

/* Writes every count that is still open, and starts afresh. */
static void retire_tallies(struct audit *audit)
{
	for (size_t i = 0; i < audit->tallies.capacity; i++) {
		struct tally *tally = &audit->tallies.slots[i];

		if (!tally->changed)
			continue;
		if (tally->batched)
			batch_count(&audit->batch, audit->writer, audit->retired + tally->number,
				    tally->count);
		else
			VEC_PUSH(&audit->changed, tally->hash);
		if (writer_pending(audit->writer) > BATCH_BYTES)
			writer_send(next_line(audit));
	}
	write_changed_counts(audit);
	write_failures(audit);
	audit->retired += audit->tallies.used;
	tallies_clear(&audit->tallies);
	tallies_clear(&audit->overlaps);
}

/* Covers all that makes two accesses the same. */
static uint64_t hash_access(const struct audit *audit, const struct access *access)
{
	const uint64_t fields[] = { (uintptr_t)starts_get(&audit->starts, access->program)->exe,
				    access->op | access->judgement.verdict << 8 |
					    access->judgement.level << 16 |
					    (access->traits & TRAIT_LINK) << 24 |
					    (access->sensitive != NULL) << 30 };
	const char *name = name_of(audit, access);
	uint64_t seed = name ? table_hash(name, strlen(name), audit->seed) : audit->seed;

	return table_hash(fields, sizeof(fields),
			  table_hash(access->target, strlen(access->target), seed));
}

static void count_repeat(struct audit *audit, struct tally *tally, enum level level)
{
	bool news = !tally->changed && level >= LEVEL_NOTICE;

	tally->changed = true;
	if (tally->count == MOST_COUNTED) {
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

static void count_access(struct audit *audit, const struct access *access, uint64_t hash)
{
	enum level level = access->judgement.level;
	bool is_counted = audit->tallies.used < MOST_TALLIES && tallies_has(&audit->tallies, hash);

	if (!is_counted && !admit(audit, level))
		return;
	if (audit->observer)
		audit->observer(audit->context, access);
	if (audit->tallies.used >= MOST_TALLIES)
		retire_tallies(audit);

	struct tally *tally = tallies_get(&audit->tallies, hash);

	bool is_news = is_new_to(audit, tally, audit_command(audit, access->program));

	if (++tally->count > 1) {
		if (is_news && admit(audit, level))
			write_again(audit, access, tally);
		return count_repeat(audit, tally, level);
	}
	audit->noteworthy |= level >= LEVEL_NOTICE;
	write_first(audit, access, tally);

	/* An alert must be on disk even if we are killed in the next instant. */
	if (level != LEVEL_ALERT)
		return flush_soon(audit);
	flush(audit);
	writer_wait(audit->writer);
}

static void count_waiting(struct audit *audit)
{
	struct access access = audit->waiting.access;

	if (TAKE(audit->waiting.access.target))
		count_access(audit, &access, audit->waiting.hash);
}

void audit_access(struct audit *audit, const struct access *access)
{
	count_waiting(audit);
	count_access(audit, access, hash_access(audit, access));
}

void audit_access_soon(struct audit *audit, const struct access *access)
{
	uint64_t hash = hash_access(audit, access);

	tallies_prefetch(&audit->tallies, hash);
	count_waiting(audit);
	audit->waiting.access = *access;
	audit->waiting.access.target = audit->waiting.target;
	audit->waiting.hash = hash;
	stpcpy(audit->waiting.target, access->target);
	flush_soon(audit);
}

void audit_lookup(struct audit *audit, program_id program, const char *target, const char *name)
{
	lookups_add(&audit->lookups, program, target, name);
}

void audit_failure(struct audit *audit, program_id program, const char *target)
{
	struct access access = {
		OP_CONNECT, target, { .verdict = VERDICT_ALLOWED }, .program = program
	};

	for (; access.judgement.level < LEVEL_COUNT; access.judgement.level++) {
		uint64_t hash = hash_access(audit, &access);
		struct tally *failures = tallies_has(&audit->tallies, hash)
						 ? tallies_get(&audit->failures, hash)
						 : NULL;

		if (failures && failures->count < MOST_COUNTED)
			failures->count++;
	}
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
	count_waiting(audit);
	retire_tallies(audit);
	write_counters(audit);
	writer_line(next_line(audit), json_pack("{ss sI si}", "type", "end", "ms",
						elapsed_ms(audit), "status", status));

	int r = writer_flush(next_line(audit));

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
