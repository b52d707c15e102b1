/* The defaults, the automatic modules and the hermetic bundle come from this limen, so a record
 * cannot pass its own rules off as those. All else is stated again on top of them. */
#include "supervisor/repeat/restore.h"

#include "policy/access.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/compile.h"
#include "supervisor/repeat/alias.h"

#define BLANK "=***"
#define MOST_LAYERS 100000

/* One entry of the record's `directives`. */
struct recorded {
	enum directive_id id;
	char *operand;
	const char *source;
	unsigned layer;
	enum strength strength;
	enum manner manner;
};

struct restorer {
	const struct restore_request *request;
	VEC(struct recorded) recorded;
	struct policy *policy;
	struct policy *current; /* what the checkout's own files say now; NULL if unreadable */
	struct error *err;
};

static void restorer_clear(struct restorer *restorer)
{
	VEC_EACH(recorded, &restorer->recorded)
		free(recorded->operand);
	free(restorer->recorded.items);
	policy_free(restorer->policy);
	policy_free(restorer->current);
}

static json_t *recorded_policy(const struct restorer *restorer, const char *key)
{
	return json_object_get(json_object_get(restorer->request->record->header, "policy"), key);
}

static int read_directive(struct restorer *restorer, json_t *json)
{
	static const char *const manners[] = { "", "allow", "allow-literal", "deny" };
	const char *name = "", *manner_name = "";
	int layer, strength, rule;
	json_t *operand;
	bool whole = json_unpack(json, "{ss so si si si s?s}", "name", &name, "operand", &operand,
				 "layer", &layer, "strength", &strength, "rule", &rule,
				 "sandbox_exec", &manner_name) == 0;
	const struct directive *directive = directive_find(name);
	int manner = name_index(manners, ARRAY_SIZE(manners), manner_name);

	if (!whole || !directive || !json_is_string(operand) || manner < 0 || layer < 0 ||
	    layer > MOST_LAYERS || strength < 0 || strength > STRENGTH_GLOB)
		return fail(restorer->err, EBADMSG,
			    "the record's policy is damaged or from a newer limen, at '%s'", name);
	VEC_PUSH(&restorer->recorded,
		 { (enum directive_id)(directive - directives), json_to_bytes(operand),
		   record_rule(restorer->request->record, (uint32_t)rule)->source, (unsigned)layer,
		   (enum strength)strength, (enum manner)manner });
	return 0;
}

static int read_directives(struct restorer *restorer)
{
	const json_t *list = recorded_policy(restorer, "directives");
	int r = 0;

	if (!json_array_size(list) || !restorer->request->record->command.count)
		return fail(restorer->err, EBADMSG, "the record %s holds no policy or no command",
			    restorer->request->record->path);
	for (size_t i = 0; r == 0 && i < json_array_size(list); i++)
		r = read_directive(restorer, json_array_get(list, i));
	return r;
}

static int load(struct restorer *restorer, enum config_scope scope, struct policy **ret,
		struct error *err)
{
	const struct restore_request *wanted = restorer->request;
	bool for_values = scope == CONFIG_ALL;
	struct policy_request request = {
		.workdir = wanted->project,
		.record = wanted->new_record,
		.config = scope,
		.hermetic = json_is_true(recorded_policy(restorer, "hermetic")),
		.command = wanted->record->command.items,
	};

	VEC_EACH(recorded, &restorer->recorded)
		if (!wanted->policy && recorded->id == (for_values ? D_USE : D_DROP))
			VEC_PUSH(&request.arguments, { recorded->id, recorded->operand });
	if (wanted->policy)
		strings_add(&request.files, wanted->policy);

	int r = policy_load(&request, ret, err);

	free(request.arguments.items);
	strings_clear(&request.files);
	return r;
}

/* The recorded project and home stand for ours. The caller frees the result. */
static char *relocate(const struct restorer *restorer, const char *path)
{
	const struct record *record = restorer->request->record;
	const char *in_project = record->project[0] ? path_below(path, record->project) : NULL;
	const char *in_home = record->home[0] ? path_below(path, record->home) : NULL;

	if (path[0] == '/' && in_project)
		return path_join(restorer->policy->project, in_project);
	return path[0] == '/' && in_home ? path_join(restorer->policy->home, in_home)
					 : xstrdup(path);
}

/* Records hold no values. The same file or module may still have it, or else the caller. */
static char *recover_variable(struct restorer *restorer, const struct recorded *recorded)
{
	size_t length = strcspn(recorded->operand, "="), file = strcspn(recorded->source, ":");
	AUTO_FREE char *name = xstrndup(recorded->operand, length);
	struct error ignored = { 0 };
	const char *found = NULL;

	if (restorer->current || load(restorer, CONFIG_ALL, &restorer->current, &ignored) == 0)
		VEC_EACH(statement, &restorer->current->statements)
			if (statement->id == D_ENV && strcspn(statement->source, ":") == file &&
			    strncmp(statement->source, recorded->source, file) == 0 &&
			    strncmp(statement->operand, recorded->operand, length + 1) == 0)
				found = statement->operand;
	if (!found && !getenv(name)) {
		error_add(restorer->err, 0,
			  "the run set %s (%s), and records hold no values; supply it: %s=VALUE "
			  "limen replay",
			  name, recorded->source, name);
		return NULL;
	}
	return xstrdup(found ?: name);
}

static bool is_harmless(enum directive_id id)
{
	return id == D_CLOCK || id == D_SEED || id == D_TIMEOUT;
}

static bool is_of_module(const struct recorded *recorded)
{
	return text_starts_with(recorded->source, "module ");
}

static bool is_wanted(const struct restorer *restorer, const struct recorded *recorded)
{
	if (restorer->request->policy)
		return is_harmless(recorded->id) && !policy_setting(restorer->policy, recorded->id);
	if (recorded->layer == 0 || recorded->id == D_COMMAND || recorded->id == D_USE ||
	    recorded->id == D_DROP || recorded->strength == STRENGTH_BUNDLE ||
	    recorded->strength == STRENGTH_BUNDLE_PROFILE)
		return false;
	return !is_of_module(recorded) ||
	       !policy_uses(restorer->policy, recorded->source + strlen("module "));
}

static int restate(struct restorer *restorer, const struct recorded *recorded, unsigned first_layer,
		   struct statements *list)
{
	bool blank = recorded->id == D_ENV && text_ends_with(recorded->operand, BLANK);
	AUTO_FREE char *operand = blank ? recover_variable(restorer, recorded)
					: relocate(restorer, recorded->operand);
	bool trusted = restorer->request->trusted;
	struct reader reader = {
		.name = recorded->source,
		.home = restorer->policy->home,
		.base = restorer->policy->project,
		.origin = !is_of_module(recorded) ? ORIGIN_FILE
			  : trusted		  ? ORIGIN_SHIPPED_MODULE
						  : ORIGIN_USER_MODULE,
		.strength = recorded->strength,
		.untrusted = !trusted && !is_harmless(recorded->id),
	};

	if (!operand)
		return -ENODATA;

	int r = statements_add(list, &reader, 0, recorded->id, operand, operand, restorer->err);

	if (r == 0) {
		list->items[list->count - 1].layer = first_layer + recorded->layer;
		list->items[list->count - 1].manner = recorded->manner;
	}
	return r;
}

static bool comes_after(const struct statement *a, const struct statement *b)
{
	return a->layer != b->layer ? a->layer > b->layer : a->strength > b->strength;
}

/* Keeps the order of equals, and is quick since nearly all are in place. */
static void sort_statements(struct statements *list)
{
	for (size_t i = 1; i < list->count; i++) {
		struct statement moving = list->items[i];
		size_t at = i;

		for (; at > 0 && comes_after(&list->items[at - 1], &moving); at--)
			list->items[at] = list->items[at - 1];
		list->items[at] = moving;
	}
}

static int restate_all(struct restorer *restorer)
{
	struct statements *all = &restorer->policy->statements;
	AUTO(statements_clear) struct statements list = { 0 };
	unsigned first_layer = all->items[all->count - 1].layer + 1, bundle_layer = 0;
	int r = 0;

	VEC_EACH(recorded, &restorer->recorded) {
		if (recorded->strength == STRENGTH_BUNDLE)
			bundle_layer = recorded->layer;
		if (r != -E2BIG && is_wanted(restorer, recorded))
			r = restate(restorer, recorded, first_layer, &list) ?: r;
	}
	VEC_EACH(statement, all)
		if (statement->strength == STRENGTH_BUNDLE ||
		    statement->strength == STRENGTH_BUNDLE_PROFILE)
			statement->layer = first_layer + bundle_layer;
	statements_take(all, &list);
	sort_statements(all);
	return r;
}

static void restore_directory(struct restorer *restorer)
{
	const struct record *record = restorer->request->record;
	struct policy *policy = restorer->policy;
	AUTO_FREE char *named = relocate(restorer, record->cwd);

	free(policy->cwd);
	policy->cwd = realpath(named, NULL) ?: xstrdup(policy->project);
}

int restore_plan(const struct restore_request *request, struct plan **ret, struct error *err)
{
	AUTO(restorer_clear) struct restorer restorer = { .request = request, .err = err };
	int r = read_directives(&restorer);

	r = r ?: load(&restorer, CONFIG_NONE, &restorer.policy, err);
	r = r ?: restate_all(&restorer);
	if (r < 0)
		return r;
	restore_directory(&restorer);
	r = plan_compile(restorer.policy, ret, err);
	if (r == 0 && (*ret)->hermetic)
		alias_project(*ret, request->record->project);
	return r;
}
