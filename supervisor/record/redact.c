/* Keeps the values of passed variables out of recorded command lines. */
#include "supervisor/record/redact.h"

#include <string.h>

#include "policy/base/blank.h"

json_t *redact_words(const char *words, size_t size, const struct strings *values)
{
	json_t *array = must_alloc(json_array());

	for (size_t at = 0; at < size;) {
		AUTO_FREE char *word = xstrndup(words + at, size - at);

		at += strlen(word) + 1;
		blank_out(word, values, at >= size);
		json_array_append_new(array, json_from_bytes(word));
	}
	return array;
}
