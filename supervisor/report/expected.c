/* The text is untrusted. A line only ever lets something pass, so one that is misread lets less. */
#include "supervisor/report/expected.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"
#include "policy/language/parse.h"

#define BLANKS " \t"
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
static char *read_word(const char *word, const char *special)
{
	for (const char *at = word; (at = strchr(at, '\\')); at++)
		if (at[1] != 'x' || !isxdigit((unsigned char)at[2]) ||
		    !isxdigit((unsigned char)at[3]))
			return NULL;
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

static const char *fault_of_target(enum verb verb, const char *target)
{
	bool is_peer = verb <= VERB_LISTENS_ON || verb == VERB_TRIES_TO_REACH;
	bool is_path = target[0] && strchr("./~(*", target[0]);

	if (!target[0])
		return "the line ends before saying what";
	if (is_peer && strstr(target, "://") && target[0] != '@')
		return "write a host as HOST or HOST:PORT, not as a URL";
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

	AUTO_FREE char *package = read_word(is_package ? trim(next_word(&line)) : "", " ");
	const char *word = next_word(&line);
	int verb = name_index(verb_names, VERB_COUNT, word);
	AUTO_FREE char *target = read_word(trim(line), "");

	if (verb < 0)
		return reject_verb(place, word, err);
	if (!package || !target)
		return fail(err, EINVAL,
			    "%s: a backslash begins an escape such as \\x23; write / "
			    "between folders",
			    place);
	if (is_package && !package[0])
		return fail(err, EINVAL, "%s: the package has no name", place);
	if (fault_of_target(verb, target))
		return fail(err, EINVAL, "%s: %s", place, fault_of_target(verb, target));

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
		if (deed->verb != VERB_REACHES || strcmp(deed->target, "*:53") == 0)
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
