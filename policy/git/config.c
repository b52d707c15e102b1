#include "policy/git/config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/git/pointer.h"

#define BLANKS " \t\r"

enum {
	SECTION_LIMIT = 512, /* every key repeats its section */
};

struct parser {
	const char *at;
	char section[SECTION_LIMIT];
	VEC(char) value;
};

static size_t name_length(const char *text, bool dots)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '-' ||
	       (dots && text[length] == '.'))
		length++;
	return length;
}

/* [section] or [section "subsection"] */
static bool parse_section(struct parser *parser)
{
	size_t length = name_length(++parser->at, true), used = 0;
	char *section = parser->section;

	memset(section, 0, SECTION_LIMIT);
	while (used < length && used < SECTION_LIMIT - 2)
		section[used++] = (char)tolower((unsigned char)*parser->at++);

	size_t blanks = strspn(parser->at, BLANKS);

	parser->at += blanks;
	if (!length || (blanks > 0) != (*parser->at == '"'))
		return false;
	if (*parser->at == '"') {
		section[used++] = '.';
		for (parser->at++; *parser->at != '"'; section[used++] = *parser->at++) {
			parser->at += *parser->at == '\\';
			if (!*parser->at || *parser->at == '\n' || used == SECTION_LIMIT - 1)
				return false;
		}
		parser->at++;
	}
	if (*parser->at != ']')
		return false;
	parser->at++;
	return true;
}

static bool parse_escape(struct parser *parser)
{
	static const char letters[] = "ntb\\\"", bytes[] = "\n\t\b\\\"";

	parser->at += text_starts_with(parser->at, "\r\n");

	const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;

	if (letter)
		VEC_PUSH(&parser->value, bytes[letter - letters]);
	else if (*parser->at != '\n')
		return false;
	parser->at++;
	return true;
}

static bool parse_value(struct parser *parser)
{
	bool quoted = false, valid = true;
	size_t kept = 0; /* without trailing blanks */

	parser->value.count = 0;
	while (valid && *parser->at && *parser->at != '\n' &&
	       (quoted || !strchr("#;", *parser->at))) {
		char byte = *parser->at++;
		bool blank = !quoted && strchr(BLANKS, byte);

		if (byte == '"')
			quoted = !quoted;
		else if (byte == '\\')
			valid = parse_escape(parser);
		else if (!blank || kept)
			VEC_PUSH(&parser->value, byte);
		if (!blank)
			kept = parser->value.count;
	}
	parser->value.count = kept;
	VEC_PUSH(&parser->value, '\0');
	return valid && !quoted;
}

static bool parse_setting(struct parser *parser, struct git_config *config)
{
	size_t length = name_length(parser->at, false);

	if (!isalpha((unsigned char)*parser->at) || !name_length(parser->section, false))
		return false;

	char *key = xasprintf("%s.%.*s", parser->section, (int)length, parser->at);
	char *name = strrchr(key, '.');

	text_lower(name, strlen(name));
	parser->at += length + strspn(parser->at + length, " \t");

	bool assigned = *parser->at == '=';
	bool bare = !*parser->at || *parser->at == '\n' || text_starts_with(parser->at, "\r\n");

	parser->at += assigned;

	bool valid = parse_value(parser) && (assigned || bare);

	VEC_PUSH(config, { key, xstrdup(assigned ? parser->value.items : "true") });
	return valid;
}

bool git_config_parse(const char *text, struct git_config *config)
{
	struct parser parser = { .at = text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0) };
	bool whole = true;

	while (*(parser.at += strspn(parser.at, BLANKS "\n"))) {
		bool comment = strchr("#;", *parser.at);
		bool valid = comment || (*parser.at == '[' ? parse_section(&parser)
							   : parse_setting(&parser, config));

		if (comment || !valid)
			parser.at = strchrnul(parser.at, '\n');
		whole &= valid;
	}
	free(parser.value.items);
	return whole;
}

void git_config_clear(struct git_config *config)
{
	VEC_EACH(setting, config) {
		free(setting->key);
		free(setting->value);
	}
	free(config->items);
	*config = (struct git_config){ 0 };
}

bool git_config_read(const char *folder, const char *name, struct git_config *config)
{
	AUTO_FREE char *path = path_join(folder, name);
	size_t size;
	AUTO_FREE char *text = git_file_read(folder, name, GIT_CONFIG_LIMIT, &size);
	struct stat status;

	if (!text)
		return lstat(path, &status) < 0 && (errno == ENOENT || errno == ENOTDIR);
	return git_config_parse(text, config) && strlen(text) == size;
}

const char *git_config_get(const struct git_config *config, const char *key)
{
	const char *value = NULL;

	VEC_EACH(setting, config)
		if (strcmp(setting->key, key) == 0)
			value = setting->value;
	return value;
}

bool git_key_runs_program(const char *key)
{
	SHIPPED_EACH(row, 1, "catalogue", "git-commands")
		if (row[0][0] == key[0] && fnmatch(row[0], key, 0) == 0)
			return true;
	return false;
}

static void print_quoted(const char *text, const char *end, FILE *out)
{
	fputc('"', out);
	for (; text < end; text++) {
		if (strchr("\"\\\n", *text))
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
	fputc('"', out);
}

void git_setting_print(const struct git_setting *setting, FILE *out)
{
	const char *first = strchr(setting->key, '.'), *last = strrchr(setting->key, '.');

	fprintf(out, "[%.*s", (int)(first - setting->key), setting->key);
	if (first != last) {
		fputc(' ', out);
		print_quoted(first + 1, last, out);
	}
	fprintf(out, "]\n\t%s = ", last + 1);
	print_quoted(setting->value, strchr(setting->value, '\0'), out);
	fputc('\n', out);
}
