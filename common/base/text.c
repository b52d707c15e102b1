#include "common/base/text.h"

#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

void text_lower(char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] >= 'A' && text[i] <= 'Z')
			text[i] += 'a' - 'A';
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

/* mbrtowc() would tie the answer to the locale, and records must read the same everywhere. */
size_t text_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code > 0xf4)
		return 0;

	size_t length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;

	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Characters that move the cursor, reorder a line or cannot be seen. */
static bool is_deceptive(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200b ||
	       code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
}

/* Escapes what is deceptive, and puts a backslash before each character in `special`. */
static char *escape(const char *text, const char *special)
{
	char *escaped = xcalloc(strlen(text) + 1, sizeof("\\xff"));
	char *end = escaped;

	while (*text) {
		uint32_t code;
		size_t length = text_decode(text, &code);

		if (length && !is_deceptive(code)) {
			if (strchr(special, *text))
				*end++ = '\\';
			end = mempcpy(end, text, length);
			text += length;
		} else if (*text == '\n' || *text == '\t') {
			end = stpcpy(end, *text++ == '\n' ? "\\n" : "\\t");
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		}
	}
	return escaped;
}

char *text_escape(const char *text)
{
	return escape(text, "");
}

static bool consists_of(const char *word, const char *characters)
{
	return word[0] && word[strspn(word, characters)] == '\0';
}

static char *quote(const char *open, const char *word, const char *special, const char *close)
{
	AUTO_FREE char *inner = escape(word, special);

	return xasprintf("%s%s%s", open, inner, close);
}

char *text_shell_word(const char *word)
{
	if (consists_of(word, ALPHANUMERIC "_-+=/.,:@%"))
		return xstrdup(word);

	AUTO_FREE char *visible = text_escape(word);

	if (strcmp(visible, word) != 0)
		return quote("$'", word, "\\'", "'");

	char *quoted = xcalloc(strlen(word) + 1, sizeof("'\\''"));
	char *end = stpcpy(quoted, "'");

	for (; *word; word++)
		end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
	*end = '\'';
	return quoted;
}

char *text_shell_line(char *const *words)
{
	char *line;
	size_t size;
	FILE *out = must_alloc(open_memstream(&line, &size));

	for (size_t i = 0; words && words[i]; i++) {
		AUTO_FREE char *word = text_shell_word(words[i]);

		fprintf(out, "%s%s", i ? " " : "", word);
	}
	fclose(out);
	return must_alloc(line);
}

char *text_policy_word(const char *word)
{
	if (consists_of(word, ALPHANUMERIC "_-+/.,:@%"))
		return xstrdup(word);
	return quote("\"", word, "\\\"$~", "\"");
}

int name_index(const char *const *names, int count, const char *name)
{
	for (int i = 0; name && i < count; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return -1;
}
