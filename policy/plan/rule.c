#include "policy/plan/rule.h"

#include "common/base/text.h"
#include "policy/plan/access.h"

#define MOST_LAYERS 100000

static const char *const manner_names[] = { "", "allow", "allow-literal", "deny" };

void rules_clear(struct rules *rules)
{
	VEC_EACH(rule, rules) {
		free(rule->operand);
		free(rule->text);
		source_clear(&rule->source);
	}
	free(rules->items);
}

bool rule_was_chosen(const struct rule *rule)
{
	return rule->stated && rule->strength >= STRENGTH_EXPLICIT &&
	       (rule->source.kind == SOURCE_FILE || rule->source.kind == SOURCE_COMMAND_LINE);
}

json_t *rule_to_json(const struct rule *rule)
{
	const struct source *source = &rule->source;

	return must_alloc(json_pack(
		"{so so ss* so s[soi]}", "text", json_from_bytes(rule->text), "source",
		json_from_bytes(source->text), "kind",
		rule->directive == D_NONE ? NULL : directives[rule->directive].name, "operand",
		json_from_bytes(rule->operand), "origin", source_kind_names[source->kind],
		json_from_bytes(source->name), source->line));
}

/* Records of limen 0.1 have only a rule's text and its source's, so the rest is recovered. */
static struct rule upgrade(const char *text, const char *source)
{
	AUTO_FREE char *word = xstrndup(text, strcspn(text, " "));
	AUTO_FREE char *file = xstrdup(source);
	const char *operand = text + strlen(word);
	char *colon = strrchr(file, ':');
	unsigned line = colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0;
	struct rule rule = { .directive = directive_find(word),
			     .operand = xstrdup(operand + (*operand == ' ')),
			     .text = xstrdup(text) };

	for (enum source_kind kind = SOURCE_MODULE; kind < SOURCE_KIND_COUNT; kind++) {
		const char *name = source + strlen(source_kind_names[kind]);

		if (!line && text_starts_with(source, source_kind_names[kind])) {
			rule.source = source_make(kind, name + (*name == ' '), 0);
			return rule;
		}
	}
	if (line)
		*colon = '\0';
	rule.source = source_make(SOURCE_FILE, file, line);
	return rule;
}

struct rule rule_from_json(const json_t *json)
{
	const json_t *origin = json_object_get(json, "origin");
	AUTO_FREE char *text = json_text_at(json, "text");
	AUTO_FREE char *source = json_text_at(json, "source");
	AUTO_FREE char *directive = json_text_at(json, "kind");
	AUTO_FREE char *name = json_to_bytes(json_array_get(origin, 1));
	int kind = name_index(source_kind_names, SOURCE_KIND_COUNT,
			      json_string_value(json_array_get(origin, 0)));

	if (kind < 0)
		return upgrade(text, source);
	return (struct rule){
		.directive = directive_find(directive),
		.operand = json_text_at(json, "operand"),
		.source = source_make(kind, name, json_integer_value(json_array_get(origin, 2))),
		.text = TAKE(text),
	};
}

void rules_to_json(const struct rules *rules, json_t *plan)
{
	json_t *all = json_array(), *stated = json_array();

	VEC_EACH(rule, rules) {
		json_array_append_new(all, rule_to_json(rule));
		if (rule->stated)
			json_array_append_new(
				stated,
				json_pack("{ss so si si ss* si}", "name",
					  directives[rule->directive].name, "operand",
					  json_from_bytes(rule->operand), "layer", rule->layer,
					  "strength", rule->strength, "sandbox_exec",
					  rule->manner ? manner_names[rule->manner] : NULL, "rule",
					  (int)(rule - rules->items)));
	}
	json_object_set_new(plan, "rules", all);
	json_object_set_new(plan, "directives", stated);
}

/* A denial needs no approval, so nothing that would still grant may pass for one. */
static bool fits_manner(enum directive_id id, int manner)
{
	if (manner == MANNER_DENY)
		return id == D_HIDE || id == D_RO;
	return manner == MANNER_PLAIN || (manner > 0 && (id == D_RO || id == D_RW));
}

static bool read_statement(json_t *json, struct rules *rules)
{
	const char *name = "", *manner_name = "";
	int layer, strength, index;
	json_t *operand;
	bool whole = json_unpack(json, "{ss so si si si s?s}", "name", &name, "operand", &operand,
				 "layer", &layer, "strength", &strength, "rule", &index,
				 "sandbox_exec", &manner_name) == 0;
	enum directive_id id = directive_find(name);
	int manner = name_index(manner_names, ARRAY_SIZE(manner_names), manner_name);

	if (!whole || id == D_NONE || !json_is_string(operand) || !fits_manner(id, manner) ||
	    layer < 0 || layer > MOST_LAYERS || strength < 0 || strength > STRENGTH_GLOB ||
	    index < 0 || (size_t)index >= rules->count)
		return false;

	struct rule *rule = &rules->items[index];

	free(rule->operand);
	*rule = (struct rule){ id,     json_to_bytes(operand), 0,	  true, layer, strength,
			       manner, rule->source,	       rule->text };
	return true;
}

int rules_from_json(const json_t *plan, struct rules *rules)
{
	int damaged = -1;
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(plan, "rules"), i, item)
		VEC_PUSH(rules, rule_from_json(item));
	json_array_foreach(json_object_get(plan, "directives"), i, item)
		if (!read_statement(item, rules) && damaged < 0)
			damaged = (int)i;
	return damaged;
}
