#include "supervisor/repeat/excerpt.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/text.h"
#include "policy/plan/marks.h"
#include "supervisor/record/sensitive.h"

enum {
	LINES_SHOWN = 3,
	LINE_WIDTH = 160,
	LEAD = 40, /* of a long line, how much is shown before the first byte that differs */
};

bool excerpt_is_barred_by(const struct plan *plan, const struct access *access)
{
	/* A rename is a deletion, and brings the contents out under another name. */
	return (access->op == OP_READ || access->op == OP_DELETE) &&
	       access->judgement.verdict == VERDICT_ALLOWED &&
	       (sensitive_by_name(access->target) ||
		marks_find(plan->secrets, access->target, NULL));
}

void excerpt_attach(json_t *line, const char *data, size_t size, bool cut,
		    const struct strings *values)
{
	if (memchr(data, '\0', size))
		return;

	AUTO_FREE char *text = xstrndup(data, size);

	blank_out(text, values, cut);
	json_object_set_new(line, "text", json_from_bytes(text));
	if (cut)
		json_object_set_new(line, "cut", json_true());
}

static size_t line_length(const char *line)
{
	size_t length = strcspn(line, "\n");

	return length + (line[length] == '\n');
}

/* The lines from start up to end, the first of them from the byte at skip. */
static void put_lines(char sign, const char *start, const char *end, size_t skip, bool cut,
		      FILE *out)
{
	for (int shown = 0; start < end && shown < LINES_SHOWN; shown++, skip = 0) {
		size_t length = strcspn(start, "\n");
		bool wide = length - skip > LINE_WIDTH;
		AUTO_FREE char *part = xstrndup(start + skip, wide ? LINE_WIDTH : length - skip);
		AUTO_FREE char *safe = text_escape(part);

		fprintf(out, "  %c %s%s%s%s\n", sign, skip ? "..." : "", safe, wide ? "..." : "",
			start[length] || cut ? "" : " (no newline at the end)");
		start += line_length(start);
	}
}

/* Finds the nearest pair of equal lines, at which the two texts are in step again. */
static void find_ends(const char **old_end, const char **new_end)
{
	const char *old[LINES_SHOWN + 1] = { *old_end }, *new[LINES_SHOWN + 1] = { *new_end };
	int nearest = 2 * LINES_SHOWN;

	for (int i = 0; i < LINES_SHOWN; i++) {
		*old_end = old[i + 1] = old[i] + line_length(old[i]);
		*new_end = new[i + 1] = new[i] + line_length(new[i]);
	}
	for (int i = 0; i <= LINES_SHOWN; i++) {
		for (int j = 0; j <= LINES_SHOWN && i + j < nearest; j++) {
			size_t length = line_length(old[i]);

			if (length != line_length(new[j]) || memcmp(old[i], new[j], length) != 0)
				continue;
			nearest = i + j;
			*old_end = old[i];
			*new_end = new[j];
		}
	}
}

void excerpt_compare(const json_t *before, const json_t *after, FILE *out)
{
	AUTO_FREE char *old = json_to_bytes(json_object_get(before, "text"));
	AUTO_FREE char *new = json_to_bytes(json_object_get(after, "text"));
	bool old_cut = json_is_true(json_object_get(before, "cut"));
	bool new_cut = json_is_true(json_object_get(after, "cut"));
	size_t at = 0, start = 0, number = 1;

	if (!old || !new)
		return;
	for (; old[at] && old[at] == new[at]; at++) {
		if (old[at] == '\n') {
			start = at + 1;
			number++;
		}
	}
	if ((old_cut && !old[at]) || (new_cut && !new[at])) {
		fprintf(out, "  the same up to line %zu, which is as much as a record keeps\n",
			number);
		return;
	}
	if (old[at] == new[at]) {
		fputs("  only in the value of a variable, which records leave out\n", out);
		return;
	}

	const char *old_end = old + start, *new_end = new + start;
	size_t skip = at - start > LINE_WIDTH - LEAD ? at - start - LEAD : 0;

	find_ends(&old_end, &new_end);
	fprintf(out, "  from line %zu:\n", number);
	put_lines('-', old + start, old_end, skip, old_cut, out);
	put_lines('+', new + start, new_end, skip, new_cut, out);
}
