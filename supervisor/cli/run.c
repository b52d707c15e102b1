/* limen [OPTION...] [--] [COMMAND [ARG...]] */
#include "supervisor/run/run.h"

#include "policy/base/path.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/dry_run.h"
#include "supervisor/cli/help.h"
#include "supervisor/cli/options.h"
#include "supervisor/launch/helpers.h"
#include "supervisor/report/closing.h"
#include "supervisor/run/sensor.h"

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
					options->dry_run ? stdout : stderr, err);
}

static int run_and_close(const struct options *options, const struct plan *plan, struct error *err)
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
	r = run_plan(plan, &record, NULL, &outcome, err);
	if (r < 0) {
		unlink(record.path);
		return r;
	}
	return closing_finish(closing, record.fd, options->record ?: record.id, outcome.noteworthy,
			      outcome.status);
}

int command_run(int argc, char **argv, struct error *err)
{
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(plan_free_slot) struct plan *plan = NULL;
	int r = options_parse(argc, argv, &options, err);

	if (r < 0)
		return r;
	if (options->help)
		return help_print(stdout);
	if (options->version)
		return puts("limen " LIMEN_VERSION) < 0;
	r = options_plan(options, &plan, err);
	if (r < 0)
		return r;
	VEC_EACH(warning, &plan->warnings)
		fprintf(stderr, "limen: %s\n", *warning);
	if (options->dry_run || options->explain)
		r = show_plan(options, plan, err);
	return r < 0 || options->dry_run ? r : run_and_close(options, plan, err);
}
