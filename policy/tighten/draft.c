#include "policy/tighten/draft.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/advice/permit.h"

#define TARGETS_IN_A_NOTE 6

char *draft_line(const struct draft *draft, enum directive_id id, const char *operand)
{
	bool is_path = operand[0] == '/';
	AUTO_FREE char *word = is_path ? permit_path_operand(operand, draft->home, draft->project)
				       : text_policy_word(operand);
	const char *name = directives[id].name;

	/* A bare name would read as a host here, or as the word "none". */
	if (is_path && (id == D_ROUTINE || id == D_SSH_DIR) &&
	    path_within(operand, draft->project)) {
		AUTO_FREE char *dotted = xasprintf("./%s", path_below(operand, draft->project));

		free(word);
		word = text_policy_word(dotted);
	}
	/* Globs read better without the quotes that they do not need. */
	if (word[0] == '"' && strchr(word, '*') && !strpbrk(word, " \\#'="))
		return xasprintf("%s %.*s", name, (int)strlen(word) - 2, word + 1);
	return xasprintf("%s %s", name, word);
}

bool draft_has(const struct draft *draft, const char *line)
{
	ARRAY_EACH(lines, draft->lines)
		if (strings_has(lines, line))
			return true;
	return false;
}

void draft_add(struct draft *draft, enum section section, enum directive_id id, const char *operand)
{
	AUTO_FREE char *line = draft_line(draft, id, operand);

	/* The other sections may be long, and lose their repeats when they are printed. */
	if ((section != SECTION_MODULES && section != SECTION_KEPT) || !draft_has(draft, line))
		strings_add(&draft->lines[section], line);
}

char *draft_show(const struct draft *draft, const char *target)
{
	AUTO_FREE char *brief = path_abbreviate(target, draft->home);

	return text_escape(brief);
}

void draft_note_list(struct draft *draft, const char *words, struct strings *targets)
{
	AUTO_FREE char *note = NULL;
	size_t size;

	if (targets->count == 0)
		return;

	FILE *out = must_alloc(open_memstream(&note, &size));

	path_set_sort(targets);
	fputs(words, out);
	for (size_t i = 0; i < targets->count && i < TARGETS_IN_A_NOTE; i++) {
		AUTO_FREE char *shown = draft_show(draft, targets->items[i]);

		fprintf(out, "%s %s", i ? "," : ":", shown);
	}
	if (targets->count > TARGETS_IN_A_NOTE)
		fprintf(out, " and %zu more", targets->count - TARGETS_IN_A_NOTE);
	fclose(out);
	strings_add(&draft->notes, note);
}
