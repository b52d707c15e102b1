/* limen attach: shows a run's refusals as they happen, and asks what to do about them. Every name
 * in a message is the sandbox's, and reaches the screen only through prompt.h. */
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include "common/base/duration.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/prompt.h"
#include "supervisor/cli/running.h"
#include "supervisor/cli/save.h"

enum {
	MOST_OFFERS = 16,
	LONGEST_OFFER = 400, /* what is granted has to be on the screen whole */
	LONGEST_NAME = 160,
	LONGEST_WAIT_MS = 600 * 1000,
};

struct attachment {
	const struct running *running;
	char *home;
	struct prompt prompt;
	json_t *queue;	  /* what can be answered: connections that wait, then files */
	json_t *shown;	  /* the one in the prompt, or NULL */
	json_t *answered; /* the one whose grant is on its way, or NULL */
	int answer;	  /* its key */
	bool ended;
};

static const char *word_at(const json_t *message, const char *key)
{
	return json_string_value(json_object_get(message, key)) ?: "";
}

static bool waits(const json_t *item)
{
	return link_is(item, "question");
}

/* The end of a name says most. */
static char *name_at(const struct attachment *attachment, const json_t *message, const char *key)
{
	AUTO_FREE char *whole = json_text_at(message, key);
	AUTO_FREE char *name = path_abbreviate(whole, attachment->home);
	size_t length = strlen(name);

	if (length <= LONGEST_NAME)
		return TAKE(name);
	return xasprintf("%.*s...%s", LONGEST_NAME / 4, name, name + length - LONGEST_NAME * 3 / 4);
}

static char *program_of(const json_t *message)
{
	AUTO_FREE char *exe = json_text_at(message, "program");

	return xasprintf("%.32s", exe[0] ? path_name(exe) : "a program");
}

static void show_next(struct attachment *attachment)
{
	json_t *next = attachment->answered ? NULL : json_array_get(attachment->queue, 0);

	if (next == attachment->shown)
		return;
	json_decref(attachment->shown);
	attachment->shown = json_incref(next);

	AUTO_FREE char *option = json_text_at(next, "option");
	AUTO_FREE char *program = program_of(next);
	AUTO_FREE char *leads = name_at(attachment, next, "leads");
	AUTO_FREE char *question =
		waits(next) ? xasprintf("Allow %s? A connection waits, from %s", option, program)
		: leads[0]
			? xasprintf("Allow %s, which leads to %s, for the next try?", option, leads)
			: xasprintf("Allow %s for the next try?", option);

	prompt_ask(&attachment->prompt, next ? question : NULL,
		   waits(next) ? "  [o] once  [r] for this run  [a] always  [n] no"
			       : "  [r] for this run  [a] always  [n] no");
}

static void enqueue(struct attachment *attachment, json_t *message)
{
	size_t place = 0, i;
	const json_t *item;

	if (!json_object_get(message, "grant") ||
	    strlen(word_at(message, "option")) > LONGEST_OFFER)
		return;
	json_array_foreach(attachment->queue, i, item) {
		if (!waits(message) &&
		    strcmp(word_at(item, "option"), word_at(message, "option")) == 0)
			return;
		place += waits(item) || !waits(message);
	}
	if (waits(message) || place < MOST_OFFERS)
		json_array_insert(attachment->queue, place, message);
}

static void on_refusal(struct attachment *attachment, json_t *message)
{
	AUTO_FREE char *target = name_at(attachment, message, "target");
	AUTO_FREE char *reason = json_text_at(message, "reason");
	AUTO_FREE char *program = program_of(message);
	bool held = json_is_true(json_object_get(message, "held"));

	prompt_say(&attachment->prompt, "%-7s %-8s %-7s %s  (%s)%s%s", word_at(message, "level"),
		   held ? "held" : word_at(message, "verdict"), word_at(message, "op"), target,
		   program, reason[0] ? ": " : "", reason);
	/* An alert is about a secret or the like. Those are granted by name, not by one key. */
	if (word_at(message, "target")[0] == '/' && strcmp(word_at(message, "level"), "alert") != 0)
		enqueue(attachment, message);
}

static void on_withdrawn(struct attachment *attachment, json_t *message)
{
	AUTO_FREE char *target = json_text_at(message, "target");
	const json_t *item;
	size_t i;

	json_array_foreach(attachment->queue, i, item) {
		if (strcmp(word_at(item, "target"), word_at(message, "target")) != 0)
			continue;
		json_array_remove(attachment->queue, i);
		prompt_say(&attachment->prompt, "%s: %s", target, word_at(message, "why"));
		return;
	}
}

static void on_skipped(struct attachment *attachment, json_t *message)
{
	prompt_say(&attachment->prompt,
		   "... and %lld more notices and %lld alerts; see 'limen log'",
		   json_integer_value(json_object_get(message, "notices")),
		   json_integer_value(json_object_get(message, "alerts")));
}

static void say_error(struct attachment *attachment, struct error *err)
{
	for (char *line, *rest = err->text; (line = strsep(&rest, "\n"));)
		prompt_say(&attachment->prompt, "limen: %s", line);
}

static void on_granted(struct attachment *attachment, json_t *message)
{
	AUTO_JSON json_t *item = TAKE(attachment->answered);
	AUTO_JSON json_t *grants = json_pack("[O?]", json_object_get(item, "grant"));
	AUTO_FREE char *option = json_text_at(item, "option");
	struct error err = { 0 };
	bool saved = attachment->answer == 'a' &&
		     save_grants(attachment->running->project, grants, message, &err) == 0;

	prompt_say(&attachment->prompt, "allowed %s %s", option,
		   saved		       ? "always, in " SAVED_FILE
		   : attachment->answer == 'o' ? "once"
					       : "for this run");
	if (err.text[0])
		say_error(attachment, &err);
}

static void on_error(struct attachment *attachment, json_t *message)
{
	struct error err = { 0 };

	json_decref(TAKE(attachment->answered));
	running_failed(message, &err);
	say_error(attachment, &err);
}

static const struct {
	const char *type;
	void (*take)(struct attachment *attachment, json_t *message);
} messages[] = {
	{ "refusal", on_refusal }, { "question", enqueue },   { "withdrawn", on_withdrawn },
	{ "skipped", on_skipped }, { "granted", on_granted }, { "error", on_error },
};

static void hear(struct attachment *attachment)
{
	AUTO_JSON json_t *message = NULL;

	attachment->ended = link_receive(attachment->running->link, false, &message, NULL) < 0;
	ARRAY_EACH(row, messages)
		if (link_is(message, row->type))
			row->take(attachment, message);
}

static void answer(struct attachment *attachment, int key)
{
	json_t *item = attachment->shown, *target = json_object_get(item, "target");
	AUTO_FREE char *option = json_text_at(item, "option");
	int link = attachment->running->link;

	if (key == 'r' || key == 'a' || (key == 'o' && waits(item))) {
		attachment->answered = json_incref(item);
		attachment->answer = key;
		link_send(link,
			  json_pack("{ss s[O] sO* sb}", "type", "grant", "grants",
				    json_object_get(item, "grant"), "once",
				    key == 'o' ? target : NULL, "attached", true),
			  NULL, 0);
	} else if (key == 'n') {
		if (waits(item))
			link_send(link, json_pack("{ss sO}", "type", "refuse", "target", target),
				  NULL, 0);
		prompt_say(&attachment->prompt, "not allowed: %s", option);
	} else {
		return;
	}
	json_array_remove(attachment->queue, 0);
}

static int open_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Keys come first: they were pressed while the screen showed what it shows now. */
static void converse(struct attachment *attachment)
{
	AUTO_CLOSE int signals = open_signals();
	struct pollfd news[] = { { STDIN_FILENO, POLLIN, 0 },
				 { attachment->running->link, POLLIN, 0 },
				 { signals, POLLIN, 0 } };

	while (!attachment->ended &&
	       poll(news, ARRAY_SIZE(news), prompt_timeout(&attachment->prompt)) >= 0) {
		int key = prompt_read(&attachment->prompt, news[0].revents);

		if (key == PROMPT_LEAVE || news[2].revents)
			return;
		if (key != PROMPT_NOTHING)
			answer(attachment, key);
		if (news[1].revents)
			hear(attachment);
		show_next(attachment);
	}
}

/* Whatever can draw on a terminal can draw a question there too. */
static int check_terminal(const struct running *running, struct error *err)
{
	const json_t *theirs;
	unsigned ours = 0;
	size_t i;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(err, ENOTTY,
			    "'attach' needs a terminal; a script can use 'limen grant'");
	ioctl(STDOUT_FILENO, TIOCGDEV, &ours);
	json_array_foreach(json_object_get(running->hello, "terminals"), i, theirs)
		if (json_integer_value(theirs) == ours)
			return fail(err, EPERM,
				    "the run writes to this terminal, and could fake a question; "
				    "attach from another");
	return 0;
}

static int attach(const struct running *running, uint64_t wait_ms, struct error *err)
{
	struct attachment attachment = { .running = running };
	int r = check_terminal(running, err);

	r = r
		    ?: running_ask(running,
				   json_pack("{ss sI}", "type", "attach", "wait_ms",
					     (json_int_t)wait_ms),
				   NULL, NULL, NULL, err);
	r = r ?: prompt_open(&attachment.prompt, err);
	if (r < 0)
		return r;
	attachment.home = dirs_home() ?: xstrdup("/");
	attachment.queue = json_array();
	prompt_say(&attachment.prompt, "Attached to run %s of %s. Press q to leave.", running->id,
		   running->program);
	converse(&attachment);
	prompt_close(&attachment.prompt);
	puts(attachment.ended ? "The run has ended." : "Detached; the run goes on.");
	json_decref(attachment.queue);
	json_decref(attachment.shown);
	json_decref(attachment.answered);
	free(attachment.home);
	return 0;
}

int command_attach(char **argv, struct error *err)
{
	const char *wait = "30s";
	const struct flag flags[] = {
		{ "wait", 0, "DURATION", &wait, "how long a connection waits; 30s unless given" },
		{ 0 },
	};
	const struct usage usage = {
		"attach [RUN]",
		"Shows a run's refusals as they happen, in a second terminal. A connection waits "
		"while\n"
		"you allow it once, for the run, or always. A file is granted for the next try.",
		flags,
		.max_runs = 1,
		.running = true,
	};
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO_RUNNING struct running running = { .link = -1 };
	uint64_t wait_ms;
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = duration_parse(wait, &wait_ms, err);
	if (r == 0 && wait_ms > LONGEST_WAIT_MS)
		r = fail(err, EINVAL, "--wait takes at most 10m");
	r = r ?: running_find(selection_run(&selection), selection.project, &running, err);
	return r ?: attach(&running, wait_ms, err);
}
