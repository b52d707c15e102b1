#include "supervisor/cli/options.h"

#include <stddef.h>

#include "common/base/text.h"
#include "policy/compile/compile.h"
#include "policy/language/operand.h"
#include "supervisor/cli/consent.h"
#include "supervisor/cli/safehouse.h"
#include "supervisor/report/fail_on.h"

enum action {
	SET_SWITCH,    /* the bool at `where` */
	SET_TEXT,      /* the string at `where` */
	ADD_TEXT,      /* to the strings at `where` */
	SET_SCOPE,     /* --config */
	SET_TRUST,     /* --trust-workdir-config */
	SET_CONTINUES, /* a text that also asks for `cwd overlay` */
	ADD_LIST,      /* the directive `where`, once for each item */
};

struct option {
	struct flag row;
	enum action action;
	size_t where;
};

#define AT(member) .where = offsetof(struct options, member)

static const struct option table[] = {
	{ { "preset", 'p', "NAME", NULL, "load a preset, or else the module of that name" },
	  ADD_TEXT,
	  AT(request.presets) },
	{ { "policy", 0, "FILE", NULL, "load a policy file" }, ADD_TEXT, AT(request.files) },
	{ { "config", 0, "all|global|none", NULL, "which config files and presets load" },
	  .action = SET_SCOPE },
	{ { "allow", 0, NULL, NULL, "approve the project's files for this run only" },
	  SET_SWITCH,
	  AT(allow) },
	{ { "workdir", 0, "DIR", NULL, "the project's folder" }, SET_TEXT, AT(request.workdir) },
	{ { "dry-run", 0, NULL, NULL, "show the plan; start nothing, create nothing" },
	  SET_SWITCH,
	  AT(dry_run) },
	{ { "format", 0, "text|json", NULL, "the form of the dry run" }, SET_TEXT, AT(format) },
	{ { "explain", 0, NULL, NULL, "print the plan on stderr, then run" },
	  SET_SWITCH,
	  AT(explain) },
	{ { "record", 0, "FILE", NULL, "write the record there instead of the store" },
	  SET_TEXT,
	  AT(record) },
	{ { "fail-on", 0, "alert|notice|any", NULL, "exit 123 if the audit holds such a finding" },
	  SET_TEXT,
	  AT(fail_on) },
	{ { "baseline", 0, "FILE", NULL, "count only what a baseline, or a run, does not have" },
	  SET_TEXT,
	  AT(baseline) },
	{ { "continue", 0, "RUN", NULL, "--cwd overlay, starting from that run's held changes" },
	  SET_CONTINUES,
	  AT(continues) },
	{ { "hermetic", 0, NULL, NULL, "strict, offline and repeatable; writes are thrown away" },
	  SET_SWITCH,
	  AT(request.hermetic) },
	{ { "quiet", 'q', NULL, NULL, "print no closing summary" }, SET_SWITCH, AT(quiet) },
	{ { "help", 'h', NULL, NULL, "show this help" }, SET_SWITCH, AT(help) },
	{ { "version", 'V', NULL, NULL, "show the version" }, SET_SWITCH, AT(version) },

	/* Agent Safehouse's spellings. */
	{ { "add-dirs", 0, "DIR:...", NULL, "--rw for each" }, ADD_LIST, D_RW },
	{ { "add-dirs-ro", 0, "DIR:...", NULL, "--ro for each" }, ADD_LIST, D_RO },
	{ { "enable", 0, "MODULE,...", NULL, "--use for each" }, ADD_LIST, D_USE },
	{ { "env-pass", 0, "NAME,...", NULL, "--env for each" }, ADD_LIST, D_ENV },
	{ { "append-profile", 0, "FILE", NULL, "load a policy or .sb file as the last layer" },
	  ADD_TEXT,
	  AT(request.appended) },
	{ { "trust-workdir-config", 0, NULL, NULL, "--allow, and read the project's .safehouse" },
	  .action = SET_TRUST },
};

void options_add_flags(struct flag_reader *reader)
{
	ARRAY_EACH(option, table)
		VEC_PUSH(&reader->flags, option->row);
	ARRAY_EACH(row, directives)
		VEC_PUSH(&reader->flags, { row->name, 0, row->operand, NULL, row->help });
}

/* `--clock 2024-01-31 tick` is the one option that can take two words. */
static bool read_tick(struct flag_reader *reader, int index)
{
	return index == ARRAY_SIZE(table) + D_CLOCK && *reader->words &&
	       strcmp(*reader->words, "tick") == 0 && reader->words++;
}

int options_first_word(char **argv)
{
	AUTO(flag_reader_clear) struct flag_reader reader = { .words = argv + 1, .advice = "" };
	struct error ignored = { 0 };
	const char *value;

	options_add_flags(&reader);
	while (flag_is_next(&reader))
		read_tick(&reader, flag_read(&reader, &value, &ignored));
	return *reader.words && strcmp(*reader.words, "--") != 0 ? (int)(reader.words - argv) : 0;
}

static bool is_among(const char *value, const char *choices)
{
	AUTO_FREE char *all = xasprintf("|%s|", choices);
	AUTO_FREE char *one = xasprintf("|%s|", value);

	return !strchr(value, '|') && strstr(all, one);
}

static int set_trust(struct options *options, const char *word, struct error *err)
{
	int trust = safehouse_truth("--trust-workdir-config", word, err);

	options->trust_given = true;
	options->allow |= trust > 0;
	options->request.safehouse = trust > 0 ? SAFEHOUSE_READ : SAFEHOUSE_IGNORED;
	return trust < 0 ? trust : 0;
}

static int apply(struct options *options, const struct option *option, const char *value,
		 struct error *err)
{
	static const char *const scopes[] = { "all", "global", "none" };
	const struct flag *row = &option->row;
	void *member = (char *)options + option->where;

	if (option->action == SET_SWITCH) {
		*(bool *)member = true;
		return 0;
	}
	if (option->action == SET_TRUST)
		return set_trust(options, "1", err);
	if (option->action == ADD_LIST) {
		VEC_PUSH(&options->request.arguments,
			 { (enum directive_id)option->where, xstrdup(value), true });
		return 0;
	}
	if (!value[0])
		return fail(err, EINVAL, "--%s needs a value: %s", row->name, row->operand);
	if (strchr(row->operand, '|') && !is_among(value, row->operand))
		return fail(err, EINVAL, "--%s takes %s, not '%s'", row->name, row->operand, value);
	if (option->action == SET_CONTINUES)
		VEC_PUSH(&options->request.arguments, { D_CWD, xstrdup("overlay"), false });
	if (option->action == SET_SCOPE)
		options->request.config = name_index(scopes, ARRAY_SIZE(scopes), value);
	else if (option->action != ADD_TEXT)
		*(const char **)member = value;
	else
		strings_add(member, value);
	return 0;
}

static int read_option(struct options *options, struct flag_reader *reader, struct error *err)
{
	const char *word = reader->words[0], *value;

	if (text_starts_with(word, "--trust-workdir-config="))
		return set_trust(options, strchr(*reader->words++, '=') + 1, err);
	if (strcmp(word, "--env") == 0 && text_starts_with(reader->words[1] ?: "--", "--"))
		return safehouse_check_env(options, NULL, err);

	int index = flag_read(reader, &value, err), id = index - (int)ARRAY_SIZE(table);

	if (id == D_ENV && safehouse_check_env(options, value, err) < 0)
		return -EINVAL;
	if (id < 0)
		return index < 0 ? index : apply(options, &table[index], value, err);
	if (id < DIRECTIVE_COUNT)
		VEC_PUSH(&options->request.arguments,
			 { id, xasprintf("%s%s", value, read_tick(reader, index) ? " tick" : ""),
			   false });
	return 0;
}

static bool is_assignment(const char *word)
{
	size_t length = word ? operand_variable_length(word) : 0;

	return length && word[length] == '=';
}

int options_parse(char **argv, const struct flag *own, struct strings *operands,
		  struct options **ret, struct error *err)
{
	AUTO(options_free_slot) struct options *options = xcalloc(1, sizeof(*options));
	AUTO(flag_reader_clear)
	struct flag_reader reader = { .words = argv + 1, .advice = "'man limen' lists them" };

	options_add_flags(&reader);
	flag_reader_add(&reader, own);
	while (*reader.words && strcmp(*reader.words, "--") != 0 &&
	       (operands || flag_is_next(&reader))) {
		if (!flag_is_next(&reader))
			strings_add(operands, *reader.words++);
		else if (read_option(options, &reader, err) < 0)
			return -EINVAL;
	}
	if (*reader.words && strcmp(*reader.words, "--") == 0)
		for (reader.words++; !operands && is_assignment(*reader.words); reader.words++)
			VEC_PUSH(&options->request.arguments,
				 { D_ENV, xstrdup(*reader.words), false });
	if (!options->help && !options->version && safehouse_read_variables(options, err) < 0)
		return -EINVAL;
	options->command = options->request.command = reader.words;
	options->request.record = options->record;
	*ret = TAKE(options);
	return 0;
}

void options_free(struct options *options)
{
	if (!options)
		return;
	VEC_EACH(argument, &options->request.arguments)
		free(argument->value);
	free(options->request.arguments.items);
	free(options->request.inherited.items);
	strings_clear(&options->request.notes);
	strings_clear(&options->request.presets);
	strings_clear(&options->request.files);
	strings_clear(&options->request.appended);
	policy_free(options->policy);
	free(options);
}

/* bubblewrap takes 9,000 arguments, and a mount needs about three. */
static int check_mount_count(const struct plan *plan, struct error *err)
{
	enum {
		MOST_MOUNTS = 2900
	};

	if (plan->mounts.count <= MOST_MOUNTS)
		return 0;
	return fail(err, E2BIG,
		    "the policy needs %zu mounts, and a sandbox can have %d; hide or grant whole "
		    "folders instead of their files (--dry-run shows each mount's rule)",
		    plan->mounts.count, MOST_MOUNTS);
}

static int make_plan(struct options *options, bool preview, struct head_start *early,
		     const struct plan **ret, struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = NULL;
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	int r = safehouse_load_policy(options, &policy, err);

	if (r == 0 && options->baseline)
		fail_on_protect(options->baseline, &policy->files);
	if (r == 0 && !preview)
		head_start_begin(policy, early);
	if (r == 0)
		r = plan_compile(policy, &plan, err);
	if (r == 0 && !preview)
		r = check_mount_count(plan, err);
	if (r == 0 && !options->allow)
		r = preview ? consent_check(plan, &options->unapproved, err)
			    : consent_obtain(plan, &options->request, err);
	if (r < 0)
		return r;
	policy_free(options->policy);
	options->policy = TAKE(policy);
	*ret = TAKE(plan);
	return 0;
}

int options_plan(struct options *options, struct head_start *early, const struct plan **ret,
		 struct error *err)
{
	return make_plan(options, options->dry_run, early, ret, err);
}

int options_preview(struct options *options, const struct plan **ret, struct error *err)
{
	return make_plan(options, true, NULL, ret, err);
}
