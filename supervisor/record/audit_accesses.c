/* An audit's accesses: each is written once, then counted, and told again for a new command. */
#include <string.h>

#include "common/base/table.h"
#include "supervisor/record/audit_state.h"
#include "supervisor/record/redact.h"

static void write_count(struct audit *audit, struct tally *tally)
{
	struct writer *writer = audit_next_line(audit);

	writer_text(writer, "{\"type\":\"count\",\"access\":");
	writer_number(writer, audit->retired + tally->number);
	writer_text(writer, ",\"count\":");
	writer_number(writer, tally->count);
	writer_text(writer, "}\n");
	tally->changed = false;
}

void audit_write_changed_counts(struct audit *audit)
{
	VEC_EACH(hash, &audit->changed) {
		struct tally *tally = tallies_get(&audit->tallies, *hash);

		if (tally->changed)
			write_count(audit, tally);
	}
	audit->changed.count = 0;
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
	struct writer *writer = audit_next_line(audit);

	writer_text(writer, "{\"type\":\"access\",\"id\":");
	writer_number(writer, id);
	writer_text(writer, ",\"ms\":");
	writer_number(writer, (uint64_t)audit_elapsed_ms(audit));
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
	if (access->traits & TRAIT_ALIASED)
		writer_text(writer, ",\"aliased\":true");
	writer_text(writer, "}\n");
}

static bool fits_batch(const struct access *access)
{
	const struct judgement *judgement = &access->judgement;

	return judgement->verdict == VERDICT_ALLOWED && judgement->level == LEVEL_NONE &&
	       !judgement->reason && !access->sensitive && !(access->traits & TRAIT_ALIASED) &&
	       batch_takes(access->op, access->target);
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
		  &(struct batch_item){ id, audit_elapsed_ms(audit), access->program,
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
	struct batch_item item = { audit->retired + tally->number, audit_elapsed_ms(audit),
				   .program = access->program };

	if (tally->batched)
		batch_add(&audit->batch, audit->writer, &item);
	else
		audit_write_line(audit, json_pack("{ss sI sI sI}", "type", "again", "access",
						  (json_int_t)item.id, "ms", (json_int_t)item.ms,
						  "program", (json_int_t)item.program));
	audit_flush_soon(audit);
}

static void write_failures(struct audit *audit)
{
	for (size_t i = 0; i < audit->failures.capacity; i++) {
		const struct tally *failures = &audit->failures.slots[i];
		const struct tally *all =
			failures->number ? tallies_get(&audit->tallies, failures->hash) : NULL;

		if (all && failures->count >= all->count)
			audit_write_line(audit, json_pack("{ss sI sb}", "type", "outcome", "access",
							  (json_int_t)audit->retired + all->number,
							  "failed", true));
	}
	tallies_clear(&audit->failures);
}

void audit_retire_tallies(struct audit *audit)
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
			writer_send(audit_next_line(audit));
	}
	audit_write_changed_counts(audit);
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
					    (access->traits & (TRAIT_LINK | TRAIT_ALIASED)) << 24 |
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
		audit_retire_tallies(audit);
	} else if (news) {
		VEC_PUSH(&audit->changed, tally->hash);
		audit_flush_soon(audit);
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

	if (!is_counted && !audit_admit(audit, level))
		return;
	if (audit->observer)
		audit->observer(audit->context, access);
	if (audit->tallies.used >= MOST_TALLIES)
		audit_retire_tallies(audit);

	struct tally *tally = tallies_get(&audit->tallies, hash);

	bool is_news = is_new_to(audit, tally, audit_command(audit, access->program));

	if (++tally->count > 1) {
		if (is_news && audit_admit(audit, level))
			write_again(audit, access, tally);
		return count_repeat(audit, tally, level);
	}
	audit->noteworthy |= level >= LEVEL_NOTICE;
	write_first(audit, access, tally);

	/* An alert must be on disk even if we are killed in the next instant. */
	if (level != LEVEL_ALERT)
		return audit_flush_soon(audit);
	audit_flush(audit);
	writer_wait(audit->writer);
}

void audit_count_waiting(struct audit *audit)
{
	struct access access = audit->waiting.access;

	if (TAKE(audit->waiting.access.target))
		count_access(audit, &access, audit->waiting.hash);
}

void audit_access(struct audit *audit, const struct access *access)
{
	audit_count_waiting(audit);
	count_access(audit, access, hash_access(audit, access));
}

void audit_access_soon(struct audit *audit, const struct access *access)
{
	uint64_t hash = hash_access(audit, access);

	tallies_prefetch(&audit->tallies, hash);
	audit_count_waiting(audit);
	audit->waiting.access = *access;
	audit->waiting.access.target = audit->waiting.target;
	audit->waiting.hash = hash;
	stpcpy(audit->waiting.target, access->target);
	audit_flush_soon(audit);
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
