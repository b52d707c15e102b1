/* limen allow: shows what a project's policy files ask for, and approves it. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/module.h"
#include "policy/language/project.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/consent.h"
#include "supervisor/cli/options.h"
#include "supervisor/cli/output.h"

static const char usage[] =
	"usage: limen allow [--list | --revoke] [OPTION...]\n\n"
	"Shows what .limen/config, its presets and .safehouse ask for, and approves it.\n"
	"A grant that is added later, or that then leads somewhere else, is asked about again.\n"
	"With the options of a run, such as -p NAME, approves what that run needs.\n\n"
	"  --list     show what is approved and what is waiting; approve nothing\n"
	"  --revoke   forget this project's approvals\n";

struct review {
	struct approval approval;
	struct approval seen; /* the requests that lines already holds */
	struct strings lines;
	bool listing;
};

static void review_clear(struct review *review)
{
	approval_clear(&review->approval);
	approval_clear(&review->seen);
	strings_clear(&review->lines);
}

static int review_plan(struct review *review, struct options *options, struct error *err)
{
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	int r = options_preview(options, &plan, err);

	if (r < 0)
		return r;
	VEC_EACH(request, &plan->requests) {
		bool approved = approval_covers(&review->approval, request);

		if (approval_covers(&review->seen, request) || (review->listing && approved))
			continue;

		AUTO_FREE char *line = consent_describe(plan, request);

		strings_add(&review->lines, line);
		approval_add(&review->seen, request);
		if (!review->listing)
			approval_add(&review->approval, request);
	}
	return 0;
}

/* Presets may contradict each other, so each is planned on its own. */
static int review_project(struct review *review, struct options *options, const char *project,
			  struct error *err)
{
	AUTO_FREE char *folder = path_join(project, PROJECT_FOLDER "/presets");
	AUTO(strings_clear) struct strings presets = { 0 };

	options->request.safehouse = SAFEHOUSE_READ;

	int r = review_plan(review, options, err);

	if (r == 0 && !options->request.presets.count && options->request.config == CONFIG_ALL)
		modules_list_folder(folder, &presets);
	VEC_EACH(name, &presets) {
		strings_add(&options->request.presets, *name);
		r = review_plan(review, options, err) ?: r;
		strings_clear(&options->request.presets);
	}
	return r;
}

static void print_list(const char *heading, const char *project, const struct strings *lines)
{
	printf("%s %s:\n", heading, project);
	VEC_EACH(line, lines) {
		AUTO_FREE char *safe = text_escape(*line);

		printf("  %s\n", safe);
	}
}

static void print_state(const struct review *review, const char *project)
{
	AUTO(strings_clear) struct strings approved = { 0 };

	approval_list(&review->approval, &approved);
	if (approved.count)
		print_list("Approved for", project, &approved);
	else
		printf("Nothing is approved for %s.\n", project);
	if (review->lines.count)
		print_list("Waiting for approval in", project, &review->lines);
}

static int allow(struct options *options, const struct policy *places, const char *shown,
		 bool listing, bool afresh, struct error *err)
{
	AUTO(review_clear) struct review review = { .listing = listing };
	int r = approval_load(places->home, places->project, &review.approval, err)
			?: approval_load(places->home, places->project, &review.seen, err);

	if (r < 0)
		return r;
	approval_forget(&review.seen);
	/* What the files no longer ask for must not stay approved for whoever adds it back. */
	if (afresh)
		approval_forget(&review.approval);
	r = review_project(&review, options, places->project, err);
	if (listing)
		print_state(&review, shown);
	if (r < 0 || listing)
		return r;
	if (review.lines.count) {
		r = approval_save(&review.approval, err);
		if (r == 0)
			print_list("Approved for", shown, &review.lines);
		return r;
	}
	printf("Nothing in %s needs approval.\n", shown);
	return afresh ? approval_revoke(places->home, places->project, err) : 0;
}

static int revoke_all(const struct policy *places, const char *shown, struct error *err)
{
	int r = approval_revoke(places->home, places->project, err);

	if (r >= 0)
		printf(r ? "Revoked the approvals for %s.\n" : "Nothing is approved for %s.\n",
		       shown);
	return r;
}

int command_allow(char **argv, struct error *err)
{
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(policy_free_slot) struct policy *places = xcalloc(1, sizeof(*places));
	const char *list = NULL, *revoking = NULL;
	const struct flag own[] = { { "list", .value = &list },
				    { "revoke", .value = &revoking },
				    { 0 } };
	int r = options_parse(argv, own, NULL, &options, err);

	if (r < 0 || options->help)
		return r ?: output_print(usage, err);

	bool listing = list || options->dry_run;

	if (options->command[0] || (listing && revoking))
		return fail(err, EINVAL, "usage: limen allow [--list | --revoke] [OPTION...]");
	if (access(INSIDE_PLAN, F_OK) == 0)
		return fail(err, EPERM, "approvals are the user's to give, outside the sandbox");
	r = project_locate(places, options->request.workdir, err);
	if (r < 0)
		return r;

	AUTO_FREE char *shown = text_escape(places->project);

	r = revoking ? revoke_all(places, shown, err)
		     : allow(options, places, shown, listing, !argv[1], err);
	return r < 0 ? r : output_finish_stdout(0, err);
}
