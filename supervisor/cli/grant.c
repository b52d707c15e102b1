/* limen grant: adds options to a run that is going on. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/amend.h"
#include "policy/language/project.h"
#include "policy/language/words.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/options.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/running.h"
#include "supervisor/cli/save.h"

static const char usage[] =
	"usage: limen grant [RUN] OPTION... [--save]\n\n"
	"Widens a run that is going on, from another terminal. The options mean what they do at\n"
	"the start, and either all of them hold or none does.\n\n"
	"  --ro PATH                make a file or folder readable\n"
	"  --rw PATH                make a file or folder writable\n"
	"  --net HOST[:PORT]        allow a name, *.name, address or range\n"
	"  --net-deny HOST[:PORT]   refuse one, and cut its connections\n"
	"  --host-port N            reach a port on the host's loopback from inside\n"
	"  --publish N              reach an inside port from the host's loopback\n"
	"  --save                   also write the lines to .limen/config, and approve them\n"
	"  --workdir DIR            the project, if not the one around this directory\n\n"
	"RUN is an id or the start of one. It is needed only if this project has several runs.\n";

/* The rest of a run's options are read too, so that they can be turned down by name. */
static int check_options(char **argv, const struct options *options, struct error *err)
{
	for (char **word = argv + 1; *word; word++) {
		AUTO_FREE char *name = xstrndup(*word, strcspn(*word, "="));

		if (name[0] != '-' || strcmp(name, "--save") == 0 ||
		    strcmp(name, "--workdir") == 0 ||
		    (name[1] == '-' && amendment_takes(directive_find(name + 2))))
			continue;
		if (strcmp(name, "--") == 0)
			return fail(err, EINVAL, "a grant takes no command; 'limen exec' runs one");
		return fail(err, EINVAL,
			    "%s only works at the start of a run; a grant takes --ro, --rw, --net, "
			    "--net-deny, --host-port and --publish",
			    name);
	}
	if (!options->request.arguments.count)
		return fail(err, EINVAL,
			    "name what to grant, as in 'limen grant --net example.com'");
	return 0;
}

/* The run has another current folder than we do. Ours has no links, so .. can be taken by text. */
static char *make_absolute(const char *word, const struct policy *places)
{
	AUTO_FREE char *expanded = words_expand_home(word, places->home);
	AUTO_FREE char *base = xstrdup(places->cwd);
	const char *rest = expanded;

	for (size_t dots; (dots = strspn(rest, ".")) && dots <= 2 && strchr("/", rest[dots]);) {
		if (dots == 2)
			path_climb(&base);
		rest += dots + strspn(rest + dots, "/");
	}
	return path_join(base, rest);
}

static json_t *list_grants(const struct arguments *arguments, const struct policy *places)
{
	json_t *grants = json_array();

	VEC_EACH(argument, arguments) {
		bool is_path = (argument->id == D_RO || argument->id == D_RW) && argument->value[0];
		AUTO_FREE char *absolute = make_absolute(argument->value, places);

		json_array_append_new(
			grants,
			json_pack("{ss so}", "name", directives[argument->id].name, "operand",
				  json_from_bytes(is_path ? absolute : argument->value)));
	}
	return grants;
}

static void print_each(const json_t *texts, FILE *out, const char *lead)
{
	AUTO(strings_clear) struct strings lines = { 0 };

	json_to_words(texts, &lines);
	VEC_EACH(line, &lines) {
		AUTO_FREE char *safe = text_escape(*line);

		fprintf(out, "%s%s\n", lead, safe);
	}
}

static int grant(const struct running *running, json_t *grants, bool save, struct error *err)
{
	AUTO_JSON json_t *reply = NULL;
	int r = running_ask(running, json_pack("{ss sO}", "type", "grant", "grants", grants), NULL,
			    &reply, NULL, err);

	if (r < 0)
		return r;
	print_each(json_object_get(reply, "notes"), stderr, "limen: ");
	printf("Granted to run %s:\n", running->id);
	print_each(json_object_get(reply, "lines"), stdout, "  ");
	if (save && save_grants(running->project, grants, reply, err) < 0)
		return output_finish_stdout(EXIT_FINDING, err);
	if (save)
		puts("Saved in " SAVED_FILE ", and approved.");
	return output_finish_stdout(0, err);
}

int command_grant(char **argv, struct error *err)
{
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(policy_free_slot) struct policy *places = xcalloc(1, sizeof(*places));
	AUTO(strings_clear) struct strings runs = { 0 };
	AUTO_RUNNING struct running running = { .link = -1 };
	const char *save = NULL;
	const struct flag own[] = { { "save", .value = &save }, { 0 } };
	int r = options_parse(argv, own, &runs, &options, err);

	if (r < 0 || options->help)
		return r ?: output_print(usage, err);
	if (runs.count > 1)
		return fail(err, EINVAL, "usage: limen grant [RUN] OPTION... [--save]");
	r = check_options(argv, options, err)
		    ?: project_locate(places, options->request.workdir, err);
	r = r ?: running_find(runs.count ? runs.items[0] : NULL, places->project, &running, err);
	if (r < 0)
		return r;

	AUTO_JSON json_t *grants = list_grants(&options->request.arguments, places);

	return grant(&running, grants, save, err);
}
