#include "supervisor/cli/candidates.h"

#include <ctype.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/language/module.h"
#include "policy/language/operand.h"
#include "policy/language/project.h"
#include "policy/plan/agent_files.h"
#include "supervisor/record/store.h"

void candidates_offer(const char *partial, const char *word, const char *description)
{
	if (text_starts_with(word, partial) && operand_is_name(word + strspn(word, "-")))
		printf("%s\t%s\n", word, description);
}

static void offer_all(const char *partial, const struct strings *words, const char *description)
{
	VEC_EACH(word, words)
		candidates_offer(partial, *word, description);
}

/* The lower-case words among "PATH|none", or only those that the help mentions. */
static void offer_choices(const char *partial, const char *choices, const char *help)
{
	PARTS_EACH(choice, choices, "|")
		if (islower((unsigned char)choice[0]) && (!help || strstr(help, choice)))
			candidates_offer(partial, choice, "");
}

static void offer_runs(const char *partial)
{
	AUTO(strings_clear) struct strings paths = { 0 };
	struct error ignored = { 0 };

	candidates_offer(partial, "last", "the newest run");
	if (store_list(&(struct store_filter){ 0 }, &paths, &ignored) < 0)
		return;
	VEC_EACH(path, &paths) {
		AUTO_FREE char *id = xstrndup(path_name(*path), strcspn(path_name(*path), "."));

		candidates_offer(partial, id, "");
	}
}

static void offer_modules(const char *partial, bool presets_too)
{
	AUTO(policy_free_slot) struct policy *places = xcalloc(1, sizeof(*places));
	AUTO(strings_clear) struct strings modules = { 0 }, presets = { 0 };
	struct error ignored = { 0 };

	if (project_locate(places, NULL, &ignored) < 0)
		return;

	AUTO_FREE char *global = dirs_path(DIR_CONFIG, places->home, "presets");
	AUTO_FREE char *local = path_join(places->project, PROJECT_FOLDER "/presets");

	if (presets_too) {
		modules_list_folder(global, &presets);
		modules_list_folder(local, &presets);
	}
	modules_list(&(struct modules){ .policy = places, .user_modules = true }, &modules);
	offer_all(partial, &presets, "preset");
	offer_all(partial, &modules, "module");
}

static void offer_agents(const char *partial)
{
	AUTO(strings_clear) struct strings agents = { 0 };

	agent_files_agents(&agents);
	offer_all(partial, &agents, "agent");
}

static void offer_variables(const char *partial)
{
	for (char **variable = environ; *variable; variable++) {
		AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));

		candidates_offer(partial, name, "");
	}
}

static const char *shell_share(const char *partial, const char *operand)
{
	if (strstr(operand, "/PATH")) /* a request's */
		return "nothing";
	if (strstr(operand, "PATH") || strstr(operand, "FILE") || strstr(operand, "TARGET"))
		return "files";
	if (strstr(operand, "DIR"))
		return "folders";
	/* A record file is rarer than a stored run, so it waits for a first letter. */
	return strstr(operand, "RUN") && partial[0] ? "files" : "nothing";
}

void candidates_for_operand(const char *partial, const char *operand, const char *help)
{
	puts(shell_share(partial, operand));
	if (strchr(operand, '|'))
		offer_choices(partial, operand, NULL);
	else if (strcmp(operand, "FORMAT") == 0)
		offer_choices(partial, "text|json|html|sarif|markdown|ocsf", help);
	else if (strcmp(operand, "LEVEL") == 0)
		offer_choices(partial, "alert|notice|routine|any", help);
	else if (strcmp(operand, "ORDER") == 0)
		offer_choices(partial, "level|command", help);
	else if (strstr(operand, "RUN"))
		offer_runs(partial);
	else if (strstr(operand, "MODULE") || strstr(help, "preset"))
		offer_modules(partial, !strstr(operand, "MODULE"));
	else if (strcmp(operand, "AGENT") == 0)
		offer_agents(partial);
	else if (strstr(operand, "NAME") && (strstr(help, "variable") || strstr(help, "secret")))
		offer_variables(partial);
}
