/* limen import-agent */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compile.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flag_reader.h"
#include "supervisor/cli/output.h"
#include "supervisor/import/import.h"

#define SYNOPSIS "usage: limen import-agent AGENT [--login] [--dry-run] [--force]"

static const char usage[] = SYNOPSIS
	"\n\n"
	"Copies an agent's set-up into its sandbox: settings, rules, commands, skills and\n"
	"MCP servers, but never its history. Exits 1 if something was kept or skipped.\n"
	"AGENT is claude, codex, gemini, opencode or pi.\n\n"
	"  --login     also copy the login, and tokens inside settings\n"
	"  --dry-run   list what would be copied; copy nothing\n"
	"  --force     replace what the sandbox has of its own\n";

static int require_known(const char *agent, struct error *err)
{
	AUTO(strings_clear) struct strings known = { 0 };

	agent_files_agents(&known);
	if (strings_has(&known, agent))
		return 0;

	AUTO_FREE char *names = text_shell_line(known.items);

	return fail(err, EINVAL, "cannot import '%s'; limen knows the files of: %s", agent, names);
}

/* What a run of the agent gets in any project. */
static int plan_for(const char *agent, const struct plan **ret, struct error *err)
{
	struct argument no_project = { .id = D_CWD, .value = (char *)"none" };
	struct policy_request request = { .config = CONFIG_GLOBAL,
					  .arguments = { &no_project, 1, 1 },
					  .command = (char *[]){ (char *)agent, NULL } };
	AUTO(policy_free_slot) struct policy *policy = NULL;

	return policy_load(&request, &policy, err) ?: plan_compile(policy, ret, err);
}

static int import(const char *agent, struct import_options options, struct error *err)
{
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	int r = require_known(agent, err) ?: plan_for(agent, &plan, err);

	if (r != 0)
		return r;
	if (strcmp(plan->agent, "none") == 0)
		return fail(err, EINVAL, "your config says 'agent none', so %s keeps no state",
			    agent);

	AUTO(agent_files_clear) struct agent_files files = agent_files_find(agent, plan->home);
	AUTO_FREE char *state = dirs_path(DIR_STATE, plan->home, plan->agent);
	AUTO_FREE char *brief = path_abbreviate(state, plan->home);
	AUTO_FREE char *shown = text_escape(brief);

	if (!files.count) {
		printf("%s has no set-up on the host, so there is nothing to copy.\n", agent);
		return 0;
	}
	printf("Into %s:\n", shown);
	r = import_files(plan, &files, options, err);
	return r > 0 ? EXIT_FINDING : r;
}

int command_import_agent(char **argv, struct error *err)
{
	const char *login = NULL, *dry_run = NULL, *force = NULL, *help = NULL, *value;
	const struct flag flags[] = { { "login", .value = &login },
				      { "dry-run", .value = &dry_run },
				      { "force", .value = &force },
				      { "help", 'h', .value = &help },
				      { 0 } };
	AUTO(flag_reader_clear)
	struct flag_reader reader = { .words = argv + 1, .advice = SYNOPSIS };
	const char *agent = NULL;

	flag_reader_add(&reader, flags);
	while (*reader.words && (flag_is_next(&reader) || !agent)) {
		if (!flag_is_next(&reader))
			agent = *reader.words++;
		else if (flag_read(&reader, &value, err) < 0)
			return -EINVAL;
	}
	if (help)
		return output_print(usage, err);
	if (!agent || *reader.words)
		return fail(err, EINVAL, SYNOPSIS);
	if (access(INSIDE_PLAN, F_OK) == 0)
		return fail(err, EPERM,
			    "the host's set-up is out of reach; run this outside the sandbox");

	int r = import(agent, (struct import_options){ login, dry_run, force }, err);

	return r < 0 ? r : output_finish_stdout(r, err);
}
