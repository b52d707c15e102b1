#include "supervisor/repeat/clock.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/protocol/repeat.h"
#include "supervisor/repeat/elf.h"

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

int fake_clock_start(const struct plan *plan, const struct sandbox *sandbox,
		     struct fake_clock **ret, struct error *err)
{
	uint64_t start = clock_ns(CLOCK_REALTIME);
	struct clock_setting setting = { plan->clock.seconds, (int64_t)start, plan->clock.tick };
	int r = sandbox_put_file(sandbox, CLOCK_FILE, &setting, sizeof(setting), err);

	if (r < 0)
		return r;
	/* Files are stamped from the coarse clock. What the command writes must not look older. */
	while (clock_ns(CLOCK_REALTIME_COARSE) <= start)
		usleep(500);
	*ret = xcalloc(1, sizeof(**ret));
	(*ret)->root = sandbox->fds[READY_ROOT];
	(*ret)->executed = must_alloc(json_object());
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

void fake_clock_note(struct fake_clock *clock, const struct access *access)
{
	while (clock->programs.count <= access->program)
		VEC_PUSH(&clock->programs, SIGHTING_NONE);

	uint8_t *sighting = &clock->programs.items[access->program];

	if (*sighting != SIGHTING_REACHED)
		*sighting = strcmp(access->target, CLOCK_FILE) == 0 ? SIGHTING_REACHED
								    : SIGHTING_ACTIVE;
	if (access->op == OP_EXEC && access->judgement.verdict == VERDICT_ALLOWED)
		note_executed(clock, access->target);
}

void fake_clock_finish(struct fake_clock *clock, struct audit *audit, struct error *err)
{
	AUTO_FREE char *names = NULL;
	size_t size, count = 0;
	FILE *out = must_alloc(open_memstream(&names, &size));
	const json_t *missed;
	const char *path;

	for (program_id id = 1; id < clock->programs.count; id++)
		if (clock->programs.items[id] == SIGHTING_ACTIVE && audit_exe(audit, id))
			json_object_set_new_nocheck(clock->executed, audit_exe(audit, id),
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
	audit_blind_spot(audit, clock->blind_spot);
	error_add(err, 0, "the clock could not reach %s", names);
}

void fake_clock_free(struct fake_clock *clock)
{
	if (!clock)
		return;
	json_decref(clock->executed);
	free(clock->programs.items);
	free(clock->blind_spot);
	free(clock);
}
