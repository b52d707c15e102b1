#include "supervisor/proxy/setup.h"

#include "policy/judge/requests.h"

int setup_read(const json_t *json, struct proxy_setup *setup, struct error *err)
{
	const json_t *entry;
	size_t i;
	int r = 0;

	setup->roots = json_text_at(json, "roots");
	setup->earliest = json_integer_value(json_object_get(json, "earliest"));
	setup->latest = json_integer_value(json_object_get(json, "latest"));
	json_array_foreach(json_object_get(json, "secrets"), i, entry)
		VEC_PUSH(&setup->secrets,
			 { json_text_at(entry, "name"), json_text_at(entry, "stand_in"),
			   json_text_at(entry, "value") });
	json_array_foreach(json_object_get(json, "rules"), i, entry) {
		AUTO_FREE char *directive = json_text_at(entry, "directive");
		AUTO_FREE char *operand = json_text_at(entry, "operand");
		AUTO_FREE char *text = json_text_at(entry, "text");

		strings_add(&setup->rule_texts, text);
		r = r ?: web_rules_add(&setup->rules, directive_find(directive), operand, i, err);
	}
	if (r == 0 && (!setup->rules.count || setup->secrets.count > SECRET_LIMIT))
		return fail(err, EINVAL, "the set-up makes no sense; install limen anew");
	return r;
}

void setup_clear(struct proxy_setup *setup)
{
	VEC_EACH(secret, &setup->secrets) {
		free(secret->name);
		free(secret->stand_in);
		free(secret->value);
	}
	free(setup->secrets.items);
	web_rules_clear(&setup->rules);
	strings_clear(&setup->rule_texts);
	free(setup->roots);
}

uint64_t setup_secrets_for(const struct proxy_setup *setup, const char *host, uint16_t port)
{
	uint64_t set = 0;

	VEC_EACH(rule, &setup->rules) {
		if (rule->directive != D_SECRET || !web_rule_covers(rule, host, port))
			continue;
		for (size_t i = 0; i < setup->secrets.count; i++)
			if (strcmp(setup->secrets.items[i].name, rule->name) == 0)
				set |= UINT64_C(1) << i;
	}
	return set;
}
