/* limen exec: a further command in a sandbox that is running. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/running.h"
#include "supervisor/run/watch.h"

static const struct usage usage = {
	"exec [RUN] [--] [COMMAND...]",
	"Runs a command, or your shell, inside a sandbox that is running. It has the same files,\n"
	"network, variables and audit as the run's own command, and ends with the run.",
	.max_runs = 1,
	.running = true,
};

/* Cuts argv off before the command, and returns that. */
static struct strings split_command(char **argv)
{
	struct strings command = { 0 };
	char **word = argv + 1;

	for (bool has_run = false; *word && strcmp(*word, "--") != 0; word++) {
		bool is_run = !has_run && flags_is_run_id(*word) &&
			      (isdigit(**word) || (word[1] && strcmp(word[1], "--") == 0));

		if (**word != '-' && !is_run)
			break;
		has_run |= is_run;
		word += word[1] && strlen(*word) > 2 && text_starts_with("--workdir", *word);
	}
	for (char **rest = word + (*word && strcmp(*word, "--") == 0); *rest; rest++)
		strings_add(&command, *rest);
	*word = NULL;
	if (!command.count)
		strings_add(&command, (getenv("SHELL") ?: "")[0] ? getenv("SHELL") : "/bin/sh");
	return command;
}

/* Through /dev/stdin, the sandbox could open a file again for writing. It gets a pipe instead. */
static int shield_input(int *stream, struct error *err)
{
	struct stat status;
	int ends[2];

	if (fstat(*stream, &status) < 0 || (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return 0;
	if (S_ISDIR(status.st_mode))
		return fail(err, EISDIR,
			    "standard input is a folder, which would lead out of the sandbox");

	pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

	if (child < 0)
		return fail_errno(err, errno, "cannot pass on standard input");
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDOUT_FILENO);
		closefrom(STDERR_FILENO);
		while (sendfile(STDOUT_FILENO, *stream, NULL, 1 << 20) > 0)
			continue;
		_exit(0);
	}
	close(ends[1]);
	*stream = ends[0];
	return 0;
}

static int start(const struct running *running, const struct strings *command, struct watched *job,
		 struct error *err)
{
	int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	AUTO_CLOSE int root = -1;
	int r = shield_input(&streams[STDIN_FILENO], err);

	r = r ?: running_ask(running, json_pack("{ss}", "type", "root"), NULL, NULL, &root, err);
	r = r ?: terminal_open(job->base, root, streams, &job->terminal, err);
	if (r < 0)
		return r;
	if (terminal_is_interactive(job->terminal))
		terminal_take_keyboard(job->terminal);
	return running_ask(running,
			   json_pack("{ss so si sb}", "type", "exec", "command",
				     json_from_words(command->items), "terminal",
				     terminal_stream(job->terminal), "foreground",
				     terminal_is_interactive(job->terminal)),
			   streams, NULL, &job->control, err);
}

int command_exec(char **argv, struct error *err)
{
	AUTO(strings_clear) struct strings command = split_command(argv);
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO_RUNNING struct running running = { .link = -1 };
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r < 0 ? EXIT_REFUSED : 0;
	if (running_find(selection_run(&selection), selection.project, &running, err) < 0)
		return EXIT_REFUSED;

	struct watched job = { must_alloc(event_base_new()), -1, .name = command.items[0],
			       .if_lost = "the run has ended, and this command with it" };
	sigset_t before;

	r = start(&running, &command, &job, err);
	watch_block_signals(&before);
	close_slot(&running.link);

	int status = r < 0 ? EXIT_REFUSED : watch_command(&job, err).status;

	terminal_free(job.terminal);
	close_slot(&job.control);
	event_base_free(job.base);
	return status;
}
