#include "supervisor/record/audit.h"

#include <string.h>
#include <sys/auxv.h>

#include "policy/base/clock.h"
#include "policy/base/table.h"
#include "supervisor/record/redact.h"
#include "supervisor/record/tallies.h"
#include "supervisor/record/writer.h"

#define BATCH_BYTES (256 << 10)

static const struct timeval flush_delay = { .tv_usec = 100000 };

struct exe {
	UT_hash_handle hh;
	uint32_t number;
	char path[];
};

struct blind_spot {
	const char *what;
	uint64_t count, written;
};

struct audit {
	const struct plan *plan;
	struct writer *writer;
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
};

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

static void write_counters(struct audit *audit)
{
	VEC_EACH(hash, &audit->changed)
		write_count(audit, tallies_get(&audit->tallies, *hash));
	audit->changed.count = 0;
	VEC_EACH(spot, &audit->blind_spots) {
		if (spot->count != spot->written)
			writer_line(audit->writer,
				    json_pack("{ss ss sI}", "type", "blind", "what", spot->what,
					      "count", (json_int_t)spot->count));
		spot->written = spot->count;
	}
	if (audit->lost != audit->lost_written)
		writer_line(audit->writer,
			    json_pack("{ss sI}", "type", "lost", "count", (json_int_t)audit->lost));
	audit->lost_written = audit->lost;
}

static int flush(struct audit *audit)
{
	write_counters(audit);
	return writer_flush(audit->writer);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
	struct audit *audit = context;

	(void)fd;
	(void)what;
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

void audit_append(struct audit *audit, json_t *line)
{
	writer_line(audit->writer, line);
	flush_soon(audit);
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
	writer_line(audit->writer, header_line(plan, record, sensor));

	int r = flush(audit);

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

program_id audit_program(struct audit *audit, program_id parent, pid_t pid, const char *exe,
			 const char *arguments, size_t size)
{
	program_id id = (program_id)audit->programs.count;

	VEC_PUSH(&audit->programs, intern_exe(audit, exe));
	audit_append(audit, json_pack("{ss sI sI si sI so so}", "type", "program", "id",
				      (json_int_t)id, "parent", (json_int_t)parent, "pid", pid,
				      "ms", elapsed_ms(audit), "exe", json_from_bytes(exe), "argv",
				      redact_words(arguments, size, &audit->plan->passed)));
	return id;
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

	writer_text(writer, "{\"type\":\"access\",\"id\":");
	writer_number(writer, id);
	writer_text(writer, ",\"ms\":");
	writer_number(writer, (uint64_t)elapsed_ms(audit));
	writer_text(writer, ",\"program\":");
	writer_number(writer, access->program);
	writer_text(writer, ",\"op\":\"");
	writer_text(writer, op_names[access->op]);
	writer_text(writer, "\",\"target\":");
	writer_string(writer, access->target);
	writer_text(writer, ",\"verdict\":\"");
	writer_text(writer, verdict_names[judgement->verdict]);
	writer_text(writer, "\",\"level\":\"");
	writer_text(writer, level_names[judgement->level]);
	writer_text(writer, "\",\"rule\":");
	writer_number(writer, judgement->rule);
	if (judgement->reason) {
		writer_text(writer, ",\"reason\":");
		writer_string(writer, judgement->reason);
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
			writer_flush(audit->writer);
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

	if (audit->observer)
		audit->observer(audit->context, access);
	if (audit->tallies.used >= MOST_TALLIES)
		retire_tallies(audit);

	struct tally *tally = tallies_get(&audit->tallies, hash_access(audit, access));

	if (++tally->count > 1)
		return count_repeat(audit, tally, level);
	audit->noteworthy |= level >= LEVEL_NOTICE;
	write_access(audit, access, audit->retired + tally->number);

	/* An alert must be on disk even if we are killed in the next instant. */
	if (level == LEVEL_ALERT)
		flush(audit);
	else
		flush_soon(audit);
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
	audit_append(audit, json_pack("{ss sI}", "type", "untraced", "ms", elapsed_ms(audit)));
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
	free(audit->programs.items);
	free(audit->changed.items);
	free(audit->blind_spots.items);
	event_free(audit->timer);
	writer_free(audit->writer);
	free(audit);
}
