#include "supervisor/record/grant.h"

#include "supervisor/record/line_types.h"

/* Rules keep their numbers, so the later list serves for every access. */
bool grant_take(struct record *record, json_t *line)
{
	json_t *policy = json_object_get(line, "policy"), *rule;
	struct rules rules = { 0 };
	int damaged = rules_from_json(policy, &rules);
	size_t i;

	if (rules.count <= record->rules.count) {
		rules_clear(&rules);
		return false;
	}
	rules_clear(&record->rules);
	json_decref(record->policy);
	record->rules = rules;
	record->damaged_rule = damaged;
	record->policy = json_incref(policy);
	json_array_foreach(json_object_get(line, "rules"), i, rule)
		VEC_PUSH(&record->grants, { line_number(line, "ms"), json_integer_value(rule),
					    json_is_true(json_object_get(line, "once")) });
	return true;
}
