#include "policy/language/operand.h"

#include <ctype.h>
#include <limits.h>
#include <time.h>

#include "common/base/duration.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/net_pattern.h"
#include "policy/language/words.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static void replace(char **slot, char *text)
{
	free(*slot);
	*slot = text;
}

/* By spelling alone, `network false` would be nearest to `filter`. */
static const char *switch_meant(const char *word)
{
	static const char *const words[] = { "no",  "false", "disabled", "none",
					     "yes", "true",  "enabled" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(word, words[i]) == 0)
			return i < 4 ? "off" : "on";
	return NULL;
}

int operand_choice(const struct reader *reader UNUSED, struct statement *statement,
		   struct error *err)
{
	const struct directive *directive = &directives[statement->id];
	struct suggestion nearest = { .typo = statement->operand };
	AUTO_FREE char *choices = xstrdup(directive->operand);
	char *rest = choices;

	for (const char *word; (word = strsep(&rest, "|")); statement->value++) {
		if (strcasecmp(word, statement->operand) == 0) {
			replace(&statement->operand, xstrdup(word));
			replace(&statement->written, xstrdup(word));
			return 0;
		}
		suggestion_offer(&nearest, word);
	}
	if (text_starts_with(directive->operand, "on|off"))
		nearest.word = switch_meant(nearest.typo) ?: nearest.word;
	if (nearest.word)
		return fail(err, EINVAL, "'%s' takes %s, not '%s'; did you mean '%s'?",
			    directive->name, directive->operand, nearest.typo, nearest.word);
	return fail(err, EINVAL, "'%s' takes %s, not '%s'", directive->name, directive->operand,
		    nearest.typo);
}

/* Drops doubled slashes and ".". A ".." stays: only the file system knows where it leads. */
static char *tidy_path(const char *base, const char *path)
{
	AUTO_FREE char *joined = path_join(base, path);
	char *tidy = xcalloc(strlen(joined) + 2, 1), *end = tidy;

	*tidy = '/';
	PARTS_EACH(name, joined, "/")
		if (name[0] && strcmp(name, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), name);
	return tidy;
}

/* Where $HOME leads through a link, a shell's ~ and limen's must still name the same place. */
static char *absolute_path(const struct reader *reader, const char *base, const char *path)
{
	const char *named = getenv("HOME");
	AUTO_FREE char *home = named && named[0] == '/' ? tidy_path("/", named) : NULL;
	AUTO_FREE char *tidy = tidy_path(base, path);
	const char *rest = home && !path_within(tidy, reader->home) ? path_below(tidy, home) : NULL;

	return rest ? tidy_path(reader->home, rest) : TAKE(tidy);
}

int operand_path(const struct reader *reader, struct statement *statement, struct error *err)
{
	replace(&statement->operand, absolute_path(reader, reader->base, statement->operand));
	if (strlen(statement->operand) >= PATH_MAX)
		return fail(err, ENAMETOOLONG, "a path can have at most %d bytes", PATH_MAX - 1);
	return 0;
}

int operand_path_or_none(const struct reader *reader, struct statement *statement,
			 struct error *err)
{
	if (strcasecmp(statement->operand, "none") != 0)
		return operand_path(reader, statement, err);
	replace(&statement->operand, xstrdup("none"));
	return 0;
}

/* A word such as notes.txt could be either, so it stays relative and counts as both. */
int operand_path_or_host(const struct reader *reader, struct statement *statement,
			 struct error *err)
{
	struct net_pattern pattern;
	struct error ignored = { 0 };

	if (!strchr("/.", statement->operand[0]) &&
	    net_pattern_parse(statement->operand, &pattern, &ignored) == 0)
		return 0;
	return operand_path(reader, statement, err);
}

int operand_home_folder(const struct reader *reader, struct statement *statement, struct error *err)
{
	AUTO_FREE char *path = absolute_path(reader, reader->home, statement->operand);
	const char *rest = path_below(path, reader->home);

	if (!rest || !rest[0] || strstr(path, "/../") || text_ends_with(path, "/..") ||
	    strlen(path) >= PATH_MAX)
		return fail(err, EINVAL, "persist takes a folder inside the home, such as '.pi'");
	replace(&statement->operand, xstrdup(rest));
	return 0;
}

bool operand_is_name(const char *text)
{
	size_t length = strspn(text, WORD_CHARACTERS "-.+");

	return isalnum((unsigned char)text[0]) && !text[length] && length <= 64;
}

int operand_name(const struct reader *reader UNUSED, struct statement *statement, struct error *err)
{
	if (!operand_is_name(statement->operand))
		return fail(err, EINVAL,
			    "'%s' takes one name of letters, digits, '-', '_' and '.', not '%s'",
			    directives[statement->id].name, statement->operand);
	if (strcasecmp(statement->operand, "none") == 0)
		replace(&statement->operand, xstrdup("none"));
	return 0;
}

size_t operand_variable_length(const char *text)
{
	return isdigit((unsigned char)text[0]) ? 0 : strspn(text, WORD_CHARACTERS);
}

int operand_variable(const struct reader *reader UNUSED, struct statement *statement,
		     struct error *err)
{
	const char *text = statement->operand;
	size_t length = operand_variable_length(text);
	const char *rest = text + length + strspn(text + length, " \t");

	if (!text[length] || strcmp(text + length, "*") == 0)
		return 0;
	if (statement->id != D_ENV || !length || *rest != '=')
		/* The operand is not repeated: it may hold a secret. */
		return fail(err, EINVAL, "'%s' takes one variable, such as TOKEN or AWS_*%s",
			    directives[statement->id].name,
			    statement->id == D_ENV ? ", or NAME=VALUE" : "");
	if (rest != text + length)
		replace(&statement->operand, xasprintf("%.*s=%s", (int)length, text,
						       rest + 1 + strspn(rest + 1, " \t")));
	return 0;
}

int operand_endpoint(const struct reader *reader UNUSED, struct statement *statement,
		     struct error *err)
{
	struct net_pattern pattern;
	int result = net_pattern_parse(statement->operand, &pattern, err);

	if (result < 0 || statement->id != D_NET || !net_pattern_is_loopback(&pattern))
		return result;

	AUTO_FREE char *port = pattern.port > 0 ? xasprintf("%d", pattern.port) : xstrdup("PORT");

	return fail(err, EINVAL,
		    "'%s' is the sandbox's own loopback; for the host's, write 'host-port %s'",
		    statement->operand, port);
}

static bool read_number(struct statement *statement, uint64_t least, uint64_t most)
{
	errno = 0;

	uint64_t number = strtoull(statement->operand, NULL, 10);

	statement->value = (int64_t)number;
	return !errno && !statement->operand[strspn(statement->operand, DIGITS)] &&
	       number >= least && number <= most;
}

int operand_port(const struct reader *reader UNUSED, struct statement *statement, struct error *err)
{
	if (!read_number(statement, 1, UINT16_MAX))
		return fail(err, EINVAL, "'%s' is not a port; write a number from 1 to 65535",
			    statement->operand);
	return 0;
}

int operand_number(const struct reader *reader UNUSED, struct statement *statement,
		   struct error *err)
{
	if (!read_number(statement, 0, UINT64_MAX))
		return fail(err, EINVAL, "'%s' is not a whole number below 2^64, such as 42",
			    statement->operand);
	return 0;
}

int operand_duration(const struct reader *reader UNUSED, struct statement *statement,
		     struct error *err)
{
	uint64_t milliseconds;
	int r = duration_parse(statement->operand, &milliseconds, err);

	if (r < 0)
		return r;
	if (milliseconds == 0)
		return fail(err, EINVAL, "a timeout must be longer than zero, such as 90s");
	statement->value = (int64_t)milliseconds;
	return 0;
}

int operand_age(const struct reader *reader, struct statement *statement, struct error *err)
{
	struct error ignored = { 0 };

	if (strcasecmp(statement->operand, "forever") == 0)
		statement->value = INT64_MAX;
	else if (operand_duration(reader, statement, &ignored) < 0)
		return fail(err, EINVAL, "'%s' is not an age; write one such as 30d, or forever",
			    statement->operand);
	return 0;
}

/* Reads a date with an optional time and offset; without an offset it is UTC. Returns the rest. */
static const char *read_time(const char *text, int64_t *seconds)
{
	struct tm time = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &time);

	if (rest && rest[0] && strchr("Tt ", rest[0]) && isdigit((unsigned char)rest[1])) {
		rest = strptime(rest + 1, "%H:%M:%S", &time);
		if (rest && *rest == '.')
			rest += 1 + strspn(rest + 1, DIGITS);
		if (rest && (*rest == 'Z' || *rest == 'z'))
			rest++;
		else if (rest && (*rest == '+' || *rest == '-'))
			rest = strptime(rest, "%z", &time);
	}

	long offset = time.tm_gmtoff;
	int day = time.tm_mday;

	*seconds = timegm(&time) - offset;
	return day == time.tm_mday ? rest : NULL; /* timegm() moves 30 February into March */
}

int operand_time(const struct reader *reader UNUSED, struct statement *statement, struct error *err)
{
	const char *rest = read_time(statement->operand, &statement->value);

	if (rest && strcasecmp(rest + strspn(rest, " \t,"), "tick") == 0)
		strings_add(&statement->words, "tick");
	else if (!rest || *rest)
		return fail(err, EINVAL,
			    "'%s' is not a time; write 2024-01-31 or 2024-01-31T12:00:00Z, "
			    "then 'tick' if it should run",
			    statement->operand);
	return 0;
}

int operand_command(const struct reader *reader, struct statement *statement, struct error *err)
{
	int r = words_split(statement->operand, reader->home, &statement->words, NULL, err);

	if (r < 0)
		return r;
	if (!statement->words.count || !statement->words.items[0][0])
		return fail(err, EINVAL, "'command' needs a program to run");
	replace(&statement->operand, text_shell_line(statement->words.items));
	return 0;
}
