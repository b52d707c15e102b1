/* The supervisor's side of `clock`. The faking itself is in shim/repeat. */
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/protocol/repeat.h"
#include "supervisor/repeat/elf.h"
#include "supervisor/sandbox/feature.h"

#define MOST_NAMES 40

enum sighting {
	SIGHTING_NONE,
	SIGHTING_ACTIVE,
	SIGHTING_REACHED, /* it read CLOCK_FILE, so the library is in it */
};

struct fake_clock {
	int root;
	VEC(uint8_t) programs; /* an enum sighting for each program's id */
	json_t *executed;      /* by path: whether the file's kind keeps the library out */
	char *blind_spot;
};

static bool has_clock(const struct plan *plan)
{
	return plan->clock.set;
}

static int clock_start(void *state, struct run_context *run, struct error *err)
{
	const struct plan *plan = run->plan;
	uint64_t start = clock_ns(CLOCK_REALTIME);
	struct clock_setting setting = { plan->clock.seconds, (int64_t)start, plan->clock.tick };
	int r = sandbox_put_file(run->sandbox, CLOCK_FILE, &setting, sizeof(setting), err);

	if (r < 0)
		return r;
	/* Files are stamped from the coarse clock. What the command writes must not look older. */
	while (clock_ns(CLOCK_REALTIME_COARSE) <= start)
		usleep(500);
	*(struct fake_clock *)state = (struct fake_clock){ run->sandbox->fds[READY_ROOT],
							   .executed = must_alloc(json_object()) };
	VEC_EACH(variable, &run->variables)
		if (text_starts_with(*variable, "SOURCE_DATE_EPOCH="))
			return 0;
	if (plan->clock.seconds >= 0)
		strings_addf(&run->variables, "SOURCE_DATE_EPOCH=%lld",
			     (long long)plan->clock.seconds);
	return 0;
}

/* A static program that names no file is never seen to run, only to be started. */
static void note_executed(struct fake_clock *clock, const char *path)
{
	struct elf_facts facts;

	if (json_object_get(clock->executed, path) || !elf_inspect(clock->root, path, &facts))
		return;
	json_object_set_new_nocheck(
		clock->executed, path,
		json_boolean(facts.narrow || facts.go || !facts.interpreter[0]));
}

static void clock_note(void *state, UNUSED struct run_context *run, const struct access *access)
{
	struct fake_clock *clock = state;

	while (clock->programs.count <= access->program)
		VEC_PUSH(&clock->programs, SIGHTING_NONE);

	uint8_t *sighting = &clock->programs.items[access->program];

	if (*sighting != SIGHTING_REACHED)
		*sighting = strcmp(access->target, CLOCK_FILE) == 0 ? SIGHTING_REACHED
								    : SIGHTING_ACTIVE;
	if (access->op == OP_EXEC && access->judgement.verdict == VERDICT_ALLOWED)
		note_executed(clock, access->target);
}

/* Names the programs that saw the real time. The audit borrows the text until it is finished. */
static void clock_finish(void *state, struct run_context *run, struct error *err)
{
	struct fake_clock *clock = state;
	AUTO_FREE char *names = NULL;
	size_t size, count = 0;
	FILE *out = must_alloc(open_memstream(&names, &size));
	const json_t *missed;
	const char *path;

	for (program_id id = 1; id < clock->programs.count; id++)
		if (clock->programs.items[id] == SIGHTING_ACTIVE && audit_exe(run->audit, id))
			json_object_set_new_nocheck(clock->executed, audit_exe(run->audit, id),
						    json_true());
	json_object_foreach(clock->executed, path, missed)
		if (json_is_true(missed) && count++ < MOST_NAMES)
			fprintf(out, "%s%s", count > 1 ? ", " : "", path);
	if (count > MOST_NAMES)
		fprintf(out, " and %zu more", count - MOST_NAMES);
	fclose(out);
	if (!count)
		return;

	AUTO_FREE char *safe = text_escape(names);

	clock->blind_spot = xasprintf("the clock could not reach %s", safe);
	audit_blind_spot(run->audit, clock->blind_spot);
	error_add(err, 0, "the clock could not reach %s", names);
}

static void clock_close(void *state, UNUSED struct error *err)
{
	struct fake_clock *clock = state;

	json_decref(clock->executed);
	free(clock->programs.items);
	free(clock->blind_spot);
}

const struct feature clock_feature = { sizeof(struct fake_clock), has_clock,
				       .start = clock_start,	  .accessed = clock_note,
				       .finish = clock_finish,	  .close = clock_close };
