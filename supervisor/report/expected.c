/* The text is untrusted. A line only ever lets something pass, so one that is misread lets less. */
#include "supervisor/report/expected.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"
#include "policy/language/parse.h"
#include "supervisor/report/deed_names.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define FORMAT "1"

enum {
	MOST_PATTERNS = 1000, /* each is tried on every deed that has no line of its own */
	MOST_ERRORS = 20,
};

static char *next_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS);

	*rest = word + strcspn(word, BLANKS);
	if (**rest)
		*(*rest)++ = '\0';
	return word;
}

/* Without its comment, the blanks around it, and quotes around the whole. */
static char *trim(char *text)
{
	size_t end = 0;

	text += strspn(text, BLANKS);
	while (text[end] && (text[end] != '#' || (end && !isblank((unsigned char)text[end - 1]))))
		end++;
	while (end && isblank((unsigned char)text[end - 1]))
		end--;
	if (end > 1 && strchr("\"'", text[0]) && text[end - 1] == text[0]) {
		text++;
		end -= 2;
	}
	text[end] = '\0';
	return text;
}

/* Spells a word as limen would have, or returns NULL if a backslash begins no escape. */
static char *read_word(char *word, const char *special)
{
	for (char *at = word; (at = strchr(at, '\\')); at++) {
		if (at[1] != 'x' || !isxdigit((unsigned char)at[2]) ||
		    !isxdigit((unsigned char)at[3]))
			return NULL;
		text_lower(at + 2, 2);
	}
	return deed_respell(word, special);
}

static int reject_verb(const char *place, const char *word, struct error *err)
{
	struct suggestion nearest = { .typo = word };

	ARRAY_EACH(name, verb_names)
		suggestion_offer(&nearest, *name);
	if (nearest.word)
		return fail(err, EINVAL, "%s: unknown verb '%.60s'; did you mean '%s'?", place,
			    word, nearest.word);
	return fail(err, EINVAL,
		    "%s: unknown verb '%.60s'; write one such as runs, reaches or writes", place,
		    word);
}

static bool names_peer(enum verb verb)
{
	return verb <= VERB_LISTENS_ON || verb == VERB_TRIES_TO_REACH;
}

static bool names_host(enum verb verb, const char *target)
{
	return names_peer(verb) && !strchr("/@", target[0]) &&
	       !(strchr(".~(*", target[0]) && strchr(target, '/'));
}

static bool is_one_name(const char *text)
{
	for (; *text; text++)
		if (!isgraph((unsigned char)*text) || strchr(",#\"'", *text))
			return false;
	return true;
}

static bool is_endpoint(const char *target)
{
	const char *port = strrchr(target, ':');

	if (strchr(target, '/') || target[0] == ':')
		return false;
	if (!port || text_ends_with(target, "]"))
		return true;
	port++;
	return port[0] && !port[strspn(port, "0123456789*")] &&
	       strtol(port, NULL, 10) <= UINT16_MAX;
}

/* A line that can never match is a mistake, and its author would look for the cause elsewhere. */
static const char *fault_of_target(enum verb verb, const char *target)
{
	bool is_peer = names_peer(verb), is_host = names_host(verb, target);
	bool is_program = verb == VERB_RUNS && !strchr(target, '/');
	bool is_path = target[0] && strchr("./~(*", target[0]);

	if (!target[0])
		return "the line ends before saying what";
	if ((is_host || is_program) && !is_one_name(target))
		return "write one name a line, in ASCII, with a blank before any comment";
	if (is_host && !is_endpoint(target))
		return "write a host as HOST or HOST:PORT, with a number for the port and no URL";
	if (verb == VERB_RUNS && !is_program && strchr("/~", target[0]) &&
	    !text_starts_with(target, "/tmp/"))
		return "write an installed program by its name alone";
	if (!is_peer && target[1] && text_ends_with(target, "/"))
		return "end the line with * to mean what is in that folder";
	if (!is_peer && !is_path && verb != VERB_RUNS && verb != VERB_WRITES_AND_RUNS)
		return "begin a path with ./ for the project, ~/ for the home, or /";
	if (target[0] == '.' && target[1] && target[1] != '/' && !is_peer && verb != VERB_RUNS)
		return "begin a path in the project with ./";
	return NULL;
}

static int parse_line(const char *place, char *line, struct expected *expected, struct error *err)
{
	const char *who = next_word(&line);
	bool is_package = strcmp(who, "package") == 0;

	if (strcmp(who, "format") == 0)
		return strcmp(trim(line), FORMAT) == 0
			       ? 0
			       : fail(err, EINVAL, "%s: this limen reads only format " FORMAT,
				      place);
	if (!is_package && strcmp(who, "job") != 0)
		return fail(err, EINVAL,
			    "%s: a line begins with 'job' or 'package NAME', not '%.60s'", place,
			    who);

	AUTO_FREE char *package = is_package ? read_word(trim(next_word(&line)), " ") : xstrdup("");
	const char *word = next_word(&line);
	int verb = name_index(verb_names, VERB_COUNT, word);
	char *written = trim(line);
	AUTO_FREE char *target = read_word(written, "");

	if (verb < 0)
		return reject_verb(place, word, err);
	if (!package || !target)
		return fail(err, EINVAL,
			    "%s: a backslash begins an escape such as \\x23; write / "
			    "between folders",
			    place);
	if (is_package && !package[0])
		return fail(err, EINVAL, "%s: the package has no name", place);
	if (fault_of_target(verb, written))
		return fail(err, EINVAL, "%s: %s", place, fault_of_target(verb, written));
	if (names_host(verb, target))
		text_lower(target, strlen(target));
	if (verb == VERB_RUNS && !strpbrk(target, "/*\\")) {
		free(target);
		target = name_of_program(written);
	}

	const struct deed *deed = deeds_add(&expected->lines, package, verb, target);

	if (strchr(deed->line, '*'))
		VEC_PUSH(&expected->patterns, deed);
	return 0;
}

/* Whoever may reach a host may look it up. */
static void add_lookups(struct deed **lines, const struct deed *from, struct expected *expected)
{
	DEEDS_EACH(deed, from)
	{
		if (deed->verb != VERB_REACHES || !names_host(deed->verb, deed->target) ||
		    strcmp(deed->target, "*:53") == 0)
			continue;

		AUTO_FREE char *host = xstrndup(deed->target, strcspn(deed->target, ":"));
		const struct deed *lookup = deeds_add(lines, deed->package, VERB_LOOKS_UP, host);

		if (expected && strchr(lookup->line, '*'))
			VEC_PUSH(&expected->patterns, lookup);
	}
}

int expected_parse(const char *name, const char *text, struct expected *expected, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	unsigned number = 0, errors = 0, statements = 0;

	/* Lines that were copied from a web page have these. */
	for (char *at = copy; (at = strstr(at, NO_BREAK_SPACE));)
		memset(at, ' ', strlen(NO_BREAK_SPACE));
	for (char *line; errors < MOST_ERRORS && (line = parse_next_line(&rest));) {
		AUTO_FREE char *place = xasprintf("%s:%u", name, ++number);

		line = trim(line);
		if (!line[0])
			continue;
		statements++;
		errors += parse_line(place, line, expected, err) < 0;
		if (expected->patterns.count > MOST_PATTERNS)
			return fail(err, E2BIG,
				    "%s: more than %d lines have a *; join some of them", place,
				    MOST_PATTERNS);
	}
	if (!statements)
		return fail(err, EINVAL, "%s is empty; write it with `limen baseline`", name);
	add_lookups(&expected->lines, expected->lines, expected);
	return errors ? -EINVAL : 0;
}

void expected_clear(struct expected *expected)
{
	deeds_clear(&expected->lines);
	free(expected->patterns.items);
	*expected = (struct expected){ 0 };
}

/* Only * is special, which fnmatch() cannot be told. */
static bool matches(const char *pattern, const char *text)
{
	size_t length = strcspn(pattern, "*");

	if (strncmp(pattern, text, length) != 0)
		return false;
	if (!pattern[length])
		return !text[length];
	for (;;) {
		text += length;
		pattern += length + 1;
		length = strcspn(pattern, "*");
		if (!pattern[length])
			return text_ends_with(text, pattern);
		text = memmem(text, strlen(text), pattern, length);
		if (!text)
			return false;
	}
}

static bool lists(const struct expected *expected, const struct deed *deed, enum verb verb,
		  const char *target)
{
	if (deeds_find(expected->lines, deed->package, verb, target))
		return true;
	/* A new alert must never pass for an old one. */
	if (deed->level == LEVEL_ALERT)
		return false;
	VEC_EACH(pattern, &expected->patterns)
		if ((*pattern)->verb == verb && !(*pattern)->package[0] == !deed->package[0] &&
		    matches((*pattern)->package, deed->package) &&
		    matches((*pattern)->target, target))
			return true;
	return false;
}

bool expected_covers(const struct expected *expected, const struct deed *deed)
{
	const char *port = strrchr(deed->target, ':');

	if (lists(expected, deed, deed->verb, deed->target))
		return true;
	/* A cache may have kept what an earlier job wrote. */
	if (deed->verb == VERB_RUNS && strchr(deed->target, '/'))
		return lists(expected, deed, VERB_WRITES_AND_RUNS, deed->target) ||
		       (!text_starts_with(deed->target, "./node_modules/") &&
			lists(expected, deed, VERB_COMPILES_AND_RUNS, deed->target));
	if (!port || deed->verb != VERB_REACHES)
		return false;

	AUTO_FREE char *host = xstrndup(deed->target, (size_t)(port - deed->target));

	return lists(expected, deed, VERB_REACHES, host);
}

void expected_shorten(struct deed **deeds)
{
	AUTO(deeds_clear) struct deed *implied = NULL;

	add_lookups(&implied, *deeds, NULL);
	for (struct deed *deed = *deeds, *next; deed; deed = next) {
		next = deed->hh.next;
		if (deeds_find(implied, deed->package, deed->verb, deed->target))
			deeds_remove(deeds, deed);
	}
}

void expected_write(const struct deed *deeds, FILE *out)
{
	const char *package = NULL;

	fputs("# What this job is known to do. With --fail-on any, limen fails it on anything "
	      "else.\n"
	      "# 'package' is that package's install script, and 'job' is all the rest.\n"
	      "# ./ is the project, ~/ the home and * any text. What is only tried was refused.\n"
	      "format " FORMAT "\n",
	      out);
	DEEDS_EACH(deed, deeds)
	{
		AUTO_FREE char *line = deed_explain(deed, false);

		fprintf(out, "%s%s\n", package && strcmp(package, deed->package) == 0 ? "" : "\n",
			line);
		package = deed->package;
	}
}
