/* Lists what untrusted statements ask for beyond the trusted ones, with targets resolved. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"
#include "policy/host/dirs.h"
#include "policy/language/operand.h"
#include "policy/language/safehouse.h"
#include "policy/plan/executed.h"

static bool touches_limen(const struct compiler *compiler, const char *target)
{
	AUTO_FREE char *folder = dirs_path(DIR_CONFIG, compiler->policy->home, "");
	AUTO_RESOLUTION struct resolution config = compiler_resolve(compiler, folder);

	return path_within(target, config.path) || path_within(config.path, target);
}

static const char *reach_of_path(const struct compiler *compiler, const struct statement *statement,
				 const char *target)
{
	const struct plan *plan = compiler->plan;
	enum directive_id id = statement->id;
	bool writes = id == D_RW || id == D_SSH_DIR;
	const struct mark *secret = marks_find(plan->secrets, target, NULL);
	/* By the name given too, since ~/.bashrc may be a link. */
	const struct mark *executed = executed_find(plan, target, false)
					      ?: executed_find(plan, statement->operand, false);

	if (path_within(plan->home, target))
		return "your whole home";
	if (secret)
		return secret->note;
	if (writes && executed && executed->level == LEVEL_ALERT)
		return executed->note;
	if (writes && touches_limen(compiler, target))
		return "limen's own policy";
	if (writes && !path_within(target, plan->home) && !path_within(target, plan->project))
		return "writing outside the home and the project";
	/* It appears under another name, where nothing inside it is masked. */
	if (id == D_SSH_DIR && tree_find(plan->secrets, target))
		return "a folder that holds secrets";
	if (id == D_SSH_DIR && !path_within(target, plan->project))
		return "keys from outside the project";
	return NULL;
}

static const char *reach_of(const struct compiler *compiler, const struct statement *statement,
			    const char *target)
{
	if (statement->id == D_ENV && strcmp(statement->operand, "*") == 0)
		return directives[D_ENV_ALL].far_reaching;
	if (statement->id == D_TRACE && statement->value == SENSOR_OFF)
		return "no audit";
	return directives[statement->id].far_reaching
		       ?: target ? reach_of_path(compiler, statement, target)
				 : NULL;
}

static bool grants_path(enum directive_id id)
{
	return directives[id].strictness != ALWAYS_NARROWS &&
	       (directives[id].parse == operand_path ||
		directives[id].parse == operand_path_or_none);
}

/* Rules can be read inside and in warnings, so `hide /$TOKEN` would hand a variable over. */
static bool shows_variable(const struct statement *statement)
{
	const char *at = statement->origin == ORIGIN_FILE ? statement->written : "";

	while ((at = strchr(at, '$'))) {
		at += 1 + (at[1] == '{');

		AUTO_FREE char *name = xstrndup(at, operand_variable_length(at));

		if (getenv(name) && strcmp(name, "HOME") != 0 && strcmp(name, "USER") != 0 &&
		    !text_starts_with(name, "XDG_"))
			return true;
	}
	return false;
}

static void add_request(struct compiler *compiler, const struct statement *statement)
{
	unsigned rule = compiler_rule_of(compiler, statement);
	const char *target = compiler->targets[rule];
	const char *value = statement->id == D_ENV ? strchr(statement->written, '=') : NULL;

	VEC_PUSH(&compiler->plan->requests,
		 { .text = xasprintf("%s %s", directives[statement->id].name,
				     target ?: compiler->plan->rules.items[rule].operand),
		   .detail = statement->id == D_ENV && strchr(statement->operand, '=')
				     ? xstrdup(value ? value + 1 : statement->written)
				     : NULL,
		   .why = reach_of(compiler, statement, target),
		   .rule = rule });
}

void requests_build(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;

	if (policy->asks_for_safehouse) {
		AUTO(source_clear) struct source file = source_make(SOURCE_FILE, SAFEHOUSE_FILE, 0);

		VEC_PUSH(&compiler->plan->requests,
			 { .text = xstrdup(SAFEHOUSE_REQUEST),
			   .rule = compiler_add_rule(compiler, D_RO, SAFEHOUSE_FILE, &file) });
	}
	VEC_EACH(statement, &policy->statements) {
		if (!statement->untrusted)
			continue;

		unsigned rule = compiler_rule_of(compiler, statement);
		/* An overridden setting does nothing, but `network on` makes `net` a filter. */
		bool overridden = directives[statement->id].setting && statement->id != D_NETWORK &&
				  compiler->plan->settings[statement->id] != (int)rule;
		/* A grant that was skipped gives nothing. It is asked about once it does. */
		bool skipped = (grants_path(statement->id) && !compiler->targets[rule]) ||
			       plan_voids_host(compiler->plan, rule);

		if (!overridden && !skipped && policy_widens(policy, statement))
			add_request(compiler, statement);
		else if (!overridden && shows_variable(statement))
			VEC_PUSH(&compiler->plan->requests,
				 { .text = statement_text(statement), .rule = rule });
	}
}
