#include "policy/language/words.h"

#include <ctype.h>
#include <string.h>

#include "policy/language/operand.h"

struct scanner {
	const char *start, *next, *home;
	VEC(char) word;
	struct error *err;
};

static void emit(struct scanner *scanner, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		VEC_PUSH(&scanner->word, text[i]);
}

static void scan_home(struct scanner *scanner)
{
	if (scanner->next[0] == '~' && strchr("/\" \t", scanner->next[1])) {
		emit(scanner, scanner->home, strlen(scanner->home));
		scanner->next++;
	}
}

static int scan_variable(struct scanner *scanner)
{
	bool braced = scanner->next[1] == '{';
	const char *start = scanner->next + 1 + braced;
	size_t length = operand_variable_length(start);

	if (braced && (!length || start[length] != '}'))
		return fail(scanner->err, EINVAL, "write a variable as $NAME or ${NAME}");
	if (!length) {
		emit(scanner, scanner->next++, 1);
		return 0;
	}

	AUTO_FREE char *name = xstrndup(start, length);
	const char *value = getenv(name);

	if (!value || !value[0])
		return fail(scanner->err, ENOENT,
			    "$%s is unset or empty; set it, or use single quotes to keep the '$'",
			    name);
	if (scanner->word.count + strlen(value) > POLICY_FILE_LIMIT)
		return fail(scanner->err, EINVAL, "the line grows past 1 MiB with $%s", name);
	emit(scanner, value, strlen(value));
	scanner->next = start + length + braced;
	return 0;
}

static int scan_escape(struct scanner *scanner)
{
	static const char letters[] = "abefnrtv\\\"'$~? ", bytes[] = "\a\b\033\f\n\r\t\v\\\"'$~? ";
	const char *code = scanner->next + 1;
	const char *letter = *code ? strchr(letters, *code) : NULL;

	if (letter) {
		emit(scanner, &bytes[letter - letters], 1);
		scanner->next += 2;
		return 0;
	}

	bool hex = *code == 'x';
	char digits[4] = "", *end;

	memcpy(digits, code + hex, strnlen(code + hex, hex ? 2 : 3));

	long byte = strtol(digits, &end, hex ? 16 : 8);

	if (!isxdigit((unsigned char)digits[0]) || byte < 1 || byte > 255)
		return fail(scanner->err, EINVAL,
			    "unknown escape in double quotes; write \\\\ for a backslash");
	VEC_PUSH(&scanner->word, (char)byte);
	scanner->next = code + hex + (end - digits);
	return 0;
}

static int scan_quoted(struct scanner *scanner)
{
	char quote = *scanner->next++;
	int r = 0;

	if (quote == '"' && !scanner->word.count)
		scan_home(scanner);
	while (r == 0 && *scanner->next != quote) {
		if (!*scanner->next)
			return fail(scanner->err, EINVAL, "the closing %c is missing", quote);
		if (quote == '"' && *scanner->next == '\\')
			r = scan_escape(scanner);
		else if (quote == '"' && *scanner->next == '$')
			r = scan_variable(scanner);
		else
			emit(scanner, scanner->next++, 1);
	}
	scanner->next += r == 0;
	return r;
}

/* In an operand, the apostrophe of ~/Bob's files is no quote: one must follow a separator. */
static bool opens_quote(const struct scanner *scanner, bool shell)
{
	const char *at = scanner->next;

	if (*at != '"' && *at != '\'')
		return false;
	if (shell || at == scanner->start)
		return true;
	while (at - 1 > scanner->start && isblank((unsigned char)at[-1]))
		at--;
	return at[-1] == '=' || scanner->next[-1] == '/';
}

static bool ends_line(const char *text, size_t blanks)
{
	return !text[blanks] || (blanks && text[blanks] == '#');
}

/* Reads to the end of the line, or with shell set to the next blank. */
static int scan_word(struct scanner *scanner, bool shell)
{
	int r = 0;

	scanner->word.count = 0;
	scan_home(scanner);
	while (r == 0) {
		const char *at = scanner->next;
		size_t blanks = strspn(at, " \t");

		if (ends_line(at, blanks) || (shell && blanks))
			break;
		if (opens_quote(scanner, shell)) {
			r = scan_quoted(scanner);
		} else if (*at == '$') {
			r = scan_variable(scanner);
		} else if (*at == '\\' && at[1] && (shell || at[1] == ' ')) {
			emit(scanner, at + 1, 1);
			scanner->next += 2;
		} else {
			emit(scanner, at, blanks ?: 1);
			scanner->next += blanks ?: 1;
			if (*at == '=' && !shell)
				scan_home(scanner);
		}
	}
	VEC_PUSH(&scanner->word, '\0');
	return r;
}

int words_operand(const char *text, const char *home, char **ret, size_t *length, struct error *err)
{
	struct scanner scanner = { .start = text, .next = text, .home = home, .err = err };
	int r = scan_word(&scanner, false);
	AUTO_FREE char *word = scanner.word.items;

	if (r < 0)
		return r;
	if (length)
		*length = (size_t)(scanner.next - text);
	*ret = TAKE(word);
	return 0;
}

int words_split(const char *text, const char *home, struct strings *words, size_t *length,
		struct error *err)
{
	struct scanner scanner = { .start = text, .next = text, .home = home, .err = err };
	int r = 0;

	while (r == 0 && !ends_line(scanner.next, strspn(scanner.next, " \t"))) {
		scanner.next += strspn(scanner.next, " \t");
		r = scan_word(&scanner, true);
		strings_add(words, scanner.word.items);
	}
	if (length)
		*length = (size_t)(scanner.next - text);
	free(scanner.word.items);
	return r;
}

char *words_expand_home(const char *text, const char *home)
{
	if (text[0] == '~' && (text[1] == '/' || !text[1]))
		return xasprintf("%s%s", home, text + 1);
	return xstrdup(text);
}
