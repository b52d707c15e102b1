/* The defaults, the automatic modules and the hermetic bundle come from this limen, so a record
 * cannot pass its own rules off as those. All else is stated again on top of them. */
#include "supervisor/repeat/restore.h"

#include <sys/param.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compile.h"
#include "policy/plan/access.h"

#define BLANK "=" BLANK_MARK

struct restorer {
	const struct restore_request *request;
	const struct rules *recorded;
	bool hermetic, minimal_host;
	unsigned bundle_layer; /* the record's that named --hermetic */
	unsigned first_layer;  /* ours that stands for the record's layer 0 */
	struct policy *policy;
	struct policy *current; /* what the checkout's own files say now; NULL if unreadable */
	struct error *err;
};

static void restorer_clear(struct restorer *restorer)
{
	policy_free(restorer->policy);
	policy_free(restorer->current);
}

static struct policy_request request_for(const struct restorer *restorer, enum config_scope scope)
{
	const struct restore_request *wanted = restorer->request;

	return (struct policy_request){
		.workdir = wanted->project,
		.record = wanted->new_record,
		.config = scope,
		.hermetic = restorer->hermetic,
		.command = wanted->record->command.items,
	};
}

static void add_recorded(const struct restorer *restorer, enum directive_id id,
			 struct policy_request *request)
{
	VEC_EACH(recorded, restorer->recorded)
		if (recorded->stated && recorded->directive == id)
			VEC_PUSH(&request->arguments, { .id = id, .value = recorded->operand });
}

/* What lies beneath the record's rules. The defaults depend on `host` and `drop`. */
static int load_base(struct restorer *restorer)
{
	struct policy_request request = request_for(restorer, CONFIG_NONE);
	char minimal[] = "minimal";

	if (restorer->request->policy) {
		strings_add(&request.files, restorer->request->policy);
	} else {
		add_recorded(restorer, D_DROP, &request);
		if (!request.hermetic && restorer->minimal_host)
			VEC_PUSH(&request.arguments, { .id = D_HOST, .value = minimal });
	}

	int r = policy_load(&request, &restorer->policy, restorer->err);

	free(request.arguments.items);
	strings_clear(&request.files);
	return r;
}

static bool load_current(struct restorer *restorer)
{
	struct policy_request request = request_for(restorer, CONFIG_ALL);
	struct error ignored = { 0 };

	add_recorded(restorer, D_USE, &request);

	int r = policy_load(&request, &restorer->current, &ignored);

	free(request.arguments.items);
	return r == 0;
}

/* Like a project file, a record from elsewhere cannot undo what the user keeps out. It chooses
 * --hermetic itself, so that does not leave the global config out here. */
static int keep_restrictions(const struct restorer *restorer, struct statements *list)
{
	struct policy_request request = request_for(restorer, CONFIG_ALL);
	AUTO(policy_free_slot) struct policy *own = NULL;

	request.hermetic = false;

	int r = policy_load(&request, &own, restorer->err);

	if (r < 0)
		return r;
	VEC_EACH(statement, &own->statements) {
		if (statement->origin < ORIGIN_USER_MODULE ||
		    directives[statement->id].strictness != ALWAYS_NARROWS)
			continue;
		VEC_PUSH(list, *statement)->layer = restorer->first_layer;
		*statement = (struct statement){ 0 };
	}
	return 0;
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

/* Records hold no values, but the file or module that set a variable may still have it. */
static const struct statement *find_value(struct restorer *restorer, const struct rule *recorded)
{
	size_t name = strcspn(recorded->operand, "=");
	const struct statement *found = NULL;

	if (restorer->current || load_current(restorer))
		VEC_EACH(statement, &restorer->current->statements)
			if (statement->id == D_ENV &&
			    statement->source.kind == recorded->source.kind &&
			    strcmp(statement->source.name, recorded->source.name) == 0 &&
			    strncmp(statement->operand, recorded->operand, name + 1) == 0)
				found = statement;
	return found;
}

static int restate_variable(struct restorer *restorer, const struct rule *recorded,
			    struct reader reader, struct statements *list)
{
	const struct statement *found = find_value(restorer, recorded);
	AUTO_FREE char *name = xstrndup(recorded->operand, strcspn(recorded->operand, "="));

	if (found) {
		/* The project's file may have come to take it from one of the caller's. */
		reader.untrusted |= found->untrusted && strchr(found->written, '$');
		return statements_add(list, &reader, recorded->source.line, D_ENV, found->operand,
				      found->written, restorer->err);
	}
	if (!getenv(name))
		return fail(restorer->err, ENODATA,
			    "the run set %s (%s), and records hold no values; supply it: %s=VALUE "
			    "limen replay",
			    name, recorded->source.text, name);
	return statements_add(list, &reader, recorded->source.line, D_ENV, name, name,
			      restorer->err);
}

static bool is_of_module(const struct rule *recorded)
{
	return recorded->source.kind == SOURCE_MODULE;
}

static bool is_of_bundle(enum strength strength)
{
	return strength == STRENGTH_BUNDLE || strength == STRENGTH_BUNDLE_PROFILE;
}

static bool is_wanted(const struct restorer *restorer, const struct rule *recorded)
{
	if (restorer->request->policy)
		return directives[recorded->directive].replayed_unasked &&
		       !policy_setting(restorer->policy, recorded->directive);
	if (recorded->directive == D_DROP) /* it has had its effect, but may need approval */
		return !restorer->request->trusted;
	if (recorded->layer == 0 || recorded->directive == D_COMMAND ||
	    recorded->directive == D_USE || is_of_bundle(recorded->strength))
		return false;
	return !is_of_module(recorded) || !policy_uses(restorer->policy, recorded->source.name);
}

/* A request is judged against earlier layers. So the layer that named --hermetic becomes one for
 * each strength, and what loosens the bundle is asked about even where it is the default. */
static unsigned layer_for(const struct restorer *restorer, unsigned layer, enum strength strength)
{
	unsigned bundle = restorer->bundle_layer, shift = 0;

	if (layer >= bundle)
		shift = layer > bundle ? STRENGTH_EXPLICIT : MIN(strength, STRENGTH_EXPLICIT);
	return restorer->first_layer + layer + shift;
}

static int restate(struct restorer *restorer, const struct rule *recorded, struct statements *list)
{
	AUTO_FREE char *operand = relocate(restorer, recorded->operand);
	bool trusted = restorer->request->trusted;
	struct reader reader = {
		.kind = recorded->source.kind,
		.name = recorded->source.name,
		.home = restorer->policy->home,
		.base = restorer->policy->project,
		.origin = !is_of_module(recorded) ? ORIGIN_FILE
			  : trusted		  ? ORIGIN_SHIPPED_MODULE
						  : ORIGIN_USER_MODULE,
		.strength = recorded->strength,
		.untrusted = !trusted && !directives[recorded->directive].replayed_unasked,
	};

	if (recorded->directive != D_ENV && is_blanked(operand))
		return fail(restorer->err, ENODATA,
			    "the rule '%s %s' held a variable's value, which records leave out; "
			    "give the whole policy with --policy",
			    directives[recorded->directive].name, operand);

	int r = recorded->directive == D_ENV && text_ends_with(operand, BLANK)
			? restate_variable(restorer, recorded, reader, list)
			: statements_add(list, &reader, recorded->source.line, recorded->directive,
					 operand, operand, restorer->err);

	if (r == 0) {
		struct statement *added = &list->items[list->count - 1];

		added->layer = layer_for(restorer, recorded->layer, recorded->strength);
		added->manner = recorded->manner;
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
	int r = 0;

	restorer->first_layer = all->items[all->count - 1].layer + 1;
	if (!restorer->request->trusted && !restorer->request->policy)
		r = keep_restrictions(restorer, &list);
	VEC_EACH(recorded, restorer->recorded)
		if (r != -E2BIG && recorded->stated && is_wanted(restorer, recorded))
			r = restate(restorer, recorded, &list) ?: r;
	VEC_EACH(statement, all)
		if (is_of_bundle(statement->strength))
			statement->layer =
				layer_for(restorer, restorer->bundle_layer, statement->strength);
	statements_take(all, &list);
	sort_statements(all);
	return r;
}

static int restore_directory(struct restorer *restorer)
{
	const struct record *record = restorer->request->record;
	struct policy *policy = restorer->policy;
	AUTO_FREE char *named = relocate(restorer, record->cwd);

	if (is_blanked(named))
		return fail(restorer->err, ENODATA,
			    "the run started in %s, whose name held a variable's value; records "
			    "leave those out, so it cannot be replayed",
			    named);
	free(policy->cwd);
	policy->cwd = realpath(named, NULL);
	/* The command is looked for there, and made visible. */
	if (policy->cwd && !restorer->request->trusted &&
	    !path_within(policy->cwd, policy->project))
		free(TAKE(policy->cwd));
	if (!policy->cwd)
		policy->cwd = xstrdup(policy->project);
	return 0;
}

static int read_recorded(struct restorer *restorer)
{
	const struct record *record = restorer->request->record;
	const json_t *policy = json_object_get(record->header, "policy");
	const json_t *stated = json_object_get(policy, "directives");
	AUTO_FREE char *damaged =
		json_text_at(json_array_get(stated, record->damaged_rule), "name");

	if (!json_array_size(stated) || !record->command.count)
		return fail(restorer->err, EBADMSG, "the record %s holds no policy or no command",
			    record->path);
	if (record->damaged_rule >= 0)
		return fail(restorer->err, EBADMSG,
			    "the record's policy is damaged or from a newer limen, at '%s'",
			    damaged);
	restorer->recorded = &record->rules;
	restorer->hermetic = json_is_true(json_object_get(policy, "hermetic"));
	VEC_EACH(rule, &record->rules) {
		if (rule->stated && rule->strength == STRENGTH_BUNDLE)
			restorer->bundle_layer = rule->layer;
		if (rule->stated && rule->directive == D_HOST)
			restorer->minimal_host = rule_is(rule, D_HOST, "minimal");
	}
	return 0;
}

int restore_plan(const struct restore_request *request, const struct plan **ret, struct error *err)
{
	AUTO(restorer_clear) struct restorer restorer = { .request = request, .err = err };
	int r = read_recorded(&restorer);

	r = r ?: load_base(&restorer);
	r = r ?: restate_all(&restorer);
	r = r ?: restore_directory(&restorer);
	if (r == 0 && restorer.hermetic)
		restorer.policy->project_alias = xstrdup(request->record->project);
	return r ?: plan_compile(restorer.policy, ret, err);
}
