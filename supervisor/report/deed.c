#include "supervisor/report/deed.h"

#include <string.h>

#include "common/base/text.h"
#include "supervisor/report/words.h"

#define COMMAND_WIDTH 60

const char *const verb_names[VERB_COUNT] = {
	[VERB_REACHES] = "reaches",
	[VERB_LOOKS_UP] = "looks-up",
	[VERB_LISTENS_ON] = "listens-on",
	[VERB_READS_SECRET] = "reads-secret",
	[VERB_WRITES_HOOK] = "writes-hook",
	[VERB_WRITES] = "writes",
	[VERB_WRITES_AND_RUNS] = "writes-and-runs",
	[VERB_COMPILES_AND_RUNS] = "compiles-and-runs",
	[VERB_RUNS] = "runs",
	[VERB_TRIES_TO_REACH] = "tries-to-reach",
	[VERB_TRIES_TO_READ] = "tries-to-read",
	[VERB_TRIES_TO_WRITE] = "tries-to-write",
	[VERB_TRIES_TO_RUN] = "tries-to-run",
};

static char *make_line(const char *package, enum verb verb, const char *target)
{
	return xasprintf("%s%s %s %s", package[0] ? "package " : "job", package, verb_names[verb],
			 target);
}

struct deed *deeds_add(struct deed **table, const char *package, enum verb verb, const char *target)
{
	AUTO_FREE char *line = make_line(package, verb, target);
	size_t length = strlen(line);
	struct deed *deed;

	HASH_FIND(hh, *table, line, length, deed);
	if (!deed) {
		deed = xcalloc(1, sizeof(*deed));
		deed->line = TAKE(line);
		deed->package = xstrdup(package);
		deed->verb = verb;
		deed->target = deed->line + length - strlen(target);
		HASH_ADD_KEYPTR(hh, *table, deed->line, length, deed);
	}
	return deed;
}

const struct deed *deeds_find(const struct deed *table, const char *package, enum verb verb,
			      const char *target)
{
	AUTO_FREE char *line = make_line(package, verb, target);
	const struct deed *deed;

	HASH_FIND_STR(table, line, deed);
	return deed;
}

static void deed_free(struct deed *deed)
{
	free(deed->line);
	free(deed->package);
	free(deed->rows.items);
	free(deed);
}

void deeds_remove(struct deed **table, struct deed *deed)
{
	HASH_DEL(*table, deed);
	deed_free(deed);
}

static int compare_deeds(const struct deed *a, const struct deed *b)
{
	return strcmp(a->package, b->package)
		       ?: ((int)a->verb - (int)b->verb) ?: strcmp(a->target, b->target);
}

void deeds_sort(struct deed **table)
{
	HASH_SORT(*table, compare_deeds);
}

void deeds_clear(struct deed **table)
{
	TABLE_CLEAR(*table, deed_free);
}

char *deed_respell(const char *text, const char *special)
{
	char *escaped = xcalloc(strlen(text) + 1, sizeof("\\xff"));
	char *end = escaped;

	for (const char *at = text; *at; at++) {
		unsigned char byte = *at;
		bool loose_space = byte == ' ' && (at == text || !at[1] || at[1] == ' ');

		if (byte < ' ' || byte > '~' || loose_space || strchr("#\"'", byte) ||
		    strchr(special, byte))
			end += sprintf(end, "\\x%02x", byte);
		else
			*end++ = *at;
	}
	return escaped;
}

char *deed_escape(const char *text, const char *special)
{
	AUTO_FREE char *more = xasprintf("\\%s", special);

	return deed_respell(text, more);
}

char *deed_explain(const struct deed *deed, bool with_command)
{
	AUTO_FREE char *reason = deed->reason ? text_escape(deed->reason) : NULL;
	AUTO_FREE char *command =
		with_command && deed->command
			? words_asked(&(struct record_command){ .text = deed->command->text },
				      COMMAND_WIDTH)
			: NULL;

	return xasprintf("%s%s%s%s%s%s", deed->line, reason || command ? "  # " : "", reason ?: "",
			 reason && command ? "; " : "", command ? "command: " : "", command ?: "");
}
