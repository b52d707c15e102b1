#include "policy/language/layers.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/parse.h"

void layers_clear(struct layers *layers)
{
	VEC_EACH(layer, layers)
		statements_clear(layer);
	free(layers->items);
	*layers = (struct layers){ 0 };
}

int layers_read_shipped(struct statements *list, const struct reader *reader, const char *folder,
			const char *name, struct error *err)
{
	return parse_policy(reader, shipped_text(folder, name), list, err);
}

/* Line order never matters, so a layer may not say two things about one setting. */
static int check_settings(const struct statements *list, struct error *err)
{
	const struct statement *seen[DIRECTIVE_COUNT] = { 0 };
	int r = 0;

	VEC_EACH(statement, list) {
		const struct statement *earlier = seen[statement->id];

		if (statement->strength != STRENGTH_EXPLICIT)
			continue;
		if (!earlier)
			seen[statement->id] = statement;
		else if (directives[statement->id].setting &&
			 strcmp(earlier->operand, statement->operand) != 0)
			r = statement_conflict(earlier, statement, err);
	}

	const struct statement *rule = seen[D_NET] ?: seen[D_NET_DENY] ?: seen[D_HTTP] ?: seen[D_SECRET];

	if (rule && seen[D_NETWORK] && seen[D_NETWORK]->value == NETWORK_ON)
		r = fail(err, EINVAL,
			 "%s: '%s' has no effect beside 'network on' (%s); use 'network filter'",
			 rule->source.text, directives[rule->id].name,
			 seen[D_NETWORK]->source.text);
	return r;
}

static int add_profile(struct statements *list, const struct statement *profile, struct error *err)
{
	struct reader reader = {
		.kind = SOURCE_PROFILE,
		.name = profile->operand,
		.home = "/",
		.origin = ORIGIN_DEFAULT,
		.strength = profile->strength == STRENGTH_BUNDLE ? STRENGTH_BUNDLE_PROFILE
								 : STRENGTH_PROFILE,
		.untrusted = profile->untrusted,
	};

	return layers_read_shipped(list, &reader, "profiles", profile->operand, err);
}

int layers_add(struct layers *layers, struct statements *list, struct error *err)
{
	struct statements layer = { 0 };
	const struct statement *profile = NULL;
	int r = check_settings(list, err);

	VEC_EACH(statement, list)
		if (statement->id == D_PROFILE)
			profile = statement;
	if (r == 0 && profile)
		r = add_profile(&layer, profile, err);
	statements_take(&layer, list);
	VEC_PUSH(layers, layer);
	return r;
}

static int add_sandbox_exec(struct layers *layers, struct policy *policy,
			    const struct reader *reader, const char *text, struct error *err)
{
	struct statements list = { 0 };
	int r = parse_sandbox_exec(reader, text, &list, &policy->warnings, err);

	VEC_EACH(statement, &list) {
		struct statements layer = { 0 };

		VEC_PUSH(&layer, *statement);
		VEC_PUSH(layers, layer);
	}
	free(list.items);
	return r;
}

int layers_add_file(struct layers *layers, struct policy *policy, struct reader reader,
		    const char *path, struct error *err)
{
	const char *in_project = path_below(path, policy->project);
	AUTO_FREE char *name =
		in_project ? xstrdup(in_project) : path_abbreviate(path, policy->home);
	AUTO_FREE char *text = NULL;
	bool from_project = reader.untrusted && reader.origin == ORIGIN_FILE;
	int r = parse_read_file(path, name, from_project, &text, err);

	if (r < 0)
		return r;
	reader.kind = SOURCE_FILE;
	reader.name = name;
	strings_add(&policy->files, path);
	if (text_ends_with(path, ".sb"))
		return add_sandbox_exec(layers, policy, &reader, text, err);

	struct statements list = { 0 };

	r = parse_policy(&reader, text, &list, err);
	return layers_add(layers, &list, err) ?: r;
}

const struct statement *layers_last(const struct layers *layers, enum directive_id id)
{
	const struct statement *last = NULL;

	VEC_EACH(layer, layers)
		VEC_EACH(statement, layer)
			if (statement->id == id)
				last = statement;
	return last;
}

void layers_insert(struct layers *layers, size_t index, struct layers *from)
{
	size_t later = layers->count - index;

	if (!from->count)
		return;
	VEC_EACH(layer, from)
		VEC_PUSH(layers, *layer);
	memmove(layers->items + index + from->count, layers->items + index,
		later * sizeof(*layers->items));
	memcpy(layers->items + index, from->items, from->count * sizeof(*from->items));
	free(from->items);
	*from = (struct layers){ 0 };
}
