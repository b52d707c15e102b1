/* A run's options come from their tables, and a subcommand's from its own --help, so that whatever
 * is added to either is completed without a word here. */
#include "supervisor/cli/complete.h"

#include <ctype.h>

#include "common/base/text.h"
#include "supervisor/cli/candidates.h"
#include "supervisor/cli/options.h"
#include "supervisor/doctor/capture.h"

/* What may be typed at this point. The strings belong to the tables, or to `help`. */
struct grammar {
	struct flag_reader options;
	const char *synopsis, *about;
	struct capture help;
};

static void grammar_clear(struct grammar *grammar)
{
	flag_reader_clear(&grammar->options);
}

/* Splits "  -o, --output FILE      write to FILE" in place. */
static void add_help_line(struct grammar *grammar, char *line)
{
	struct flag row = { 0 };
	char *rest = line + strspn(line, " ");

	if (rest[0] == '-' && rest[1] && text_starts_with(rest + 2, ", ")) {
		row.letter = rest[1];
		rest += strlen("-o, ");
	}
	if (line[0] != ' ' || !text_starts_with(rest, "--"))
		return;
	row.name = strsep(&rest, " ") + strlen("--");
	if (rest && rest[0] != ' ')
		row.operand = strsep(&rest, " ");
	row.help = rest ? rest + strspn(rest, " ") : "";
	VEC_PUSH(&grammar->options.flags, row);
}

static void read_help(struct grammar *grammar, const char *subcommand)
{
	const char *argv[] = { "/proc/self/exe", subcommand, "--help", NULL };
	char *rest = grammar->help.text;

	grammar->synopsis = grammar->about = "";
	if (capture_run(argv, environ, &grammar->help) < 0)
		return;

	bool takes_run_options = strstr(rest, "options of a run");

	grammar->synopsis = strsep(&rest, "\n");
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (grammar->about[0])
			add_help_line(grammar, line);
		else
			grammar->about = line;
	}
	if (takes_run_options)
		options_add_flags(&grammar->options);
}

/* A comma that comes early is one in a list. */
static char *first_clause(const char *text)
{
	size_t length = 0;

	while (text[length] &&
	       !(strchr(length < 32 ? ".:" : ",.:", text[length]) && strchr(" ", text[length + 1])))
		length++;

	char *clause = xstrndup(text, length);

	clause[0] = (char)tolower((unsigned char)clause[0]);
	return clause;
}

static void offer_subcommands(const char *partial, const struct strings *subcommands)
{
	puts("programs");
	VEC_EACH(name, subcommands) {
		AUTO(grammar_clear) struct grammar grammar = { 0 };

		if (!text_starts_with(*name, partial))
			continue;
		read_help(&grammar, *name);

		AUTO_FREE char *clause = first_clause(grammar.about);

		candidates_offer(partial, *name, clause);
	}
}

static void offer_options(const struct grammar *grammar, const char *partial)
{
	puts("nothing");
	VEC_EACH(row, &grammar->options.flags) {
		AUTO_FREE char *word = xasprintf("--%s", row->name);

		candidates_offer(partial, word, row->help);
	}
}

/* The option that this word names, if it is still waiting for its value. */
static const struct flag *find_open_option(const struct grammar *grammar, const char *word)
{
	VEC_EACH(row, &grammar->options.flags) {
		AUTO_FREE char *name = xasprintf("--%s", row->name);
		const char letter[] = { '-', row->letter, '\0' };

		if (strcmp(word, name) == 0 || (row->letter && strcmp(word, letter) == 0))
			return row->operand ? row : NULL;
	}
	return NULL;
}

static const char *find_operand(const char *synopsis)
{
	static const char *const known[] = { "RUN", "PATH", "MODULE", "AGENT" };

	ARRAY_EACH(operand, known)
		if (strstr(synopsis, *operand))
			return *operand;
	return "";
}

/* The index of the word that starts the user's command, or 0. */
static int find_command(int count, char **words, int first_word)
{
	for (int i = 1; i < count && !first_word; i++)
		if (strcmp(words[i], "--") == 0)
			return i + 1;
	return first_word;
}

void complete_print(int argc, char **argv, const struct strings *subcommands)
{
	AUTO(grammar_clear) struct grammar grammar = { 0 };
	const char *partial = TAKE(argv[argc - 1]);
	int first = options_first_word(argv);
	bool is_subcommand = first && strings_has(subcommands, argv[first]);
	int command = find_command(--argc, argv, is_subcommand ? 0 : first);

	if (command) {
		printf("command %d\n", command);
		return;
	}
	if (is_subcommand)
		read_help(&grammar, argv[first]);
	else
		options_add_flags(&grammar.options);

	const struct flag *open = find_open_option(&grammar, argv[argc - 1]);

	if (open)
		candidates_for_operand(partial, open->operand, open->help);
	else if (partial[0] == '-')
		offer_options(&grammar, partial);
	else if (!is_subcommand)
		offer_subcommands(partial, subcommands);
	else
		candidates_for_operand(partial, find_operand(grammar.synopsis), "");
}
