#include "supervisor/report/group.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"

#define CROWD 4
#define BRIEF_ROWS 5

static bool belong_together(const struct row *a, const struct row *b)
{
	const struct record_access *x = row_access(a), *y = row_access(b);

	return a->folder == b->folder && a->known == b->known && a->fails == b->fails &&
	       x->level == y->level && x->verdict == y->verdict &&
	       strcmp(row_rule(a)->text, row_rule(b)->text) == 0 &&
	       strcmp(x->reason ?: x->sensitive ?: "", y->reason ?: y->sensitive ?: "") == 0;
}

bool group_next(const struct report *report, struct group *group)
{
	size_t start = group->rows ? (size_t)(group->rows - report->rows.items) + group->count : 0;

	if (start == report->rows.count)
		return false;
	*group = (struct group){ &report->rows.items[start], 1 };
	while (start + group->count < report->rows.count &&
	       belong_together(group->rows, &group->rows[group->count]))
		group->count++;
	return true;
}

size_t group_brief(const struct group *group)
{
	return group->count <= BRIEF_ROWS + 1 ? group->count : BRIEF_ROWS;
}

static void add_permit(const struct refusal *refusal, json_t *seen, struct permits *permits)
{
	AUTO_FREE char *option = permit_option(refusal);

	if (!option || json_object_get(seen, option))
		return;

	AUTO_FREE char *line = permit_line(refusal);

	json_object_set_new_nocheck(seen, option, json_true());
	strings_add(&permits->options, option);
	strings_add(&permits->lines, line);
	if (permits->replaces || !permit_replaces_rule(refusal))
		return;

	AUTO_FREE char *rule = text_escape(refusal->rule->text);

	permits->replaces = xasprintf(
		"in place of %s%s",
		refusal->rule->source.kind == SOURCE_COMMAND_LINE ? "--" : "the rule ", rule);
}

/* Whether enough files of one folder were refused changing, or else reading, to name the folder. */
static bool is_crowd(const struct group *group, const char *folder, bool changes)
{
	const struct row *first = group->rows;
	const struct rule *rule = row_rule(first);
	const char *previous = "";
	size_t targets = 0;

	/* A pattern for the files would outrank a grant of their folder. */
	if (row_access(first)->level == LEVEL_ALERT ||
	    row_access(first)->verdict != VERDICT_DENIED ||
	    path_within(row_record(first)->home, folder) || path_within(folder, "/dev") ||
	    is_blanked(folder) ||
	    (rule->directive == D_HIDE && !path_within(folder, rule->operand)))
		return false;
	for (size_t i = 0; i < group->count && targets < CROWD; i++) {
		const struct record_access *access = row_access(&first[i]);

		if (access->op == OP_CONNECT || op_changes(access->op) != changes)
			continue;
		targets += strcmp(access->target, previous) != 0;
		previous = access->target;
	}
	return targets == CROWD;
}

void group_permits(const struct group *group, size_t shown, struct permits *permits)
{
	struct refusal whole = row_own_refusal(group->rows);
	AUTO_FREE char *folder =
		whole.target[0] == '/' && shown < group->count ? path_parent(whole.target) : NULL;
	AUTO_JSON json_t *seen = must_alloc(json_object());
	bool changes = folder && is_crowd(group, folder, true);
	bool reads = changes || (folder && is_crowd(group, folder, false));

	if (reads) {
		whole.op = changes ? OP_WRITE : OP_READ;
		whole.target = folder;
		whole.missing = false;
		whole.directory = true;
		add_permit(&whole, seen, permits);
	}
	/* A folder on the way to a file has no permit of its own, so go on until there is one. */
	for (size_t i = 0; i < shown || (!permits->options.count && i < group->count); i++) {
		const struct row *row = group->rows[i].writer ?: &group->rows[i];
		struct refusal refusal = row_refusal(row);
		bool covered =
			refusal.op != OP_CONNECT && (op_changes(refusal.op) ? changes : reads);

		if (!covered && sighting_has_permit(row->sightings))
			add_permit(&refusal, seen, permits);
	}
}

void permits_clear(struct permits *permits)
{
	strings_clear(&permits->options);
	strings_clear(&permits->lines);
	free(TAKE(permits->replaces));
}

const struct record_command *rows_likeliest_command(const struct report *report,
						    const struct row *rows, size_t count)
{
	AUTO(command_ids_clear) struct command_ids numbers = { 0 };
	const struct record_command *found = NULL;

	if (rows->culprit)
		return report_command(report, rows->culprit).command;
	rows_commands(report, rows, count, &numbers);
	for (size_t i = 0; i < numbers.count; i++) {
		const struct record_command *command =
			report_command(report, command_ids_items(&numbers)[i]).command;

		if (!found || (command->package && !found->package))
			found = command;
	}
	return found;
}
