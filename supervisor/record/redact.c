/* Keeps the values of passed variables out of recorded command lines. */
#include "supervisor/record/redact.h"

#include <string.h>

/* Shorter values, such as "1" or "true", are no secrets and would match everywhere. */
#define SHORTEST_VALUE 6

static void blank(char *word, const char *value)
{
	size_t length = strlen(value);
	char *end = length >= SHORTEST_VALUE ? strstr(word, value) : NULL;

	if (!end)
		return;
	for (const char *next = end; *next;) {
		if (strncmp(next, value, length) == 0) {
			end = mempcpy(end, "***", 3);
			next += length;
		} else {
			*end++ = *next++;
		}
	}
	*end = '\0';
}

/* A command line that a sensor cut short may end in the middle of a value. */
static void blank_tail(char *word, const char *value)
{
	size_t length = strlen(word), longest = strlen(value);

	for (size_t tail = length < longest ? length : longest; tail >= SHORTEST_VALUE; tail--) {
		if (memcmp(word + length - tail, value, tail) == 0) {
			memcpy(word + length - tail, "***", sizeof("***"));
			return;
		}
	}
}

json_t *redact_words(const char *words, size_t size, const struct strings *values)
{
	json_t *array = must_alloc(json_array());

	for (size_t at = 0; at < size;) {
		AUTO_FREE char *word = xstrndup(words + at, size - at);

		at += strlen(word) + 1;
		VEC_EACH(value, values) {
			blank(word, *value);
			if (at >= size)
				blank_tail(word, *value);
		}
		json_array_append_new(array, json_from_bytes(word));
	}
	return array;
}

void redact_array(json_t *array, const struct strings *values)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		AUTO_FREE char *word = json_to_bytes(json_array_get(array, i));

		if (!word)
			continue;
		VEC_EACH(value, values)
			blank(word, *value);
		json_array_set_new(array, i, json_from_bytes(word));
	}
}
