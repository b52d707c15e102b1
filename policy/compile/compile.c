#include "policy/compile/compile.h"

#include "policy/compile/compiler.h"
#include "policy/host/survey.h"

static void compiler_clear(struct compiler *compiler)
{
	VEC_EACH(claim, &compiler->claims)
		claim_free(*claim);
	free(compiler->claims.items);
	tree_free(compiler->tree, NULL);
	survey_free(compiler->survey);
	tree_free(compiler->writable, NULL);
	for (size_t i = 0; i < compiler->policy->statements.count; i++)
		free(compiler->targets[i]);
	free(compiler->targets);
	strings_clear(&compiler->texts);
	free(compiler->search_path);
	ARRAY_EACH(folder, compiler->xdg)
		free(*folder);
	strings_clear(&compiler->installations);
	VEC_EACH(file, &compiler->files) {
		free(file->path);
		free(file->source);
	}
	free(compiler->files.items);
	VEC_EACH(variable, &compiler->variables) {
		free(variable->name);
		free(variable->value);
	}
	free(compiler->variables.items);
	free(compiler->git_settings);
	plan_free(compiler->plan);
}

/* Each pass needs what those above it give. One that fails sets compiler->result. */
/* clang-format off */
static compiler_pass *const passes[] = {
	/* pass                        needs                       gives */
	statements_to_rules,        /* the policy                  rules, settings, the command */
	statements_to_network,      /* rules                       the network's mode and rules */

	claims_gather,              /* rules                       claims for the frame and grants */
	claims_gather_hides,        /* kept folders' two names     claims for what `hide` matches */
	claims_rank,                /* every stated claim          the tree of winners */

	/* These only add, and only where no stated rule says otherwise. */
	claims_add_system,          /* the tree, network mode      resolv.conf; what links into /run */
	claims_add_identity,        /* the tree                    the account's names */
	claims_add_repository,      /* the tree                    git's folder, other checkouts */
	claims_add_git_settings,    /* the repository              a harmless ~/.gitconfig */
	claims_add_command,         /* all that is shown so far    PATH; the command's own files */
	claims_add_kept_command,    /* PATH                        its links in a kept folder */
	claims_add_linked_skills,   /* the tree                    skills that are links to elsewhere */
	claims_add_installations,   /* the command's files         what PATH and variables lead to */
	claims_add_settings,        /* installations               copies of settings; stores */
	claims_add_ssh_includes,    /* the tree                    copies that ssh accepts */
	claims_fit,                 /* every grant                 only claims that can be mounted */

	/* These only take away, so they come after all that gives. */
	claims_add_guards,          /* every grant                 marks; secrets and policy guarded */
	claims_protect_repository,  /* the repository, marks       read-only hooks and config */
	claims_settle_suspects,     /* the final rights            grants through a run's links */
	claims_check_hides,         /* the final tree              warnings of loose links */
	executed_find_other_names,  /* marks, the final tree       what the host runs: links, pid files */

	regions_build,              /* the final tree              regions, the starting folder */
	mounts_build,               /* regions                     mounts */
	environment_build,          /* regions, PATH               variables */
	agent_addresses_open,       /* variables, network mode     rules for an agent's own server */
	secrets_withhold,           /* variables                   stand-ins; rules for modules' keys */
	trust_add_proxy,            /* those rules, mounts         the certificates inside and outside */
	mounts_add_generated,       /* mounts, variables           ~/.profile and its like */
	project_alias_add,          /* mounts, variables           a replay's old project path */
	search_path_warn,           /* PATH, marks                 warnings of hidden programs */
	agent_note_withheld,        /* regions, variables          what an agent will miss */
	requests_build,             /* resolved grants, marks      what needs approval */
};
/* clang-format on */

static compiler_pass *const sketching_passes[] = {
	statements_to_rules, statements_to_network, claims_gather, claims_rank,
	claims_fit,	     regions_build,	    mounts_build,
};

static int compile(const struct policy *policy, compiler_pass *const *chosen, size_t count,
		   const struct plan **ret, struct error *err)
{
	AUTO(compiler_clear)
	struct compiler compiler = {
		.policy = policy,
		.plan = xcalloc(1, sizeof(struct plan)),
		.err = err,
		.survey = survey_new(),
		.targets = xcalloc(policy->statements.count, sizeof(char *)),
	};

	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		AUTO_FREE char *base = dirs_base(dir, policy->home);
		AUTO_RESOLUTION struct resolution folder = compiler_resolve(&compiler, base);

		compiler.xdg[dir] = TAKE(folder.path);
	}
	for (size_t i = 0; i < count; i++) {
		chosen[i](&compiler);
		if (compiler.result < 0)
			return compiler.result;
	}
	*ret = TAKE(compiler.plan);
	return 0;
}

int plan_compile(const struct policy *policy, const struct plan **ret, struct error *err)
{
	return compile(policy, passes, ARRAY_SIZE(passes), ret, err);
}

int plan_sketch(const struct policy *policy, const struct plan **ret, struct error *err)
{
	return compile(policy, sketching_passes, ARRAY_SIZE(sketching_passes), ret, err);
}
