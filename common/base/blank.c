#include "common/base/blank.h"

static void mark(const char *word, const char *value, bool cut, bool *secret)
{
	size_t length = strlen(word), size = strlen(value);

	if (size < BLANK_SHORTEST)
		return;
	for (const char *at = word; (at = strcasestr(at, value)); at += size)
		memset(secret + (at - word), true, size);
	for (size_t tail = length < size ? length : size; cut && tail >= BLANK_SHORTEST; tail--)
		if (memcmp(word + length - tail, value, tail) == 0)
			memset(secret + length - tail, true, tail);
}

/* All values are found before any is replaced, since one may be a part of another. */
void blank_out(char *word, const struct strings *values, bool cut)
{
	AUTO_FREE bool *secret = xcalloc(strlen(word) + 1, sizeof(bool));
	char *end = word;

	VEC_EACH(value, values)
		mark(word, *value, cut, secret);
	for (size_t i = 0; word[i]; i++) {
		if (!secret[i])
			*end++ = word[i];
		else if (!secret[i + 1])
			end = mempcpy(end, BLANK_MARK, strlen(BLANK_MARK));
	}
	*end = '\0';
}
