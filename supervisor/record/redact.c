/* Keeps the values of passed variables out of recorded command lines. */
#include "supervisor/record/redact.h"

#include <stdbool.h>
#include <string.h>

/* Shorter values, such as "1" or "true", are no secrets and would match everywhere. */
#define SHORTEST_VALUE 6

/* With `cut`, the word may end in the middle of the value. */
static void mark(const char *word, const char *value, bool cut, bool *secret)
{
	size_t length = strlen(word), size = strlen(value);

	if (size < SHORTEST_VALUE)
		return;
	for (const char *at = word; (at = strstr(at, value)); at += size)
		memset(secret + (at - word), true, size);
	for (size_t tail = length < size ? length : size; cut && tail >= SHORTEST_VALUE; tail--)
		if (memcmp(word + length - tail, value, tail) == 0)
			memset(secret + length - tail, true, tail);
}

/* All values are found before any is replaced, since one may be a part of another. */
static json_t *redact(char *word, const struct strings *values, bool cut)
{
	AUTO_FREE bool *secret = xcalloc(strlen(word) + 1, sizeof(bool));
	char *end = word;

	VEC_EACH(value, values)
		mark(word, *value, cut, secret);
	for (size_t i = 0; word[i]; i++) {
		if (!secret[i])
			*end++ = word[i];
		else if (!secret[i + 1])
			end = mempcpy(end, "***", 3);
	}
	*end = '\0';
	return json_from_bytes(word);
}

json_t *redact_words(const char *words, size_t size, const struct strings *values)
{
	json_t *array = must_alloc(json_array());

	for (size_t at = 0; at < size;) {
		AUTO_FREE char *word = xstrndup(words + at, size - at);

		at += strlen(word) + 1;
		json_array_append_new(array, redact(word, values, at >= size));
	}
	return array;
}

void redact_array(json_t *array, const struct strings *values)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		AUTO_FREE char *word = json_to_bytes(json_array_get(array, i));

		if (word)
			json_array_set_new(array, i, redact(word, values, false));
	}
}
