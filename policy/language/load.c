/* Gathers the layers in their order. Reading goes on after a bad file, so that one attempt
 * reports every mistake. */
#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "policy/language/module.h"
#include "policy/language/operand.h"
#include "policy/language/outer.h"
#include "policy/language/parse.h"
#include "policy/language/project.h"
#include "policy/language/safehouse.h"
#include "policy/language/words.h"

struct loader {
	const struct policy_request *request;
	struct policy *policy;
	struct modules modules;
	struct layers layers;
	char *global, *local; /* the folders that hold `config` and `presets` */
	struct error *err;
};

static void loader_clear(struct loader *loader)
{
	modules_clear(&loader->modules);
	layers_clear(&loader->layers);
	free(loader->global);
	free(loader->local);
}

static struct reader reader_for(const struct loader *loader, enum origin origin)
{
	return (struct reader){
		.kind = SOURCE_COMMAND_LINE,
		.home = loader->policy->home,
		.base = origin == ORIGIN_COMMAND_LINE ? loader->policy->cwd
						      : loader->policy->project,
		.origin = origin,
		.strength = STRENGTH_EXPLICIT,
	};
}

static int refuse_link(const char *folder, const char *name, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, name);
	struct stat status;

	if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return fail(err, EINVAL,
			    "%s is %s; put a folder in its place, or pass --config global", path,
			    S_ISLNK(status.st_mode) ? "a symbolic link" : "not a folder");
	return 0;
}

/* -ENOENT if the file is missing or --config leaves it out. */
static int add_config(struct loader *loader, bool of_project, const char *name)
{
	AUTO_FREE char *path = path_join(of_project ? loader->local : loader->global, name);
	struct reader reader = reader_for(loader, ORIGIN_FILE);

	if (loader->request->config > (of_project ? CONFIG_ALL : CONFIG_GLOBAL))
		return -ENOENT;
	reader.untrusted = of_project;
	return layers_add_file(&loader->layers, loader->policy, reader, path, loader->err);
}

static int optional(int result)
{
	return result == -ENOENT ? 0 : result;
}

static int reject_preset(struct loader *loader, const char *name)
{
	AUTO(strings_clear) struct strings names = { 0 };
	AUTO_FREE char *global = path_join(loader->global, "presets");
	AUTO_FREE char *local = path_join(loader->local, "presets");
	struct suggestion nearest = { .typo = name };

	modules_list_folder(global, &names);
	modules_list_folder(local, &names);
	modules_list(&loader->modules, &names);
	VEC_EACH(known, &names)
		suggestion_offer(&nearest, *known);
	if (nearest.word && strcmp(nearest.word, name) == 0)
		return fail(loader->err, EINVAL, "--config leaves out the preset '%s'", name);
	if (nearest.word)
		return fail(loader->err, EINVAL, "unknown preset '%s'; did you mean '%s'?", name,
			    nearest.word);
	return fail(loader->err, EINVAL, "unknown preset '%s'; you can write it as %s/%s", name,
		    global, name);
}

static int add_module(struct loader *loader, const char *name)
{
	struct reader reader = reader_for(loader, ORIGIN_COMMAND_LINE);
	struct statements list = { 0 };

	return statements_add(&list, &reader, 0, D_USE, name, name, loader->err)
		       ?: layers_add(&loader->layers, &list, loader->err);
}

static int add_preset(struct loader *loader, const char *name)
{
	if (!operand_is_name(name))
		return fail(loader->err, EINVAL,
			    "'%s' is not a preset's name; to load a file, use --policy", name);

	AUTO_FREE char *file = path_join("presets", name);
	int global = add_config(loader, false, file);

	/* Or a project could put an empty preset in place of the user's rules. */
	if (global == -ENOENT && modules_is_users(&loader->modules, name))
		global = add_module(loader, name);

	int local = add_config(loader, true, file);

	if (global != -ENOENT || local != -ENOENT)
		return optional(global) ?: optional(local);
	return modules_exists(&loader->modules, name) ? add_module(loader, name)
						      : reject_preset(loader, name);
}

static char *absolute(const struct policy *policy, const char *argument)
{
	AUTO_FREE char *expanded = words_expand_home(argument, policy->home);

	return path_join(policy->cwd, expanded);
}

static int add_files(struct loader *loader, const struct strings *files)
{
	int result = 0;

	VEC_EACH(file, files) {
		AUTO_FREE char *path = absolute(loader->policy, *file);
		int r = layers_add_file(&loader->layers, loader->policy,
					reader_for(loader, ORIGIN_FILE), path, loader->err);

		if (r == -ENOENT)
			r = fail(loader->err, EINVAL, "the policy file '%s' does not exist", *file);
		result = r ?: result;
	}
	return result;
}

static int add_argument(struct loader *loader, struct statements *list,
			const struct argument *argument, const char *variable)
{
	struct reader reader = reader_for(loader, ORIGIN_COMMAND_LINE);
	AUTO_FREE char *operand = words_expand_home(argument->value, reader.home);
	AUTO_FREE char *written = path_abbreviate(argument->value, reader.home);

	reader.name = variable ?: reader.name;
	return argument->list ? safehouse_add_list(&loader->modules, list, &reader, 0, argument->id,
						   argument->value, loader->err)
			      : statements_add(list, &reader, 0, argument->id, operand, written,
					       loader->err);
}

static int add_inherited(struct loader *loader)
{
	int r = 0;

	VEC_EACH(inherited, &loader->request->inherited) {
		struct statements list = { 0 };

		r = add_argument(loader, &list, &inherited->argument, inherited->variable) ?: r;
		r = layers_add(&loader->layers, &list, loader->err) ?: r;
	}
	return r;
}

static int add_safehouse(struct loader *loader, struct layers *appended)
{
	struct reader reader = reader_for(loader, ORIGIN_FILE);

	if (loader->request->config != CONFIG_ALL ||
	    loader->request->safehouse == SAFEHOUSE_IGNORED)
		return 0;
	reader.untrusted = loader->request->safehouse != SAFEHOUSE_TRUSTED;
	return safehouse_add_file(&loader->modules, reader, &loader->layers, appended, loader->err);
}

static int add_command_line(struct loader *loader)
{
	struct statements list = { 0 };
	int r = 0;

	if (loader->request->hermetic) {
		struct reader bundle = reader_for(loader, ORIGIN_DEFAULT);

		bundle.strength = STRENGTH_BUNDLE;
		r = layers_read_shipped(&list, &bundle, "", "hermetic", loader->err);
	}
	VEC_EACH(argument, &loader->request->arguments) {
		r = add_argument(loader, &list, argument, NULL) ?: r;
		if (r == -E2BIG)
			break;
	}
	return layers_add(&loader->layers, &list, loader->err) ?: r;
}

static int add_chosen_layers(struct loader *loader)
{
	const struct policy_request *request = loader->request;
	AUTO(layers_clear) struct layers appended = { 0 };
	struct stat status;
	int r = 0;

	if (request->config == CONFIG_ALL)
		r = refuse_link(loader->local, "", loader->err)
			    ?: refuse_link(loader->local, "presets", loader->err);
	if (r < 0)
		return r;
	if (request->config != CONFIG_NONE && stat(loader->global, &status) == 0 &&
	    !S_ISDIR(status.st_mode))
		return fail(loader->err, EINVAL,
			    "%s must be a folder; your rules go into %s/config", loader->global,
			    loader->global);
	if (!request->hermetic)
		r = optional(add_config(loader, false, "config"));
	if (request->config == CONFIG_ALL)
		r = outer_add_limits(&loader->layers, loader->policy, loader->err) ?: r;
	r = add_safehouse(loader, &appended) ?: r;
	r = optional(add_config(loader, true, "config")) ?: r;
	VEC_EACH(name, &request->presets)
		r = add_preset(loader, *name) ?: r;
	r = add_files(loader, &request->files) ?: r;
	r = add_inherited(loader) ?: r;
	r = add_command_line(loader) ?: r;

	size_t later = loader->layers.count;

	layers_insert(&loader->layers, later, &appended);
	r = add_files(loader, &request->appended) ?: r;
	for (; later < loader->layers.count; later++)
		VEC_EACH(statement, &loader->layers.items[later])
			statement->appended = true;
	return modules_expand(&loader->modules, &loader->layers, loader->err) ?: r;
}

static void choose_command(struct loader *loader)
{
	const struct statement *directive = layers_last(&loader->layers, D_COMMAND);
	char *const *words = loader->request->command;
	const char *shell = loader->policy->hermetic ? NULL : getenv("SHELL");

	if ((!words || !words[0]) && directive)
		words = directive->words.items;
	for (; words && *words; words++)
		strings_add(&loader->policy->command, *words);
	if (!loader->policy->command.count)
		strings_add(&loader->policy->command, shell && shell[0] ? shell : "/bin/sh");
}

static int add_automatic_modules(struct loader *loader)
{
	AUTO(layers_clear) struct layers automatic = { 0 };
	AUTO(statements_clear) struct statements list = { 0 };
	int r = modules_automatic(&loader->modules, &list, loader->err)
			?: layers_add(&automatic, &list, loader->err)
			?: modules_expand(&loader->modules, &automatic, loader->err);

	/* The last layer is the `use` lines, which nobody wrote. */
	if (r == 0)
		statements_clear(&automatic.items[--automatic.count]);
	layers_insert(&loader->layers, 0, &automatic);
	return r;
}

/* These depend on the other layers, but rank below them all. */
static int add_defaults(struct loader *loader)
{
	const struct statement *profile = layers_last(&loader->layers, D_PROFILE);
	const struct statement *host = layers_last(&loader->layers, D_HOST);
	AUTO_FREE char *keys = dirs_path(DIR_DATA, loader->policy->home, "ssh");
	AUTO_FREE char *written = path_abbreviate(keys, loader->policy->home);
	AUTO(layers_clear) struct layers defaults = { 0 };
	struct reader reader = reader_for(loader, ORIGIN_DEFAULT);
	struct statements list = { 0 };

	reader.kind = SOURCE_PROFILE;
	reader.name = profile ? profile->operand : "external";

	int r = layers_read_shipped(&list, &reader, "", "defaults", loader->err)
			?: statements_add(&list, &reader, 0, D_SSH_DIR, keys, written, loader->err);

	if (r == 0 && !loader->policy->hermetic)
		r = layers_read_shipped(&list, &reader, "", "environment", loader->err);
	if (r == 0 && host && host->value != HOST_READ)
		r = layers_read_shipped(&list, &reader, "", "minimal", loader->err);
	r = layers_add(&defaults, &list, loader->err) ?: r;
	layers_insert(&loader->layers, 0, &defaults);
	return r;
}

static void note_key_folders(struct policy *policy, const struct statements *list)
{
	VEC_EACH(statement, list)
		if (statement->id == D_SSH_DIR && !statement_is_none(statement))
			strings_add(&policy->key_folders, statement->operand);
}

/* One preset's keys stay hidden from the others, so files that are not in use are read too.
 * Their mistakes are reported when they are used. */
static void find_key_folders(struct loader *loader, const char *folder, bool of_project)
{
	AUTO_FREE char *presets = path_join(folder, "presets");
	AUTO(strings_clear) struct strings names = { 0 };
	struct reader reader = reader_for(loader, ORIGIN_FILE);

	modules_list_folder(presets, &names);
	for (size_t i = 0; i <= names.count; i++) {
		AUTO_FREE char *path = i < names.count ? path_join(presets, names.items[i])
						       : path_join(folder, "config");
		AUTO(statements_clear) struct statements list = { 0 };
		AUTO_FREE char *text = NULL;
		struct error ignored;

		ignored.text[0] = '\0';
		if (parse_read_file(path, path, of_project, &text, &ignored) == 0 &&
		    strcasestr(text, directives[D_SSH_DIR].name) &&
		    parse_policy(&reader, text, &list, &ignored) != -E2BIG)
			note_key_folders(loader->policy, &list);
	}
}

static int flatten(struct loader *loader)
{
	struct statements *all = &loader->policy->statements;
	size_t written = 0;

	VEC_EACH(layer, &loader->layers) {
		VEC_EACH(statement, layer) {
			statement->layer = (unsigned)(layer - loader->layers.items);
			written += statement->origin >= ORIGIN_USER_MODULE;
		}
		statements_take(all, layer);
	}
	if (written > POLICY_RULE_LIMIT)
		return fail(loader->err, E2BIG,
			    "the policy has more than %d rules; name folders or use globs instead",
			    POLICY_RULE_LIMIT);
	return 0;
}

int policy_load(const struct policy_request *request, struct policy **ret, struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = xcalloc(1, sizeof(*policy));
	int r = project_locate(policy, request->workdir, err);

	if (r < 0)
		return r;
	VEC_EACH(note, &request->notes)
		strings_add(&policy->warnings, *note);
	policy->hermetic = request->hermetic;
	policy->record = request->record ? path_join(policy->cwd, request->record) : NULL;

	AUTO(loader_clear)
	struct loader loader = {
		.request = request,
		.policy = policy,
		.modules = { .policy = policy,
			     .base = policy->project,
			     .user_modules = request->config != CONFIG_NONE },
		.global = dirs_path(DIR_CONFIG, policy->home, ""),
		.local = path_join(policy->project, PROJECT_FOLDER),
		.err = err,
	};

	r = add_chosen_layers(&loader);
	if (r < 0)
		return r;
	choose_command(&loader);
	r = add_automatic_modules(&loader) ?: add_defaults(&loader) ?: flatten(&loader);
	if (r < 0)
		return r;
	note_key_folders(policy, &policy->statements);
	find_key_folders(&loader, loader.global, false);
	find_key_folders(&loader, loader.local, true);
	if (policy_uses(policy, "whole-repository") && policy->repository.trusted) {
		policy->configured = policy->project;
		policy->project = xstrdup(policy->repository.top);
	}
	*ret = TAKE(policy);
	return 0;
}
