/* limen [OPTION...] [--] [COMMAND [ARG...]] */
#include "supervisor/run/run.h"

#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/announce.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/dry_run.h"
#include "supervisor/cli/options.h"
#include "supervisor/cli/output.h"
#include "supervisor/record/retention.h"
#include "supervisor/report/closing.h"
#include "supervisor/run/sensor.h"
#include "supervisor/sandbox/helpers.h"

/* Fits 80 columns and 24 lines, so it names only the options that most people need. */
static const char usage[] =
	"usage: limen [OPTION...] [--] [COMMAND [ARG...]]\n"
	"Runs a command in a sandbox, and reports what it tried to touch. By default the\n"
	"project is writable, your home is hidden, and the rest is read-only.\n"
	"\n"
	"  --ro, --rw, --hide PATH   grant reading; grant writing; take away\n"
	"  --profile NAME            external (default), local, locked or strict\n"
	"  --net HOST[:PORT]         reach only these hosts; --network off for none\n"
	"  --env NAME[=VALUE]        pass or set a variable\n"
	"  --keys proxy              keep an agent's keys outside; --secret for any other\n"
	"  -p NAME, --policy FILE    load a preset or module; load a file\n"
	"  --cwd overlay, --undo on  hold writes to the project aside; keep a way back\n"
	"  --hermetic                repeatable: strict, offline, writes thrown away\n"
	"  --fail-on LEVEL           exit 123 on an alert, a notice, or any access\n"
	"  --dry-run                 show the plan, and run nothing\n"
	"\n"
	"  limen report | log | runs | diff | verify        read what runs did\n"
	"  limen why | init | allow | tighten | baseline    understand and write policy\n"
	"  limen modules | import-agent                     list agents; copy your set-up\n"
	"  limen changes | apply | discard | undo | replay  review, undo or repeat\n"
	"  limen grant | attach | exec                      widen, watch or enter a run\n"
	"  limen doctor                                     check this machine\n"
	"\n"
	"Each of these has --help. To run a program of the same name, put -- before it.\n"
	"Every option is in 'man limen' and 'man limen-policy'.\n";

static int show_plan(const struct options *options, const struct plan *plan, struct error *err)
{
	AUTO_FREE char *helpers = NULL;
	struct sensor_choice choice;
	int r = helpers_locate(&helpers, err);

	if (r < 0)
		return r;

	AUTO_FREE char *tracer = path_join(helpers, "limen-trace");

	return sensor_choose(plan, tracer, &choice, err)
		       ?: dry_run_print(plan, options->format, sensor_names[choice.sensor],
					!options->unapproved, options->dry_run ? stdout : stderr,
					err);
}

static int run_and_close(const struct options *options, const struct plan *plan,
			 struct head_start *early, struct error *err)
{
	AUTO(closing_free_slot) struct closing *closing = NULL;
	AUTO(new_record_clear) struct new_record record = { .fd = -1 };
	struct run_outcome outcome;
	int r = closing_prepare(options->fail_on, options->baseline, plan->project, options->quiet,
				&closing, err);

	if (r < 0)
		return r;
	r = record_create(options->record, plan->home, &record, err);
	if (r < 0)
		return r;
	record.continues = options->continues;
	r = run_plan(plan, options->policy, &record, NULL, early, &outcome, err);
	if (r < 0) {
		unlink(record.path);
		return r;
	}
	for (char *line, *rest = outcome.advice.text;
	     !options->quiet && (line = strsep(&rest, "\n"));)
		if (line[0])
			fprintf(stderr, "limen: %s\n", line);
	if (!options->record)
		retention_sweep(plan);
	return closing_finish(closing, record.fd, options->record ?: record.id, outcome.noteworthy,
			      outcome.status);
}

int command_run(char **argv, struct error *err)
{
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	AUTO(head_start_clear) struct head_start early = { 0 };
	int r = options_parse(argv, NULL, NULL, &options, err);

	if (r < 0 || options->help)
		return r ?: output_print(usage, err);
	if (options->version)
		return output_print("limen " LIMEN_VERSION "\n", err);
	r = options->dry_run ? 0 : dirs_require_own(err);
	if (r < 0)
		return r;
	r = options_plan(options, &early, &plan, err);
	if (r < 0)
		return r;
	VEC_EACH(warning, &plan->warnings)
		fprintf(stderr, "limen: %s\n", *warning);
	if (!options->dry_run && !options->quiet)
		announce_withheld(plan);
	if (options->dry_run || options->explain)
		r = show_plan(options, plan, err);
	return r < 0 || options->dry_run ? r : run_and_close(options, plan, &early, err);
}
