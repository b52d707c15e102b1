/* limen replay */
#include <sys/mman.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/consent.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/repeat/compare.h"
#include "supervisor/repeat/restore.h"
#include "supervisor/report/words.h"
#include "supervisor/run/run.h"

struct replay {
	const char *policy, *allow, *record;
	struct selection selection;
	struct record *before, *after;
	bool trusted; /* the record is one of the store's */
	const struct plan *plan;
};

static void replay_clear(struct replay *replay)
{
	selection_clear(&replay->selection);
	record_free(replay->before);
	record_free(replay->after);
	plan_free(replay->plan);
}

/* No sandbox can write to the store, but one can leave a link into it, so only the name counts. */
static bool is_in_store(const char *path)
{
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *named = dirs_path(DIR_STATE, home ?: "/", STATE_RUNS);
	AUTO_FREE char *store = realpath(named, NULL);
	AUTO_FREE char *folder = path[0] == '/' ? path_parent(path) : xstrdup("");

	return store && (strcmp(folder, named) == 0 || strcmp(folder, store) == 0);
}

static int restore(struct replay *replay, struct error *err)
{
	const char *project = replay->selection.project;
	AUTO_FREE char *path = NULL;
	int r = store_find(selection_run(&replay->selection), project, &path, err);

	r = r ?: record_load(path, RECORD_EVERYTHING, &replay->before, err);
	if (r < 0)
		return r;

	const struct record *before = replay->before;

	words_warn_of_gaps(before);
	replay->trusted = is_in_store(path) && !record_is_altered(before);
	if (!before->ended)
		return fail(err, ENODATA, "the run %s %s, so there is nothing to compare with",
			    before->id, before->running ? "is still going" : "was cut short");
	if (!selection_run(&replay->selection) && !path_within(project, before->project))
		return fail(err, ENOENT,
			    "this project has no run; to repeat the newest here, which ran in %s, "
			    "name it: limen replay %s",
			    before->project, before->id);
	if (replay->trusted && path_within(project, before->project))
		project = before->project;
	return restore_plan(&(struct restore_request){ before, project, replay->policy,
						       replay->record, replay->trusted },
			    &replay->plan, err);
}

/* What leaves the sandbox cannot be thrown away. */
static void list_openings(const struct plan *plan, struct strings *lines)
{
	const struct net_policy *net = &plan->net;

	if (net->mode == NETWORK_ON)
		strings_add(lines, "an open network");
	else if (net->mode == NETWORK_FILTER && net->rules.count)
		strings_add(lines, "connections to the allowed hosts");
	if (net->mode != NETWORK_ON && (net->host_ports.count || net->published.count))
		strings_add(lines, "ports on the host's loopback");
	VEC_EACH(region, &plan->regions) {
		if (region->right != RIGHT_SOCKET && region->right != RIGHT_DEVICE)
			continue;

		AUTO_FREE char *path = text_escape(region->path);

		strings_addf(lines, "the %s %s", right_names[region->right], path);
	}
}

/* A path makes its package visible, and an agent's name loads that agent's module. */
static bool command_brings_grants(const struct plan *plan)
{
	const char *program = plan->command.items[0];

	VEC_EACH(rule, &plan->rules)
		if (rule->directive == D_AGENT && rule->source.kind == SOURCE_MODULE)
			return true;
	return program[0] == '/' || strstr(program, "..");
}

/* What a record from elsewhere gets without any rule of its own. */
static void list_unstated(const struct replay *replay, struct strings *lines)
{
	if (!replay->plan->hermetic && !replay->policy)
		strings_add(lines, "limen's defaults, such as its SSH keys and the agent's state, "
				   "since the run was not hermetic");
	if (command_brings_grants(replay->plan))
		strings_add(lines, "the command's own files, and its module if it is an agent");
}

static int get_consent(const struct replay *replay, struct error *err)
{
	static const char heading[] = "this replay would have:";
	const struct plan *plan = replay->plan;
	AUTO(approval_clear) struct approval approval = { 0 };
	AUTO(strings_clear) struct strings lines = { 0 };
	bool far_reaching = false;
	int r = approval_load(plan->home, plan->configured, &approval, err);

	if (r < 0)
		return r;
	list_openings(plan, &lines);
	if (!replay->trusted)
		list_unstated(replay, &lines);
	VEC_EACH(request, &plan->requests) {
		AUTO_FREE char *line = consent_describe(plan, request);

		if (approval_covers(&approval, request))
			continue;
		strings_add(&lines, line);
		far_reaching |= request->why != NULL;
	}
	r = !lines.count ? 1 : far_reaching ? -ENOTTY : consent_ask(heading, &lines);
	if (r >= 0)
		return r ? 0 : fail(err, EPERM, "not approved, so nothing ran");
	fprintf(stderr, "limen: %s\n", heading);
	VEC_EACH(line, &lines)
		fprintf(stderr, "limen:   %s\n", *line);
	return fail(err, EPERM, "%s; pass --allow to go ahead",
		    far_reaching ? "a yes at the terminal is not enough for this"
				 : "there is no terminal to ask at");
}

/* Kept out of the store, where it would become `last` and be what the next replay repeats. */
static int create_record(const struct replay *replay, struct new_record *record, struct error *err)
{
	if (replay->record)
		return record_create(replay->record, replay->plan->home, record, err);
	*record = (struct new_record){ .fd = memfd_create("record", MFD_CLOEXEC), .id = "replay" };
	if (record->fd < 0)
		return fail_errno(err, errno, "cannot make room for the replay's record");
	clock_gettime(CLOCK_REALTIME, &record->started);
	record->path = xasprintf("/proc/self/fd/%d", record->fd);
	return 0;
}

static int run_again(struct replay *replay, struct error *err)
{
	AUTO(new_record_clear) struct new_record record = { .fd = -1 };
	AUTO_FREE char *command = text_shell_line(replay->plan->command.items);
	const json_t *tapped = compare_stdout_line(replay->before);
	struct replay_setup setup = { json_is_true(json_object_get(tapped, "with_stderr")) };
	struct run_outcome outcome;

	VEC_EACH(warning, &replay->plan->warnings)
		fprintf(stderr, "limen: %s\n", *warning);
	fprintf(stderr, "limen: replaying %s\n", command);
	if (strstr(command, "***"))
		fputs("limen: *** may stand for a variable's value, which records leave out\n",
		      stderr);

	int r = replay->allow ? 0 : get_consent(replay, err);

	r = r ?: create_record(replay, &record, err);
	r = r ?: run_plan(replay->plan, NULL, &record, &setup, NULL, &outcome, err);
	return r ?: record_load(record.path, RECORD_EVERYTHING, &replay->after, err);
}

static int judge_altered(void)
{
	puts("not known: the record is not as limen wrote it, so matching it proves nothing");
	return EXIT_FINDING;
}

static int judge_policy(const struct record *before, const struct record *after)
{
	size_t differences = compare_denials(before, after, stdout);
	AUTO_FREE char *doubt = compare_effort(before, after);

	if (differences + compare_status(before, after, stdout))
		return EXIT_FINDING;
	if (record_is_altered(before))
		return judge_altered();
	if (doubt) {
		printf("the job did too little to prove anything: %s.\nIf it found its work done, "
		       "replay it in a clean checkout.\n",
		       doubt);
		return EXIT_FINDING;
	}
	printf("same: status %d and no new denial under this policy\n", after->status);
	return 0;
}

static int judge_repeat(const struct record *before, const struct record *after)
{
	bool hashed = compare_stdout_line(before);
	size_t differences = hashed ? compare_manifests(before, after, stdout)
				    : compare_denials(before, after, stdout);

	differences += compare_status(before, after, stdout);
	if (!hashed)
		fputs("limen: only the status and the denials are compared; --hermetic records "
		      "what files held\n",
		      stderr);
	else if (!record_is_complete(before) || !record_is_complete(after))
		fputs("limen: an audit is incomplete, so some files were not compared\n", stderr);
	if (differences && (strcmp(before->project, after->project) != 0 ||
			    strcmp(before->home, after->home) != 0)) {
		AUTO_FREE char *project = text_escape(before->project);

		fprintf(stderr,
			"limen: the recorded run was in %s; an output that holds the project's or "
			"the home's path differs for that alone\n",
			project);
	}
	if (!differences && record_is_altered(before))
		return judge_altered();
	if (!differences)
		puts("same");
	return differences ? EXIT_FINDING : 0;
}

int command_replay(char **argv, struct error *err)
{
	AUTO(replay_clear) struct replay replay = { 0 };
	const struct flag flags[] = {
		{ "policy", 0, "FILE", &replay.policy,
		  "try this policy instead of the recorded one" },
		{ "allow", 0, NULL, &replay.allow, "approve the record's grants and network" },
		{ "record", 0, "FILE", &replay.record, "keep the replay's own record there" },
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "replay [RUN] [--policy FILE]",
		.about = "Runs a record's command under its policy again, in this project, and\n"
			 "throws every write away. Prints `same`, or exits 1 with what differs.\n"
			 "The command's own output goes to stderr.",
		.flags = flags,
		.max_runs = 1,
	};
	int r = flags_parse(&usage, argv, &replay.selection, err);

	if (r <= 0)
		return r;
	r = restore(&replay, err) ?: run_again(&replay, err);
	if (r < 0)
		return r;
	return output_finish_stdout(
		(replay.policy ? judge_policy : judge_repeat)(replay.before, replay.after), err);
}
