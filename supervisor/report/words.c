#include "supervisor/report/words.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

const struct palette *palette_for(FILE *out)
{
	static const struct palette plain = { { "", "", "", "" }, "", "", "", "" };
	static const struct palette colour = {
		.level = { [LEVEL_NONE] = "\033[32m",
			   [LEVEL_ROUTINE] = "\033[2m",
			   [LEVEL_NOTICE] = "\033[33m",
			   [LEVEL_ALERT] = "\033[1;31m" },
		.bold = "\033[1m",
		.dim = "\033[2m",
		.good = "\033[32m",
		.reset = "\033[0m",
	};
	const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if ((refused && refused[0]) || (terminal && strcmp(terminal, "dumb") == 0))
		return &plain;
	return isatty(fileno(out)) ? &colour : &plain;
}

char *words_target(const struct record *record, const char *target)
{
	AUTO_FREE char *brief = path_abbreviate(target, record->home);

	return text_escape(brief);
}

char *words_in_project(const struct record *record, const char *target)
{
	const char *inside = record->project[0] ? path_below(target, record->project) : NULL;

	return words_target(record, inside && inside[0] ? inside : target);
}

char *words_row_target(const struct row *row)
{
	const char *target = row_access(row)->target, *port = strrchr(target, ':');
	const char *name = row_name(row);

	if (!name || !port)
		return words_target(row_record(row), target);

	AUTO_FREE char *both = xasprintf("%s%s (%.*s)", name, port, (int)(port - target), target);

	return text_escape(both);
}

const char *words_level(const struct row *row)
{
	enum level level = row_access(row)->level;

	return level != LEVEL_NONE     ? level_names[level]
	       : row_is_sensitive(row) ? "sensitive"
				       : "allowed";
}

char *words_reason(const struct row *row)
{
	const char *reason = row_access(row)->reason ?: row_access(row)->sensitive;

	return reason ? text_escape(reason) : NULL;
}

char *words_shorten(char *line, size_t width)
{
	if (strlen(line) <= width)
		return line;

	AUTO_FREE char *whole = line;

	while (width > 0 && (whole[width] & 0xc0) == 0x80)
		width--;
	return xasprintf("%.*s...", (int)width, whole);
}

char *words_asked(const struct record_command *command, size_t width)
{
	AUTO_FREE char *text = words_shorten(text_escape(command->text), width);
	AUTO_FREE char *package = command->package ? text_escape(command->package) : NULL;

	return package ? xasprintf("%s  (install script of %s)", text, package) : TAKE(text);
}

char *words_numbered(const struct report *report, command_id number, size_t width)
{
	struct report_command found = report_command(report, number);
	AUTO_FREE char *text = words_asked(found.command, width);
	AUTO_FREE char *run = text_escape(found.record->id);

	return report->records->count > 1 ? xasprintf("#%" PRIu32 " %s  in %s", number, text, run)
					  : xasprintf("#%" PRIu32 " %s", number, text);
}

char *words_program(const struct record_program *program)
{
	return text_escape(program->exe[0] ? path_name(program->exe) : "the sandbox");
}

char *words_rule(const struct record *record, const struct rule *rule)
{
	AUTO_FREE char *text = text_escape(rule->text);
	AUTO_FREE char *source = words_target(record, rule->source.text);

	return xasprintf("%s (%s)", text, source);
}

char *words_sentence(const struct row *row)
{
	static const struct {
		const char *wish, *deed;
	} verbs[OP_COUNT] = {
		[OP_READ] = { "read", "read" },
		[OP_WRITE] = { "write", "wrote" },
		[OP_DELETE] = { "delete", "deleted" },
		[OP_LIST] = { "list", "listed" },
		[OP_EXEC] = { "run", "ran" },
		[OP_PROBE] = { "look at", "looked at" },
		[OP_CONNECT] = { "connect to", "connected to" },
		[OP_RESOLVE] = { "look up", "looked up" },
		[OP_LISTEN] = { "listen on", "listened on" },
	};
	const struct record_access *access = row_access(row);
	AUTO_FREE char *program = words_program(row_program(row));
	AUTO_FREE char *target = words_row_target(row);

	if (access->verdict == VERDICT_DENIED || row_failed(row))
		return xasprintf("%s tried to %s %s", program, verbs[access->op].wish, target);
	return xasprintf("%s %s %s%s", program, verbs[access->op].deed, target,
			 access->verdict == VERDICT_DIVERTED ? " in throwaway space" : "");
}

char *words_command(char *const *argv, size_t width)
{
	return words_shorten(text_shell_line(argv), width);
}

char *words_count(uint64_t count, const char *noun)
{
	char digits[32], grouped[32], *end = grouped;
	int length = sprintf(digits, "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	if (!noun)
		return xstrdup(grouped);
	return xasprintf("%s %s%s", grouped, noun,
			 count == 1						   ? ""
			 : text_ends_with(noun, "s") || text_ends_with(noun, "ch") ? "es"
										   : "s");
}

char *words_duration(uint64_t ms)
{
	uint64_t seconds = ms / 1000;

	if (seconds == 0)
		return xasprintf("%" PRIu64 " ms", ms);
	if (seconds < 60)
		return xasprintf("%.1f s", (double)ms / 1000);
	if (seconds < 3600)
		return xasprintf("%" PRIu64 " min %" PRIu64 " s", seconds / 60, seconds % 60);
	return xasprintf("%" PRIu64 " h %" PRIu64 " min", seconds / 3600, seconds / 60 % 60);
}

char *words_outcome(const struct record *record)
{
	if (record->ended)
		return xasprintf("exit %d", record->status);
	return xstrdup(record->running ? "running" : "cut short");
}

void words_warn_of_gaps(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	AUTO_FREE char *id = text_escape(record->id);

	record_gaps(record, &gaps);
	VEC_EACH(gap, &gaps)
		fprintf(stderr, "limen: the audit of %s is incomplete: %s\n", id, *gap);
}
