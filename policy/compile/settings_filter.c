/* The text may be anything. Nothing is copied but the entries that the judge has seen and the
 * headings above them, whose names are part of each key. */
#include "policy/compile/settings_filter.h"

#include <string.h>

#include "common/base/text.h"

#define BLANKS " \t"

enum {
	MOST_LEVELS = 12,
	MOST_NAME_BYTES = 512,
};

/* A section, a table or an element. It is written once something in it is. */
struct level {
	char *name, *opening;
	size_t indent;
	bool written;
};

struct filter {
	const char *at, *odd;
	struct settings_judge judge;
	FILE *out;
	struct level levels[MOST_LEVELS];
	size_t depth;
	bool closes; /* levels have an end tag */
};

static void give_up(struct filter *filter)
{
	filter->odd = filter->odd ?: filter->at;
	filter->at = strchr(filter->at, '\0');
}

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + !!*at;
}

static void skip_odd_line(struct filter *filter)
{
	filter->odd = filter->odd ?: filter->at;
	filter->at = next_line(filter->at);
}

static char *trimmed(const char *start, const char *end)
{
	while (start < end && strchr(BLANKS "\n", *start))
		start++;
	while (start < end && strchr(BLANKS "\n", end[-1]))
		end--;
	return xstrndup(start, (size_t)(end - start));
}

/* A key without its quotes and blanks. */
static char *name_of(const char *start, const char *end)
{
	char *name = xcalloc((size_t)(end - start) + 1, 1), *at = name;

	for (; start < end; start++)
		if (!strchr(BLANKS "\"'", *start))
			*at++ = *start;
	return name;
}

/* Takes over both strings. */
static void enter(struct filter *filter, char *name, char *opening, size_t indent)
{
	if (filter->depth < MOST_LEVELS && strlen(opening) < MOST_NAME_BYTES) {
		filter->levels[filter->depth++] = (struct level){ name, opening, indent, false };
		return;
	}
	free(name);
	free(opening);
	give_up(filter);
}

static void leave(struct filter *filter)
{
	struct level *level = &filter->levels[--filter->depth];

	if (filter->closes && level->written)
		fprintf(filter->out, "</%s>\n", level->name);
	free(level->name);
	free(level->opening);
}

/* The levels from first on are part of the key. */
static void offer(struct filter *filter, size_t first, const char *name, const char *head,
		  const char *value, const char *tail)
{
	AUTO_FREE char *key = xstrdup(name);

	for (size_t i = filter->depth; i-- > first;) {
		AUTO_FREE char *inner = key;

		key = xasprintf("%s.%s", filter->levels[i].name, inner);
	}

	AUTO_FREE char *kept = filter->judge.decide(filter->judge.context, key, value);

	for (size_t i = 0; kept && i < filter->depth; i++) {
		if (!filter->levels[i].written)
			fprintf(filter->out, "%s\n", filter->levels[i].opening);
		filter->levels[i].written = true;
	}
	if (kept)
		fprintf(filter->out, "%s%s%s\n", head, kept, tail);
}

/* Past the string that starts at a quote; NULL if it does not end. */
static const char *skip_string(const char *at, bool triple)
{
	size_t width = triple && at[1] == at[0] && at[2] == at[0] ? 3 : 1;

	for (const char *end = at + width; *end && (width > 1 || *end != '\n'); end++) {
		if (*end == '\\' && *at == '"' && end[1] && end[1] != '\n')
			end++;
		else if (strncmp(end, at, width) == 0)
			return end + width;
	}
	return NULL;
}

/* The first of stops on this line that is outside quotes, or the line's end. */
static const char *find(const char *at, const char *stops)
{
	while (*at && *at != '\n' && !strchr(stops, *at))
		at = *at == '"' || *at == '\'' ? skip_string(at, false) ?: strchrnul(at, '\n')
					       : at + 1;
	return at;
}

/* Where a line ends or its comment starts. */
static const char *end_of_text(const char *start, const char *marks)
{
	const char *at = find(start, marks);

	while (*at && *at != '\n' && at > start && !strchr(BLANKS, at[-1]))
		at = find(at + 1, marks);
	return at;
}

static bool is_blank(const char *line, const char *marks)
{
	line += strspn(line, BLANKS);
	return *line == '\n' || strchr(marks, *line);
}

/* The value from start on, with the following lines that belong to it. Moves on past them. */
static char *take_value(struct filter *filter, const char *start, const char *marks,
			bool (*continues)(const char *line, size_t indent))
{
	size_t indent = strspn(filter->at, BLANKS);
	const char *end = next_line(start);

	while (*end && (is_blank(end, marks) || (continues && continues(end, indent))))
		end = next_line(end);

	char *value = xcalloc((size_t)(end - start) + 1, 1);
	char *filled = mempcpy(value, start, (size_t)(end_of_text(start, marks) - start));

	for (const char *line = next_line(start); line < end; line = next_line(line))
		if (!is_blank(line, marks))
			filled = mempcpy(filled, line - 1,
					 (size_t)(end_of_text(line, marks) - line) + 1);
	while (filled > value && strchr(BLANKS, filled[-1]))
		*--filled = '\0';
	filter->at = end;
	return value;
}

static bool is_deeper(const char *line, size_t indent)
{
	return strspn(line, BLANKS) > indent;
}

static void enter_section(struct filter *filter, const char *start)
{
	const char *name = start + strspn(start, "["), *end = find(name, "]");

	while (filter->depth)
		leave(filter);
	if (*end != ']')
		return give_up(filter);
	enter(filter, name_of(name, end), trimmed(start, end + strspn(end, "]")), 0);
	filter->at = next_line(filter->at);
}

static void read_entry(struct filter *filter, const char *separators, bool sections)
{
	const char *start = filter->at + strspn(filter->at, BLANKS), *end = find(start, separators);

	if (is_blank(start, "#;")) {
		filter->at = next_line(start);
		return;
	}
	if (*start == '[')
		return enter_section(filter, start);
	if (!*end || *end == '\n' || end == start)
		return skip_odd_line(filter);

	const char *rest = end + 1 + strspn(end + 1, BLANKS);
	AUTO_FREE char *name = name_of(start, end);
	AUTO_FREE char *head = xstrndup(start, (size_t)(rest - start));
	AUTO_FREE char *value = take_value(filter, rest, "#;", sections ? is_deeper : NULL);

	/* pip's sections only say which of its commands a key is for. */
	offer(filter, sections ? filter->depth : 0, name, head, value, "");
}

static void read_lines(struct filter *filter)
{
	AUTO_FREE char *word = trimmed(filter->at, find(filter->at, "#;"));

	if (!*word || strpbrk(word, "=[" BLANKS) || !filter->judge.knows ||
	    !filter->judge.knows(filter->judge.context, word))
		return read_entry(filter, "=", false);
	/* For npm, a key alone is true. */
	filter->at = next_line(filter->at);
	offer(filter, 0, word, word, "", "");
}

static void read_words(struct filter *filter)
{
	read_entry(filter, BLANKS, false);
}

static void read_sections(struct filter *filter)
{
	read_entry(filter, "=:", true);
}

/* Moves on past a value, which may span lines. NULL if it does not end. */
static char *take_toml_value(struct filter *filter, const char *at)
{
	AUTO_FREE char *value = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&value, &size));
	int depth = 0;

	while (at && *at && (depth > 0 || *at != '\n')) {
		const char *end = *at == '"' || *at == '\'' ? skip_string(at, true)
				  : *at == '#'		    ? strchrnul(at, '\n')
							    : at + 1;

		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		if (end && *at != '#')
			fwrite(at, 1, (size_t)(end - at), out);
		at = end;
	}
	fclose(out);
	if (!at || depth)
		return NULL;
	filter->at = next_line(at);
	return trimmed(value, value + size);
}

static void read_toml(struct filter *filter)
{
	const char *start = filter->at + strspn(filter->at, BLANKS), *end = find(start, "=");

	if (is_blank(start, "#")) {
		filter->at = next_line(start);
		return;
	}
	if (*start == '[')
		return enter_section(filter, start);
	if (*end != '=')
		return skip_odd_line(filter);

	AUTO_FREE char *name = name_of(start, end);
	AUTO_FREE char *head = xasprintf("%.*s ", (int)(end + 1 - start), start);
	AUTO_FREE char *value = take_toml_value(filter, end + 1);

	if (value)
		offer(filter, 0, name, head, value, "");
	else
		give_up(filter);
}

/* The colon that ends the key on this line, or NULL. */
static const char *yaml_colon(const char *line)
{
	const char *at = line + strspn(line, BLANKS), *end = end_of_text(at, "#");

	if (strchr("[{", *at) || (*at == '-' && strchr(BLANKS "\n", at[1])))
		return NULL;
	for (at = find(at, ":"); at < end; at = find(at + 1, ":"))
		if (strchr(BLANKS "\n", at[1]))
			return at;
	return NULL;
}

static bool continues_yaml(const char *line, size_t indent)
{
	size_t own = strspn(line, BLANKS);

	return own > indent || (own == indent && (strchr("]}", line[own]) ||
						  (line[own] == '-' && line[own + 1] != '-')));
}

static void read_yaml(struct filter *filter)
{
	const char *line = filter->at, *colon = yaml_colon(line), *next = next_line(line);
	size_t indent = strspn(line, BLANKS);

	if (is_blank(line, "#") || text_starts_with(line, "---") || text_starts_with(line, "...")) {
		filter->at = next;
		return;
	}
	if (!colon)
		return skip_odd_line(filter);
	while (filter->depth && filter->levels[filter->depth - 1].indent >= indent)
		leave(filter);
	while (*next && is_blank(next, "#"))
		next = next_line(next);

	const char *rest = colon + 1 + strspn(colon + 1, BLANKS);
	AUTO_FREE char *name = name_of(line, colon);
	AUTO_FREE char *head = xstrndup(line, (size_t)(rest - line));

	if (is_blank(rest, "#") && is_deeper(next, indent) && yaml_colon(next)) {
		filter->at = next;
		return enter(filter, TAKE(name), TAKE(head), indent);
	}

	AUTO_FREE char *value = take_value(filter, rest, "#", continues_yaml);

	offer(filter, 0, name, head, value, "");
}

/* Past a comment or a declaration; at itself if there is none. */
static const char *skip_markup(const char *at)
{
	const char *closer = text_starts_with(at, "<!--")	 ? "-->"
			     : text_starts_with(at, "<?")	 ? "?>"
			     : text_starts_with(at, "<!DOCTYPE") ? ">"
								 : NULL;
	const char *end = closer ? strstr(at, closer) : NULL;

	return end ? end + strlen(closer) : at;
}

/* Moves on to the next tag, and returns the text before it. */
static char *take_xml_text(struct filter *filter)
{
	AUTO_FREE char *value = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&value, &size));

	for (const char *before = NULL; before != filter->at;) {
		const char *at = before = filter->at;
		const char *data = text_starts_with(at, "<![CDATA[") ? strstr(at, "]]>") : NULL;
		const char *end = data ? data + strlen("]]>") : strchrnul(at, '<');

		fwrite(at, 1, (size_t)(end - at), out);
		filter->at = skip_markup(end);
	}
	fclose(out);
	return trimmed(value, value + size);
}

/* Attributes are left out, as Maven needs none. */
static void read_xml(struct filter *filter)
{
	AUTO_FREE char *before = take_xml_text(filter);
	const char *tag = filter->at, *end = strchr(tag, '>');

	filter->closes = true;
	if (!*tag && !*before && !filter->depth)
		return;
	if (!end || *before || tag[1] == '!' || (tag[1] == '/' && !filter->depth))
		return give_up(filter);
	filter->at = end + 1;
	if (tag[1] == '/')
		return leave(filter);
	if (end[-1] == '/')
		return;

	AUTO_FREE char *name = xstrndup(tag + 1, strcspn(tag + 1, BLANKS "\n>"));
	AUTO_FREE char *opening = xasprintf("<%s>", name);
	AUTO_FREE char *closing = xasprintf("</%s>", name);
	AUTO_FREE char *value = take_xml_text(filter);

	if (!*value)
		return enter(filter, TAKE(name), TAKE(opening), 0);
	end = strchr(filter->at, '>');
	if (!end || strncmp(filter->at, closing, strlen(closing) - 1) != 0)
		return give_up(filter);
	filter->at = end + 1;
	offer(filter, 1, name, opening, value, closing);
}

/* The text without a byte order mark, and with \n for every kind of line end. */
static char *plain_text(const char *text)
{
	char *plain = xstrdup(text), *end = plain;

	for (text += text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0; *text; text++)
		if (*text != '\r' || text[1] != '\n')
			*end++ = (char)(*text == '\r' ? '\n' : *text);
	*end = '\0';
	return plain;
}

char *settings_filter(const char *format, const char *text, struct settings_judge judge,
		      unsigned *odd_line)
{
	static const struct {
		const char *name;
		void (*step)(struct filter *filter);
	} formats[] = {
		{ "lines", read_lines }, { "words", read_words }, { "sections", read_sections },
		{ "toml", read_toml },	 { "yaml", read_yaml },	  { "xml", read_xml },
	};
	AUTO_FREE char *plain = plain_text(text);
	char *result = NULL;
	size_t size;
	struct filter filter = { .at = plain,
				 .judge = judge,
				 .out = must_alloc(open_memstream(&result, &size)) };

	ARRAY_EACH(known, formats)
		while (strcmp(known->name, format) == 0 && *filter.at)
			known->step(&filter);
	if (filter.closes && filter.depth)
		give_up(&filter);
	while (filter.depth)
		leave(&filter);
	fclose(filter.out);
	*odd_line = filter.odd != NULL;
	for (const char *at = plain; filter.odd && at < filter.odd; at++)
		*odd_line += *at == '\n';
	return must_alloc(result);
}
