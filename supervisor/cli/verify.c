/* limen verify */
#include <sys/stat.h>

#include "common/base/text.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/record/chain.h"

#define WHAT_IT_PROVES                                                                             \
	"The chain shows damage, and edits that did not recompute it. It is not a signature:\n"    \
	"whoever can write the file can rewrite all of it, unless you keep the last seal\n"        \
	"somewhere else and compare. Nor does it show that the sensor saw everything."

static int print_verdict(const struct record *record, const struct chain *chain)
{
	AUTO_FREE char *id = text_escape(record->id);
	bool whole = chain->ended && chain->sealed == chain->lines;

	if (chain->broken) {
		printf("%s: broken: something between lines %zu and %zu was changed, added or "
		       "removed\n",
		       id, chain->sealed + 1, chain->broken);
		if (chain->seals == 0)
			puts("A copy that reformats the JSON does this too.");
		return EXIT_FINDING;
	}
	if (whole && chain->converted)
		printf("%s: converted: the text is as it was sealed, but not its line ends\n", id);
	else if (whole)
		printf("%s: intact: all %zu lines are sealed\n", id, chain->lines);
	else if (record->running)
		printf("%s: intact up to line %zu; the run is still going\n", id, chain->sealed);
	else if (chain->ended)
		printf("%s: broken: the lines after %zu follow the run's end and have no seal\n",
		       id, chain->sealed);
	else
		printf("%s: cut short: %zu of %zu lines are sealed, and the run's end is not among "
		       "them\n",
		       id, chain->sealed, chain->lines);
	if (chain->seals)
		printf("Last seal: %s\n", chain->digest);
	puts(WHAT_IT_PROVES);
	return (whole && !chain->converted) || record->running ? 0 : EXIT_FINDING;
}

int command_verify(char **argv, struct error *err)
{
	static const struct usage usage = {
		.synopsis = "verify [RUN]",
		.about = "Checks a record's hash chain, and exits 1 if it is broken or cut "
			 "short.\n\n" WHAT_IT_PROVES,
		.max_runs = 1,
	};
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(record_free_slot) struct record *record = NULL;
	AUTO_FREE char *path = NULL;
	struct chain chain;
	struct stat file;
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = store_find(selection_run(&selection), selection.project, &path, err);
	if (r == 0 && stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return fail(err, ESPIPE, "'%s' is not a regular file; save the record to one first",
			    path);
	if (r == 0)
		r = record_load(path, RECORD_HEADER, &record, err);
	if (r == 0)
		r = chain_check(path, &chain, err);
	return r != 0 ? r : output_finish_stdout(print_verdict(record, &chain), err);
}
