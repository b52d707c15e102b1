#include "common/base/json.h"

#include <string.h>

#include "common/base/text.h"

static bool stands_for_byte(uint32_t code)
{
	return code >= 0xef80 && code <= 0xefff;
}

json_t *json_from_bytes(const char *bytes)
{
	/* Every stand-in starts with 0xee, so most names need no second look. */
	json_t *plain = strchr(bytes, 0xee) ? NULL : json_string(bytes);

	if (plain)
		return plain;

	AUTO_FREE char *text = xcalloc(strlen(bytes) + 1, 3);

	for (char *end = text; *bytes;) {
		uint32_t code;
		size_t length = text_decode(bytes, &code);

		if (length && !stands_for_byte(code)) {
			end = mempcpy(end, bytes, length);
			bytes += length;
		} else {
			unsigned char byte = (unsigned char)*bytes++;

			end += sprintf(end, "\xee%c%c", 0xbc | byte >> 6, 0x80 | (byte & 0x3f));
		}
	}
	return must_alloc(json_string(text));
}

json_t *json_from_words(char *const *words)
{
	json_t *array = must_alloc(json_array());

	for (; words && *words; words++)
		json_array_append_new(array, json_from_bytes(*words));
	return array;
}

char *json_to_bytes(const json_t *value)
{
	const char *text = json_string_value(value);

	if (!text)
		return NULL;

	char *bytes = xstrdup(text);
	char *end = strchrnul(bytes, 0xee);

	for (text += end - bytes; *text;) {
		uint32_t code;
		size_t length = text_decode(text, &code);

		if (length && stands_for_byte(code)) {
			*end++ = (char)(code & 0xff);
			text += length;
		} else {
			*end++ = *text++;
		}
	}
	*end = '\0';
	return bytes;
}

void json_to_words(const json_t *array, struct strings *words)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		AUTO_FREE char *word = json_to_bytes(json_array_get(array, i));

		if (word)
			strings_add(words, word);
	}
}

char *json_text_at(const json_t *object, const char *key)
{
	return json_to_bytes(json_object_get(object, key)) ?: xstrdup("");
}
