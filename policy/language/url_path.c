#include "policy/language/url_path.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"

enum {
	MOST_DECODINGS = 4 /* each server on the way may decode once more */
};

/* The byte that a %XX at text stands for, or -1. */
static int escaped_byte(const char *text)
{
	if (text[0] != '%' || !isxdigit((unsigned char)text[1]) ||
	    !isxdigit((unsigned char)text[2]))
		return -1;
	return (int)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
}

char *url_path_normalise(const char *path)
{
	char *normal = xstrdup(path), *out = normal;

	while (*path) {
		int byte = escaped_byte(path);

		if (byte < 0)
			*out++ = *path;
		else if (byte > 0 && isascii(byte) && (isalnum(byte) || strchr("-._~", byte)))
			*out++ = (char)byte;
		else
			out += sprintf(out, "%%%02X", byte);
		path += byte < 0 ? 1 : 3;
	}
	*out = '\0';
	return normal;
}

/* Returns whether there was any escape. A NUL becomes another control character. */
static bool decode(char *path)
{
	const char *in = path;
	char *out = path;

	while (*in) {
		int byte = escaped_byte(in);

		*out++ = byte < 0 ? *in : (char)(byte ?: 1);
		in += byte < 0 ? 1 : 3;
	}
	*out = '\0';
	return out != in;
}

/* Servers cut a segment off at ';', '?' or '#', and some trim blanks and further dots. */
static bool is_dots(const char *segment)
{
	return segment[0] == '.' && strchr("/;?#", segment[strspn(segment, ". ")]);
}

bool url_path_is_plain(const char *path)
{
	AUTO_FREE char *decoded = xstrdup(path);

	for (const char *at = path; (at = strchr(at, '%')); at++)
		if (escaped_byte(at) < 0)
			return false;
	for (int round = 0; decode(decoded); round++)
		if (round == MOST_DECODINGS)
			return false;
	for (const char *at = decoded; *at;) {
		uint32_t code;
		size_t length = text_decode(at, &code);

		if (!length || code < ' ' || code == 0x7f || code == '\\' ||
		    (code == '/' && (at[1] == '/' || at[1] == ';' || is_dots(at + 1))))
			return false;
		at += length;
	}
	return path[0] == '/' && !strchr(path, '#');
}
