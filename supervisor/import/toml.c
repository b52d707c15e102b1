#include "supervisor/import/toml.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"

#define BARE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum {
	DEEPEST = 32,
};

struct parser {
	const char *at;
	const char *problem; /* the first */
	bool comments;
};

static void *reject(struct parser *parser, const char *problem)
{
	parser->problem = parser->problem ?: problem;
	return NULL;
}

static bool take(struct parser *parser, const char *word)
{
	bool found = text_starts_with(parser->at, word);

	parser->at += found ? strlen(word) : 0;
	return found;
}

static void skip_blanks(struct parser *parser, bool lines)
{
	for (;;) {
		parser->at += strspn(parser->at, lines ? " \t\r\n" : " \t");
		if (*parser->at != '#')
			return;
		parser->comments = true;
		parser->at += strcspn(parser->at, "\r\n");
	}
}

/* From just after the backslash. */
static bool read_escape(struct parser *parser, bool multiline, FILE *out)
{
	static const char letters[] = "btnfre\"\\", bytes[] = "\b\t\n\f\r\033\"\\";
	const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;

	if (multiline && strchr("\r\n", parser->at[strspn(parser->at, " \t")])) {
		parser->at += strspn(parser->at, " \t\r\n");
		return true;
	}
	if (letter) {
		parser->at++;
		return fputc(bytes[letter - letters], out) != EOF;
	}

	size_t count = take(parser, "x") ? 2 : take(parser, "u") ? 4 : take(parser, "U") ? 8 : 0;
	AUTO_FREE char *digits = xstrndup(parser->at, count);
	unsigned long code = strtoul(digits, NULL, 16);
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (strspn(digits, "0123456789abcdefABCDEF") != count || !code || code > 0x10ffff)
		return false;
	parser->at += count;
	fputc((int)((more ? 0xff80U >> more : 0) | code >> (6 * more)) & 0xff, out);
	while (more--)
		fputc((int)(0x80 | (code >> (6 * more) & 0x3f)), out);
	return true;
}

static json_t *read_string(struct parser *parser)
{
	const char quote[] = { *parser->at, '\0' };
	bool multiline = take(parser, *quote == '"' ? "\"\"\"" : "'''");
	AUTO_FREE char *text = NULL;
	size_t size;
	AUTO_FCLOSE FILE *out = must_alloc(open_memstream(&text, &size));

	if (!multiline)
		parser->at++;
	else if (!take(parser, "\r\n"))
		take(parser, "\n");
	for (size_t quotes; (quotes = strspn(parser->at, quote)) < (multiline ? 3 : 1);) {
		if (!*parser->at || (!multiline && strchr("\r\n", *parser->at)))
			return reject(parser, "the closing quote is missing");
		if (*quote == '\'' || quotes || !take(parser, "\\"))
			fputc(*parser->at++, out);
		else if (!read_escape(parser, multiline, out))
			return reject(parser, "unknown escape; write \\\\ for a backslash");
	}
	for (int i = 0; multiline && i < 2 && parser->at[3] == *quote; i++)
		fputc(*parser->at++, out);
	parser->at += multiline ? 3 : 1;
	fflush(out);
	return json_string(text) ?: reject(parser, "this is not UTF-8 text");
}

static json_t *read_word(struct parser *parser)
{
	size_t length = strspn(parser->at, BARE "+.:");

	/* A date and a time may have a space between them. */
	if (length == strlen("2024-01-31") && parser->at[length] == ' ' &&
	    isdigit((unsigned char)parser->at[length + 1]))
		length += 1 + strspn(parser->at + length + 1, BARE "+.:");

	static const char *const words[] = { "true", "false", "inf", "nan" };
	AUTO_FREE char *word = xasprintf(" %.*s", (int)length, parser->at);
	const char *plain = word + 1 + strspn(word + 1, "+-");

	if (name_index(words, ARRAY_SIZE(words), plain) < 0 && !isdigit((unsigned char)*plain))
		return reject(parser, "expected a value; text needs quotes");
	parser->at += length;
	word[0] = '\0';
	return json_stringn(word, length + 1);
}

static json_t *read_name(struct parser *parser)
{
	skip_blanks(parser, false);

	size_t length = strspn(parser->at, BARE);

	if (*parser->at == '"' || *parser->at == '\'')
		return read_string(parser);
	parser->at += length;
	return length ? json_stringn(parser->at - length, length)
		      : reject(parser, "expected a key or a [table]");
}

static json_t *enter(struct parser *parser, json_t *table, const json_t *name)
{
	json_t *inner = json_object_get(table, json_string_value(name));

	if (!inner)
		json_object_set_new(table, json_string_value(name), inner = json_object());
	if (json_is_array(inner))
		inner = json_array_get(inner, json_array_size(inner) - 1);
	return json_is_object(inner) ? inner : reject(parser, "this key has a value already");
}

/* Reads a.b.c, moves *table to a.b, and returns c. */
static json_t *read_key(struct parser *parser, json_t **table, int *depth)
{
	for (; *table && ++*depth < DEEPEST;) {
		AUTO_JSON json_t *name = read_name(parser);

		skip_blanks(parser, false);
		if (!name || !take(parser, "."))
			return TAKE(name);
		*table = enter(parser, *table, name);
	}
	return reject(parser, "this is nested too deeply");
}

static json_t *read_value(struct parser *parser, int depth);

static void read_pair(struct parser *parser, json_t *table, int depth)
{
	AUTO_JSON json_t *name = read_key(parser, &table, &depth);

	if (!name || !take(parser, "="))
		reject(parser, "expected key = value");
	else if (json_object_get(table, json_string_value(name)))
		reject(parser, "this key has a value already");
	else
		json_object_set_new(table, json_string_value(name), read_value(parser, depth));
}

static json_t *read_value(struct parser *parser, int depth)
{
	skip_blanks(parser, false);
	if (*parser->at == '"' || *parser->at == '\'')
		return read_string(parser);

	const char *end = take(parser, "[") ? "]" : take(parser, "{") ? "}" : NULL;

	if (!end)
		return read_word(parser);
	if (depth >= DEEPEST)
		return reject(parser, "this is nested too deeply");

	json_t *value = *end == ']' ? json_array() : json_object();

	for (skip_blanks(parser, true); !parser->problem && !take(parser, end);) {
		if (*end == ']')
			json_array_append_new(value, read_value(parser, depth + 1));
		else
			read_pair(parser, value, depth);
		if (parser->problem)
			break;
		skip_blanks(parser, true);
		if (take(parser, ","))
			skip_blanks(parser, true);
		else if (*parser->at != *end)
			reject(parser, "expected a comma or the closing bracket");
	}
	return value;
}

/* From just after the first bracket. Returns the table that the next lines fill. */
static json_t *read_header(struct parser *parser, json_t *table, int *depth)
{
	bool repeated = take(parser, "[");
	AUTO_JSON json_t *name = read_key(parser, &table, depth);

	if (!name || !take(parser, repeated ? "]]" : "]"))
		return reject(parser, "the closing bracket is missing");

	json_t *list = json_object_get(table, json_string_value(name));

	if (repeated && !list)
		json_object_set_new(table, json_string_value(name), list = json_array());
	if (repeated != json_is_array(list))
		return reject(parser, "this key has a value already");
	if (repeated)
		json_array_append_new(list, json_object());
	return enter(parser, table, name);
}

json_t *toml_read(const char *text, bool *comments, json_error_t *error)
{
	AUTO_JSON json_t *top = json_object();
	struct parser parser = { .at = text };
	json_t *table = top;
	int depth = 0;

	while (!parser.problem && (skip_blanks(&parser, true), *parser.at)) {
		if (take(&parser, "[")) {
			depth = 0;
			table = read_header(&parser, top, &depth);
		} else {
			read_pair(&parser, table, depth);
		}
		skip_blanks(&parser, false);
		if (!strchr("\r\n", *parser.at))
			reject(&parser, "expected the end of the line");
	}
	*comments = parser.comments;
	if (!parser.problem)
		return TAKE(top);
	if (take(&parser, "\xc2\xa0"))
		parser.problem = "this is a no-break space, as text from a web page can have";
	error->line = 1;
	for (; text < parser.at; text++)
		error->line += *text == '\n';
	snprintf(error->text, sizeof(error->text), "%s", parser.problem);
	return NULL;
}

static void write_string(const char *text, FILE *out)
{
	fputc('"', out);
	for (; *text; text++)
		if (*text == '\n')
			fputs("\\n", out);
		else if ((unsigned char)*text < ' ' || *text == '\177')
			fprintf(out, "\\u%04x", (unsigned)*text);
		else
			fprintf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
	fputc('"', out);
}

static void write_name(const char *name, const char *after, FILE *out)
{
	if (name[0] && !name[strspn(name, BARE)])
		fputs(name, out);
	else
		write_string(name, out);
	fputs(after, out);
}

static void write_value(const json_t *value, FILE *out)
{
	const char *text = json_string_value(value), *name;
	const json_t *inner;
	size_t i = 0;

	if (text && !text[0] && json_string_length(value)) {
		fputs(text + 1, out);
	} else if (text) {
		write_string(text, out);
	} else if (json_is_array(value)) {
		fputc('[', out);
		json_array_foreach(value, i, inner) {
			fputs(i ? ", " : "", out);
			write_value(inner, out);
		}
		fputc(']', out);
	} else {
		fputc('{', out);
		json_object_foreach((json_t *)value, name, inner) {
			fputs(i++ ? ", " : "", out);
			write_name(name, " = ", out);
			write_value(inner, out);
		}
		fputc('}', out);
	}
}

/* Only the first levels get headers, or a long name would be repeated without end. */
static void write_table(const json_t *table, const char *outer, const char *own, FILE *out)
{
	bool headers = !own || (!outer && strlen(own) < 64);
	const json_t *value;
	const char *name;

	if (own) {
		fputs("\n[", out);
		if (outer)
			write_name(outer, ".", out);
		write_name(own, "]\n", out);
	}
	json_object_foreach((json_t *)table, name, value) {
		if (headers && json_is_object(value))
			continue;
		write_name(name, " = ", out);
		write_value(value, out);
		fputc('\n', out);
	}
	json_object_foreach((json_t *)table, name, value)
		if (headers && json_is_object(value))
			write_table(value, own, name, out);
}

void toml_write(const json_t *table, FILE *out)
{
	write_table(table, NULL, NULL, out);
}
