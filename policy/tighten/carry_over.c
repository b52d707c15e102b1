/* The directives that are not narrowed: restrictions and settings always stay, and grants that
 * cannot be divided stay if they were used. */
#include <fnmatch.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/language/parse.h"
#include "policy/language/words.h"
#include "policy/tighten/draft.h"

/* Records hold no values, but the file that set the variable may still be there. The user's own
 * config is left alone: its values must not end up in a file that gets committed. */
static char *find_assignment(const struct draft *draft, const struct rule *rule, const char *name)
{
	AUTO(statements_clear) struct statements list = { 0 };
	AUTO_FREE char *expanded = words_expand_home(rule->source.name, draft->home);
	AUTO_FREE char *path = path_join(draft->project, expanded);
	AUTO_FREE char *private = dirs_path(DIR_CONFIG, draft->home, "");
	AUTO_FREE char *prefix = xasprintf("%s=", name);
	AUTO_FREE char *text = NULL;
	const struct reader reader = { .name = path, .home = draft->home, .base = draft->project };
	struct error ignored = { 0 };

	if (path_within(path, private) || parse_read_file(path, path, true, &text, &ignored) < 0 ||
	    parse_policy(&reader, text, &list, &ignored) < 0)
		return NULL;
	VEC_EACH(statement, &list)
		if (statement->id == D_ENV && text_starts_with(statement->operand, prefix))
			return xasprintf("env %s", statement->written);
	return NULL;
}

static bool is_overridden(const struct past_run *run, const struct rule *rule, const char *name)
{
	size_t length = strlen(name);

	for (const struct rule *later = rule + 1;
	     later < run->plan->rules.items + run->plan->rules.count; later++)
		if (stated_as(later) == D_ENV && rule_was_chosen(later) &&
		    strncmp(later->operand, name, length) == 0 &&
		    strchr("=", later->operand[length]))
			return true;
	return false;
}

static void keep_variable(struct draft *draft, const struct past_run *run, const struct rule *rule,
			  struct strings *valueless)
{
	AUTO_FREE char *name = xstrndup(rule->operand, strcspn(rule->operand, "="));
	bool has_value = strchr(rule->operand, '=');

	if (is_overridden(run, rule, name))
		return;
	if (stated_as(rule) == D_ENV_DROP) {
		draft_add(draft, SECTION_KEPT, D_ENV_DROP, name);
		return;
	}

	AUTO_FREE char *line =
		has_value && rule->source.line ? find_assignment(draft, rule, name) : NULL;

	if (line && !draft_has(draft, line))
		strings_add(&draft->lines[SECTION_KEPT], line);
	if (!line)
		draft_add(draft, SECTION_KEPT, D_ENV, name);
	if (!line && has_value)
		strings_add(valueless, name);
}

static void keep_rule(struct draft *draft, const struct past_run *run, const struct rule *rule,
		      struct strings *valueless)
{
	const struct directive *directive = &directives[stated_as(rule)];
	bool used = past_run_used(run, rule) ||
		    (stated_as(rule) == D_PUBLISH && strings_has(&draft->ports, rule->operand));

	if (stated_as(rule) == D_ENV || stated_as(rule) == D_ENV_DROP)
		keep_variable(draft, run, rule, valueless);
	else if (!directive->setting &&
		 (directive->tighten == KEPT || (directive->tighten == KEPT_IF_USED && used)))
		draft_add(draft, SECTION_KEPT, stated_as(rule), rule->operand);
}

/* Where runs differ, the last one that chose a value decides. */
static const struct rule *chosen_setting(const struct draft *draft, enum directive_id id)
{
	for (size_t i = draft->past_runs.count; i-- > 0;) {
		const struct rule *rule = past_run_setting(draft->past_runs.items[i], id);

		if (rule && rule_was_chosen(rule))
			return rule;
	}
	return NULL;
}

static void keep_settings(struct draft *draft)
{
	const struct rule *rule;

	for (enum directive_id id = 0; id < DIRECTIVE_COUNT; id++)
		if (directives[id].setting && directives[id].tighten == KEPT &&
		    (rule = chosen_setting(draft, id)))
			draft_add(draft, SECTION_KEPT, id, rule->operand);
	if ((rule = chosen_setting(draft, D_GIT_CONFIG)) && draft->wrote_git_config)
		draft_add(draft, SECTION_KEPT, D_GIT_CONFIG, rule->operand);
	if ((rule = chosen_setting(draft, D_COMMAND))) {
		AUTO_FREE char *words = text_escape(rule->operand);

		strings_addf(&draft->lines[SECTION_KEPT], "command %s", words);
	}
}

void draft_keys(struct draft *draft)
{
	const struct rule *used = NULL;

	VEC_EACH(run, &draft->past_runs) {
		const struct rule *rule = past_run_setting(*run, D_SSH_DIR);

		if (rule && past_run_used(*run, rule))
			used = rule;
	}
	if (!used)
		draft_add(draft, SECTION_FRAME, D_SSH_DIR, "none");
	else if (rule_was_chosen(used))
		draft_add(draft, SECTION_FRAME, D_SSH_DIR, used->operand);
}

static void note_global_grants(struct draft *draft)
{
	AUTO_FREE char *config = dirs_path(DIR_CONFIG, draft->home, "config");
	AUTO_FREE char *brief = path_abbreviate(config, draft->home);
	AUTO(strings_clear) struct strings paths = { 0 };

	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if ((stated_as(rule) == D_RO || stated_as(rule) == D_RW) &&
			    (strcmp(rule->source.name, config) == 0 ||
			     strcmp(rule->source.name, brief) == 0))
				strings_add(&paths, rule->operand);
	draft_note_list(draft, "Unless you pass --config none, your own config still grants",
			&paths);
}

void draft_carry_over(struct draft *draft)
{
	AUTO(strings_clear) struct strings valueless = { 0 };
	bool hermetic = false;

	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(rule, &(*run)->plan->rules)
			if (rule_was_chosen(rule))
				keep_rule(draft, *run, rule, &valueless);
		hermetic |= (*run)->plan->hermetic;
	}
	keep_settings(draft);
	note_global_grants(draft);
	draft_note_list(draft,
			"Records hold no values, so these variables are now passed from your "
			"environment unless you add =VALUE",
			&valueless);
	if (hermetic)
		strings_add(&draft->notes, "A policy file cannot say --hermetic; go on passing it");
}

/* One file is one layer, in which a path cannot be both granted and hidden. */
void draft_hides(struct draft *draft)
{
	AUTO(strings_clear) struct strings contested = { 0 };

	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(rule, &(*run)->plan->rules) {
			if (stated_as(rule) != D_HIDE || !rule_was_chosen(rule) ||
			    path_set_has(&draft->readable, rule->operand) ||
			    path_set_has(&draft->writable, rule->operand))
				continue;
			draft_add(draft, SECTION_KEPT, D_HIDE, rule->operand);
			VEC_EACH(path, &draft->readable)
				if (fnmatch(rule->operand, *path, 0) == 0)
					strings_add(&contested, *path);
		}
	}
	draft_note_list(draft, "A `hide` pattern in the same file outranks the grant of",
			&contested);
}
