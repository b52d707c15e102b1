/* The record may come from anyone: no name or number in it is taken on trust. */
#include "supervisor/repeat/recorded.h"

#include <string.h>

#include "policy/access.h"

#define MOST_LAYERS 100000

/* A denial needs no approval, so nothing that would still grant may pass for one. */
static bool fits_manner(enum directive_id id, int manner)
{
	if (manner == MANNER_DENY)
		return id == D_HIDE || id == D_RO;
	return manner == MANNER_PLAIN || (manner > 0 && (id == D_RO || id == D_RW));
}

static int read_directive(const struct record *record, json_t *json, struct recorded_policy *policy,
			  struct error *err)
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

	if (!whole || !directive || !json_is_string(operand) ||
	    !fits_manner((enum directive_id)(directive - directives), manner) || layer < 0 ||
	    layer > MOST_LAYERS || strength < 0 || strength > STRENGTH_GLOB)
		return fail(err, EBADMSG,
			    "the record's policy is damaged or from a newer limen, at '%s'", name);

	const struct recorded *added =
		VEC_PUSH(&policy->directives,
			 { (enum directive_id)(directive - directives), json_to_bytes(operand),
			   record_rule(record, (uint32_t)rule)->source, (unsigned)layer,
			   (enum strength)strength, (enum manner)manner });

	if (added->strength == STRENGTH_BUNDLE)
		policy->bundle_layer = added->layer;
	if (added->id == D_HOST)
		policy->minimal_host = strcmp(added->operand, "minimal") == 0;
	return 0;
}

int recorded_read(const struct record *record, struct recorded_policy *ret, struct error *err)
{
	const json_t *policy = json_object_get(record->header, "policy");
	const json_t *list = json_object_get(policy, "directives");
	int r = 0;

	if (!json_array_size(list) || !record->command.count)
		return fail(err, EBADMSG, "the record %s holds no policy or no command",
			    record->path);
	ret->hermetic = json_is_true(json_object_get(policy, "hermetic"));
	for (size_t i = 0; r == 0 && i < json_array_size(list); i++)
		r = read_directive(record, json_array_get(list, i), ret, err);
	return r;
}

void recorded_clear(struct recorded_policy *policy)
{
	VEC_EACH(recorded, &policy->directives)
		free(recorded->operand);
	free(policy->directives.items);
	*policy = (struct recorded_policy){ 0 };
}
