#include "policy/language/directive.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "policy/language/operand.h"
#include "policy/language/web_rule.h"

#define DIRECTIVE_ROW(id, word, value, parser, text, order, ...)                                   \
	{ .name = word,                                                                            \
	  .operand = value,                                                                        \
	  .parse = parser,                                                                         \
	  .help = text,                                                                            \
	  .strictness = order,                                                                     \
	  __VA_ARGS__ },

const struct directive directives[DIRECTIVE_COUNT] = { DIRECTIVES(DIRECTIVE_ROW) };

enum directive_id directive_find(const char *name)
{
	enum directive_id id = 0;

	while (id < DIRECTIVE_COUNT && strcasecmp(directives[id].name, name) != 0)
		id++;
	return id;
}

enum {
	LONGEST_WORD = 40,
};

/* Edits from a to b, where swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}

			bool differ = tolower((unsigned char)a[i - 1]) != b[j - 1];
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t typed = strlen(suggestion->typo), length = strlen(word);

	if (typed > LONGEST_WORD || length > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->typo, typed, word, length);

	if (distance <= MAX(typed, length) / 2 &&
	    (!suggestion->word || distance < suggestion->distance)) {
		suggestion->word = word;
		suggestion->distance = distance;
	}
}
