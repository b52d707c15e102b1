#include "supervisor/cli/options.h"

#include <stddef.h>

#include "common/base/text.h"
#include "policy/compile/compile.h"
#include "supervisor/cli/consent.h"

enum action {
	SET_SWITCH,    /* the bool at `where` */
	SET_TEXT,      /* the string at `where` */
	ADD_TEXT,      /* to the strings at `where` */
	SET_SCOPE,     /* --config */
	ADD_DIRECTIVE, /* the directive `where`, once for each piece between separators */
};

struct option {
	struct option_row row;
	enum action action;
	size_t where;
	const char *separators;
};

#define AT(member) .where = offsetof(struct options, member)

static const struct option table[] = {
	{ { "preset", 'p', "NAME", "load a preset, or else the module of that name" },
	  ADD_TEXT,
	  AT(request.presets) },
	{ { "policy", 0, "FILE", "load a policy file" }, ADD_TEXT, AT(request.files) },
	{ { "config", 0, "all|global|none", "which config files and presets load" },
	  .action = SET_SCOPE },
	{ { "allow", 0, NULL, "approve the project's files for this run only" },
	  SET_SWITCH,
	  AT(allow) },
	{ { "workdir", 0, "DIR", "the project's folder" }, SET_TEXT, AT(request.workdir) },
	{ { "dry-run", 0, NULL, "show the plan; start nothing, create nothing" },
	  SET_SWITCH,
	  AT(dry_run) },
	{ { "format", 0, "text|json", "the form of the dry run" }, SET_TEXT, AT(format) },
	{ { "explain", 0, NULL, "print the plan on stderr, then run" }, SET_SWITCH, AT(explain) },
	{ { "record", 0, "FILE", "write the record there instead of the store" },
	  SET_TEXT,
	  AT(record) },
	{ { "fail-on", 0, "alert|notice|any", "exit 123 if the audit holds such a finding" },
	  SET_TEXT,
	  AT(fail_on) },
	{ { "baseline", 0, "RUN", "count only findings that this run did not have" },
	  SET_TEXT,
	  AT(baseline) },
	{ { "hermetic", 0, NULL, "strict, offline and repeatable; writes are thrown away" },
	  SET_SWITCH,
	  AT(request.hermetic) },
	{ { "quiet", 'q', NULL, "print no closing summary" }, SET_SWITCH, AT(quiet) },
	{ { "help", 'h', NULL, "show this help" }, SET_SWITCH, AT(help) },
	{ { "version", 'V', NULL, "show the version" }, SET_SWITCH, AT(version) },

	/* Agent Safehouse's spellings. */
	{ { "add-dirs", 0, "DIR:...", "--rw for each" }, ADD_DIRECTIVE, D_RW, ":" },
	{ { "add-dirs-ro", 0, "DIR:...", "--ro for each" }, ADD_DIRECTIVE, D_RO, ":" },
	{ { "enable", 0, "MODULE,...", "--use for each" }, ADD_DIRECTIVE, D_USE, ", " },
	{ { "env-pass", 0, "NAME,...", "--env for each" }, ADD_DIRECTIVE, D_ENV, ", " },
	{ { "append-profile", 0, "FILE", "load a policy or .sb file as the last layer" },
	  ADD_TEXT,
	  AT(request.appended) },
	{ { "trust-workdir-config", 0, NULL, "the same as --allow" }, SET_SWITCH, AT(allow) },
};

const struct option_row *options_row(size_t index)
{
	return index < ARRAY_SIZE(table) ? &table[index].row : NULL;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* Finds the option that a word names, and the value attached to it, if any. */
static bool identify(const char *word, struct option *option, const char **attached)
{
	bool is_long = word[1] == '-';
	size_t length = is_long ? strcspn(word + 2, "=") : 0;
	AUTO_FREE char *name = xstrndup(word + 2, length);
	enum directive_id id = directive_find(name);

	*attached = word[2 + length] ? word + 2 + length + (word[2 + length] == '=') : NULL;
	if (id != D_NONE) {
		const struct directive *directive = &directives[id];

		*option = (struct option){ { directive->name, 0, directive->operand,
					     directive->help },
					   ADD_DIRECTIVE,
					   id,
					   NULL };
		return true;
	}
	ARRAY_EACH(known, table) {
		if (is_long ? strcmp(known->row.name, name) == 0 : known->row.letter == word[1]) {
			*option = *known;
			return true;
		}
	}
	return false;
}

/* `--clock 2024-01-31 tick` is the one option that can take two words. */
static bool is_followed_by_tick(const struct option *option, int argc, char **argv, int last)
{
	return option->action == ADD_DIRECTIVE && option->where == D_CLOCK && last + 1 < argc &&
	       strcmp(argv[last + 1], "tick") == 0;
}

int options_first_word(int argc, char **argv)
{
	int i = 1;

	for (; i < argc && is_option(argv[i]); i++) {
		struct option option;
		const char *attached;

		if (!identify(argv[i], &option, &attached))
			continue;
		i += option.row.operand && !attached;
		i += is_followed_by_tick(&option, argc, argv, i);
	}
	return i < argc && strcmp(argv[i], "--") != 0 ? i : 0;
}

static int reject_option(const char *word, struct error *err)
{
	AUTO_FREE char *shown = xstrndup(word, strcspn(word, "="));
	struct suggestion nearest = { .typo = shown + strspn(shown, "-") };

	ARRAY_EACH(known, table)
		suggestion_offer(&nearest, known->row.name);
	ARRAY_EACH(directive, directives)
		suggestion_offer(&nearest, directive->name);
	if (nearest.word && strlen(nearest.typo) > 1)
		return fail(err, EINVAL, "unknown option '%s'; did you mean '--%s'?", shown,
			    nearest.word);
	return fail(err, EINVAL, "unknown option '%s'; 'man limen' lists them", shown);
}

static void add_directives(struct options *options, const struct option *option, const char *value)
{
	enum directive_id id = (enum directive_id)option->where;

	if (!option->separators) {
		VEC_PUSH(&options->request.arguments, { id, xstrdup(value) });
		return;
	}

	AUTO_FREE char *copy = xstrdup(value);
	char *rest = copy;

	for (const char *piece; (piece = strsep(&rest, option->separators));)
		if (piece[0])
			VEC_PUSH(&options->request.arguments, { id, xstrdup(piece) });
}

static bool is_among(const char *value, const char *choices)
{
	AUTO_FREE char *all = xasprintf("|%s|", choices);
	AUTO_FREE char *one = xasprintf("|%s|", value);

	return !strchr(value, '|') && strstr(all, one);
}

static int apply(struct options *options, const struct option *option, const char *value,
		 struct error *err)
{
	static const char *const scopes[] = { "all", "global", "none" };
	const struct option_row *row = &option->row;
	void *member = (char *)options + option->where;

	if (option->action == ADD_DIRECTIVE) {
		add_directives(options, option, value);
		return 0;
	}
	if (!value[0])
		return fail(err, EINVAL, "--%s needs a value: %s", row->name, row->operand);
	if (strchr(row->operand, '|') && !is_among(value, row->operand))
		return fail(err, EINVAL, "--%s takes %s, not '%s'", row->name, row->operand, value);
	if (option->action == SET_SCOPE)
		options->request.config = name_index(scopes, ARRAY_SIZE(scopes), value);
	else if (option->action == SET_TEXT)
		*(const char **)member = value;
	else
		strings_add(member, value);
	return 0;
}

/* Reads the option at argv[*index], and leaves *index on its last word. */
static int read_option(struct options *options, int argc, char **argv, int *index,
		       struct error *err)
{
	struct option option;
	const char *value;

	if (!identify(argv[*index], &option, &value))
		return reject_option(argv[*index], err);
	if (!option.row.operand) {
		if (value)
			return fail(err, EINVAL, "--%s takes no value", option.row.name);
		*(bool *)((char *)options + option.where) = true;
		return 0;
	}
	if (!value && *index + 1 < argc && !text_starts_with(argv[*index + 1], "--"))
		value = argv[++*index];
	if (!value)
		return fail(err, EINVAL, "--%s needs a value: %s", option.row.name,
			    option.row.operand);
	if (!is_followed_by_tick(&option, argc, argv, *index))
		return apply(options, &option, value, err);

	AUTO_FREE char *both = xasprintf("%s %s", value, argv[++*index]);

	add_directives(options, &option, both);
	return 0;
}

int options_parse(int argc, char **argv, struct options **ret, struct error *err)
{
	AUTO(options_free_slot) struct options *options = xcalloc(1, sizeof(*options));
	int i = 1;

	for (; i < argc && is_option(argv[i]); i++) {
		int r = read_option(options, argc, argv, &i, err);

		if (r < 0)
			return r;
	}
	i += i < argc && strcmp(argv[i], "--") == 0;
	options->command = options->request.command = argv + i;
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
	strings_clear(&options->request.presets);
	strings_clear(&options->request.files);
	strings_clear(&options->request.appended);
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

static int make_plan(struct options *options, bool preview, const struct plan **ret,
		     struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = NULL;
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	int r = policy_load(&options->request, &policy, err) ?: plan_compile(policy, &plan, err);

	if (r == 0 && !preview)
		r = check_mount_count(plan, err);
	if (r == 0 && !options->allow)
		r = preview ? consent_check(plan, &options->unapproved, err)
			    : consent_obtain(plan, &options->request, err);
	if (r == 0)
		*ret = TAKE(plan);
	return r;
}

int options_plan(struct options *options, const struct plan **ret, struct error *err)
{
	return make_plan(options, options->dry_run, ret, err);
}

int options_preview(struct options *options, const struct plan **ret, struct error *err)
{
	return make_plan(options, true, ret, err);
}
