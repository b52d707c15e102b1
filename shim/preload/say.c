#include "shim/preload/say.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "shim/preload/rules.h"
#include "shim/preload/shim.h"

#define STDERR 2
#define MOST_HINTS 16 /* from one process: by then the reader has the idea */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@%,"

/* Short enough for a pipe to take whole, and for a signal handler's stack. */
struct line {
	char text[1024];
	size_t length;
};

static bool is_first_time(const char *target)
{
	static _Atomic uint32_t said[MOST_HINTS];
	uint32_t key = 1;

	for (; *target; target++)
		key = key * 131 + (unsigned char)*target;
	key += !key;
	for (int i = 0; i < MOST_HINTS; i++) {
		uint32_t found = 0;

		if (atomic_compare_exchange_strong(&said[i], &found, key))
			return true;
		if (found == key)
			break;
	}
	return false;
}

/* A hint must neither upset a screen, nor wait, nor raise SIGPIPE. */
static bool can_write(void)
{
	struct pollfd stream = { .fd = STDERR, .events = POLLOUT };
	const struct timespec now = { 0 };
	struct winsize size;

	return raw_call(SYS_ioctl, STDERR, TIOCGWINSZ, (long)&size, 0, 0, 0) < 0 &&
	       raw_call(SYS_ppoll, (long)&stream, 1, (long)&now, 0, 0, 0) == 1 &&
	       stream.revents == POLLOUT;
}

/* The line may end up on a terminal after all. */
static void add_byte(struct line *line, char byte)
{
	bool control = (unsigned char)byte < ' ' || byte == '\x7f' ||
		       (line->length && line->text[line->length - 1] == '\xc2' &&
			(unsigned char)byte < 0xa0);

	if (line->length < sizeof(line->text))
		line->text[line->length++] = control ? (char)'?' : byte;
}

static void add(struct line *line, const char *text)
{
	while (*text && line->length < sizeof(line->text))
		add_byte(line, *text++);
}

static void add_shell_word(struct line *line, const char *word)
{
	if (!word[strspn(word, PLAIN)])
		return add(line, word);
	add(line, "'");
	for (; *word; word++)
		add(line, *word == '\'' ? "'\\''" : (const char[]){ *word, '\0' });
	add(line, "'");
}

static void add_option(struct line *line, const struct hint *hint)
{
	for (const char *at = hint->option; *at; at++) {
		if (*at == HINT_TARGET[0])
			add_shell_word(line, hint->operand);
		else
			add_byte(line, *at);
	}
}

static bool is_grantable(const struct hint *hint)
{
	for (struct rule_row row = { 0 }; hint->operand[0] && rules_next(&row);) {
		const char *start = row.field[HINT_PATTERN];

		if (row.kind == HINT_GRANTABLE && strncmp(hint->option, start, strlen(start)) == 0)
			return true;
	}
	return false;
}

static void add_advice(struct line *line, const struct hint *hint, bool live)
{
	if (!hint->option[0])
		return add(line, "only a change of limen's policy can allow it");
	add(line, hint->may_be_new ? "the user can create it if need be, and " : "the user can ");
	if (live) {
		add(line, "run `limen grant ");
		add_option(line, hint);
		add(line, "` in another terminal, or ");
	}
	add(line, "start limen again with ");
	add_option(line, hint);
}

void say_hint(const struct hint *hint)
{
	struct line line = { .length = 0 };

	if (!can_write() || !is_first_time(hint->target))
		return;
	add(&line, "limen: ");
	add(&line, hint->lead);
	add_shell_word(&line, hint->target);
	add(&line, hint->why);
	add(&line, hint->rule);
	add(&line, ". Retrying will not help; ");

	size_t before_advice = line.length;

	add_advice(&line, hint, is_grantable(hint));
	if (line.length == sizeof(line.text)) {
		line.length = before_advice;
		add_advice(&line, hint, false);
	}
	/* Half an option would be worse advice than none. */
	if (line.length == sizeof(line.text))
		return;
	line.text[line.length++] = '\n';
	raw_call(SYS_write, STDERR, (long)line.text, (long)line.length, 0, 0, 0);
}
