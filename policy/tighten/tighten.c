/* Sorts the runs' accesses by what they will need, runs the steps and prints the policy. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/host/resolve.h"
#include "policy/language/parse.h"
#include "policy/tighten/draft.h"

static void find_minimal(struct draft *draft)
{
	SHIPPED_EACH(row, 2, "", "minimal") {
		AUTO_RESOLUTION struct resolution target = resolve_path(row[1], NULL);

		strings_add(&draft->minimal, row[1]);
		strings_add(&draft->minimal, target.path);
		VEC_EACH(link, &target.links)
			strings_add(&draft->minimal, link->path);
	}
	path_set_sort(&draft->minimal);
}

struct draft *tighten_begin(const char *home, const char *project)
{
	struct draft *draft = xcalloc(1, sizeof(*draft));

	draft->home = xstrdup(home);
	draft->project = xstrdup(project);
	draft->cwd_mode = CWD_NONE;
	find_minimal(draft);
	return draft;
}

void tighten_free(struct draft *draft)
{
	if (!draft)
		return;

	struct strings *lists[] = { &draft->touched,
				    &draft->created,
				    &draft->links,
				    &draft->endpoints,
				    &draft->names,
				    &draft->ports,
				    &draft->minimal,
				    &draft->writable,
				    &draft->readable,
				    &draft->modules,
				    &draft->notes,
				    &draft->undecided,
				    &draft->proposed_writable,
				    &draft->proposed_readable };

	ARRAY_EACH(list, lists)
		strings_clear(*list);
	ARRAY_EACH(lines, draft->lines)
		strings_clear(lines);
	VEC_EACH(run, &draft->past_runs)
		past_run_free(*run);
	VEC_EACH(pending, &draft->files)
		free((char *)pending->use.target);
	VEC_EACH(pending, &draft->refused)
		free((char *)pending->use.target);
	free(draft->past_runs.items);
	free(draft->files.items);
	free(draft->refused.items);
	free(draft->home);
	free(draft->project);
	free(draft);
}

static void need_project(struct draft *draft, enum cwd_mode mode)
{
	if (mode < draft->cwd_mode)
		draft->cwd_mode = mode;
}

bool tighten_add_run(struct draft *draft, const json_t *plan)
{
	struct past_run *run = past_run_read(plan, draft->home, draft->project);

	if (!run)
		return false;
	VEC_PUSH(&draft->past_runs, run);
	/* Even a project that nothing read is where the command starts. */
	if (strcmp(plan_setting(run->plan, D_CWD), "none") != 0)
		need_project(draft, CWD_READ);
	return true;
}

static void add_network_use(struct draft *draft, const struct past_run *run,
			    const struct rule *rule, const struct use *use)
{
	const char *port = strrchr(use->target, ':');

	if (run->plan->net.mode == NETWORK_ON)
		draft->used_host_network = true;
	else if (use->op == OP_LISTEN && port)
		strings_add(&draft->ports, port + 1);
	else if (rule->directive == D_NET)
		strings_add(use->op == OP_RESOLVE ? &draft->names : &draft->endpoints, use->target);
}

static bool is_git_config(const char *path)
{
	const char *inside = strstr(path, ".git/");

	return inside && (text_starts_with(path_name(path), "config") || strstr(inside, "/hooks"));
}

/* Under the git module these are copies without credentials, which no rule of the module names. */
static bool is_git_settings_copy(const struct past_run *run, const char *path)
{
	const char *name = path_below(path, run->home);

	if (!name || (strcmp(name, ".gitconfig") != 0 && strcmp(name, ".config/git/config") != 0))
		return false;
	VEC_EACH(rule, &run->plan->rules)
		if (module_of(rule) && strcmp(module_of(rule), "git") == 0)
			return true;
	return false;
}

static void add_file_use(struct draft *draft, const struct past_run *run, const struct rule *rule,
			 struct use use)
{
	AUTO_FREE char *path = past_run_move(run, use.target);
	const struct region *region = plan_region(run->plan, path);
	bool changes = op_changes(use.op);
	bool of_project = stated_as(rule) == D_CWD || stated_as(rule) == D_GIT_CONFIG ||
			  stated_as(rule) == D_NONE;
	bool of_host = right_is_visible(region->right) && region->right != RIGHT_KERNEL;
	/* Python writes these whenever they are stale, so one run's read is the next's write. */
	bool writable_bytecode = stated_as(rule) == D_CWD && strstr(path, "/__pycache__/") &&
				 judge_allows(run->plan, region, OP_WRITE);

	if (use.link && region->right != RIGHT_KERNEL && !path_within(path, "/dev"))
		strings_add(&draft->links, path);
	if (!changes && stated_as(rule) != D_RO && stated_as(rule) != D_RW &&
	    is_git_settings_copy(run, path)) {
		draft->read_git_settings = true;
		return;
	}
	if (!of_host)
		return;
	strings_add(&draft->touched, path);
	/* A package manager's store comes with its module, and is no part of the project. */
	if (!rule->stated && rule->source.kind == SOURCE_MODULE &&
	    strcmp(rule->source.name, "settings") == 0)
		return;
	if (use.created)
		strings_add(&draft->created, path);
	if (run->plan->net.mode == NETWORK_ON && strcmp(path, "/etc/resolv.conf") == 0)
		draft->read_resolver = true;
	if (changes && is_git_config(path))
		draft->wrote_git_config = true;
	if ((changes && of_project && region->right != RIGHT_DEVICE) || writable_bytecode)
		need_project(draft, region->right == RIGHT_OVERLAY ? CWD_OVERLAY : CWD_WRITE);
	if (!of_project && (changes || !path_set_holder(&draft->minimal, path))) {
		use.target = TAKE(path);
		VEC_PUSH(&draft->files, { run, use });
	}
}

void tighten_add_use(struct draft *draft, const struct use *use)
{
	struct past_run *run = draft->past_runs.items[draft->past_runs.count - 1];

	if (use->rule >= run->plan->rules.count)
		return;

	const struct rule *rule = &run->plan->rules.items[use->rule];

	if (use->verdict != VERDICT_ALLOWED) {
		struct pending *pending = VEC_PUSH(&draft->refused, { run, *use });

		pending->use.target = past_run_move(run, use->target);
		return;
	}
	/* Tools look at ~/.ssh and their caches' folders whether or not they have a use for them.
	 */
	if (use->op != OP_PROBE || !use->directory || stated_as(rule) == D_OVERLAY)
		run->used[use->rule] = true;
	if (use->target[0] == '/')
		add_file_use(draft, run, rule, *use);
	else if (use->target[0] != '@')
		add_network_use(draft, run, rule, use);
	else if (run->plan->net.mode == NETWORK_ON && use->op == OP_CONNECT)
		draft->used_host_network = true;
}

static void note_unwritten_project(struct draft *draft)
{
	bool was_writable = false;

	VEC_EACH(run, &draft->past_runs) {
		const char *mode = plan_setting((*run)->plan, D_CWD);

		was_writable |= strcmp(mode, "write") == 0 || strcmp(mode, "overlay") == 0;
	}
	if (was_writable && draft->cwd_mode == CWD_READ)
		strings_add(&draft->notes,
			    "The project becomes read-only. If the job only found its "
			    "outputs up to date, add a run from a clean checkout");
}

static char *print_policy(struct draft *draft)
{
	static const char *const titles[SECTION_COUNT] = {
		[SECTION_PROFILE] =
			"Written by `limen tighten`: what the observed runs used, and little more.",
		[SECTION_MODULES] = "Modules",
		[SECTION_WRITTEN] = "Written to",
		[SECTION_READ] = "Only read",
		[SECTION_NETWORK] = "Reached over the network",
		[SECTION_KEPT] = "Kept as they were",
		[SECTION_PROPOSED] =
			"Proposed for denials: keep only those that you want to permit",
	};
	char *text;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	for (enum section section = 0; section < SECTION_COUNT; section++) {
		struct strings *lines = &draft->lines[section];

		if (lines->count == 0)
			continue;
		if (section > SECTION_FRAME)
			path_set_sort(lines);
		if (titles[section])
			fprintf(out, "%s# %s\n", section ? "\n" : "", titles[section]);
		VEC_EACH(line, lines)
			fprintf(out, "%s\n", *line);
	}
	fclose(out);
	return must_alloc(text);
}

/* A damaged record, or a job that touched too much, must not yield a file that limen refuses. */
static int check_policy(const struct draft *draft, const char *text, struct error *err)
{
	AUTO(statements_clear) struct statements list = { 0 };
	const struct reader reader = { .name = "the tightened policy",
				       .home = draft->home,
				       .base = draft->project,
				       .origin = ORIGIN_FILE };

	return parse_policy(&reader, text, &list, err);
}

int tighten_finish(struct draft *draft, bool add_denied, char **policy, char **account,
		   struct error *err)
{
	static const char *const cwd_modes[] = { "write", "overlay", "read", "none" };
	struct strings *sets[] = { &draft->touched, &draft->created, &draft->links,
				   &draft->endpoints, &draft->names };

	ARRAY_EACH(set, sets)
		path_set_sort(*set);
	draft_modules(draft);
	draft_carry_over(draft);
	draft_files(draft);
	draft_links(draft);
	if (add_denied)
		draft_proposals(draft);
	draft_add(draft, SECTION_PROFILE, D_PROFILE, "strict");
	draft_add(draft, SECTION_PROJECT, D_CWD, cwd_modes[draft->cwd_mode]);
	draft_grants(draft);
	draft_hides(draft);
	draft_network(draft);
	draft_keys(draft);
	note_unwritten_project(draft);

	AUTO_FREE char *text = print_policy(draft);
	int r = check_policy(draft, text, err);

	if (r < 0)
		return r;
	*policy = TAKE(text);
	*account = draft_account(draft);
	return 0;
}
