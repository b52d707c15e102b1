#include "supervisor/record/audit.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "policy/base/clock.h"
#include "policy/base/table.h"
#include "supervisor/record/redact.h"
#include "supervisor/record/writer.h"

#define MOST_ACCESSES 200000
#define MOST_ACCESS_BYTES (36 << 20)
#define BATCH_BYTES (256 << 10)

static const struct timeval flush_delay = { .tv_usec = 100000 };

struct exe {
	UT_hash_handle hh;
	uint32_t number;
	char path[];
};

/* With the target, what makes two accesses the same. */
struct access_key {
	uint32_t exe;
	uint8_t op, verdict, level, traits;
};

struct tally {
	UT_hash_handle hh;
	uint64_t id, count;
	bool changed;
	char key[];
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
	bool noteworthy;

	struct exe *exes;
	VEC(struct exe *) programs;

	struct tally *tallies;
	size_t tally_bytes;
	uint64_t accesses;
	VEC(struct tally *) changed; /* findings whose counts the next batch brings up to date */

	VEC(struct blind_spot) blind_spots;
	uint64_t lost, lost_written;
};

static json_int_t elapsed_ms(const struct audit *audit)
{
	return (json_int_t)((clock_ns(CLOCK_MONOTONIC) - audit->started_ns) / NS_PER_MS);
}

static void write_count(struct audit *audit, struct tally *tally)
{
	writer_printf(audit->writer,
		      "{\"type\":\"count\",\"access\":%" PRIu64 ",\"count\":%" PRIu64 "}\n",
		      tally->id, tally->count);
	tally->changed = false;
}

static void write_counters(struct audit *audit)
{
	VEC_EACH(tally, &audit->changed)
		write_count(audit, *tally);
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

static void on_timer(evutil_socket_t fd, short what, void *audit)
{
	(void)fd;
	(void)what;
	flush(audit);
}

static void flush_soon(struct audit *audit)
{
	if (writer_pending(audit->writer) > BATCH_BYTES)
		flush(audit);
	else if (!evtimer_pending(audit->timer, NULL))
		evtimer_add(audit->timer, &flush_delay);
}

void audit_append(struct audit *audit, json_t *line)
{
	writer_line(audit->writer, line);
	flush_soon(audit);
}

static json_t *header_line(const struct plan *plan, const struct new_record *record,
			   enum sensor sensor)
{
	json_t *policy = plan_to_json(plan), *command = json_from_words(plan->command.items);
	char seconds[sizeof("2026-12-25T15:07:56")];
	struct tm started;

	redact_array(command, &plan->passed);
	redact_array(json_object_get(policy, "command"), &plan->passed);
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

	writer_printf(audit->writer,
		      "{\"type\":\"access\",\"id\":%" PRIu64 ",\"ms\":%lld,\"program\":%u,"
		      "\"op\":\"%s\",\"target\":",
		      id, elapsed_ms(audit), access->program, op_names[access->op]);
	writer_string(audit->writer, access->target);
	if (judgement->reason) {
		writer_printf(audit->writer, ",\"reason\":");
		writer_string(audit->writer, judgement->reason);
	}
	writer_printf(audit->writer, ",\"verdict\":\"%s\",\"level\":\"%s\",\"rule\":%u%s%s%s}\n",
		      verdict_names[judgement->verdict], level_names[judgement->level],
		      judgement->rule, access->traits & TRAIT_CREATED ? ",\"created\":true" : "",
		      access->traits & TRAIT_DIRECTORY ? ",\"directory\":true" : "",
		      access->traits & TRAIT_LINK ? ",\"link\":true" : "");
}

/* Writes every count that is still open, and starts afresh. */
static void retire_tallies(struct audit *audit)
{
	for (struct tally *tally = audit->tallies; tally; tally = tally->hh.next) {
		if (tally->changed)
			write_count(audit, tally);
		if (writer_pending(audit->writer) > BATCH_BYTES)
			writer_flush(audit->writer);
	}
	TABLE_CLEAR(audit->tallies, free);
	audit->changed.count = audit->tally_bytes = 0;
}

static void count_repeat(struct audit *audit, struct tally *tally, enum level level)
{
	tally->count++;
	if (!tally->changed && level >= LEVEL_NOTICE) {
		VEC_PUSH(&audit->changed, tally);
		flush_soon(audit);
	}
	tally->changed = true;
}

void audit_access(struct audit *audit, const struct access *access)
{
	const struct exe *exe = exe_of(audit, access->program);
	enum level level = access->judgement.level;
	struct {
		struct access_key fields;
		char target[PATH_MAX];
	} key;
	size_t length = strnlen(access->target, PATH_MAX), size = sizeof(key.fields) + length;
	struct tally *tally;

	key.fields = (struct access_key){ exe ? exe->number : 0, (uint8_t)access->op,
					  (uint8_t)access->judgement.verdict, (uint8_t)level,
					  (uint8_t)(access->traits & TRAIT_LINK) };
	memcpy(key.target, access->target, length);
	HASH_FIND(hh, audit->tallies, &key, size, tally);
	if (tally)
		return count_repeat(audit, tally, level);

	if (HASH_COUNT(audit->tallies) >= MOST_ACCESSES || audit->tally_bytes > MOST_ACCESS_BYTES)
		retire_tallies(audit);
	tally = xcalloc(1, sizeof(*tally) + size);
	tally->id = ++audit->accesses;
	tally->count = 1;
	memcpy(tally->key, &key, size);
	HASH_ADD(hh, audit->tallies, key, size, tally);
	audit->tally_bytes += sizeof(*tally) + size;
	audit->noteworthy |= level >= LEVEL_NOTICE;
	write_access(audit, access, tally->id);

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
	TABLE_CLEAR(audit->tallies, free);
	TABLE_CLEAR(audit->exes, free);
	free(audit->programs.items);
	free(audit->changed.items);
	free(audit->blind_spots.items);
	event_free(audit->timer);
	writer_free(audit->writer);
	free(audit);
}
