#include "supervisor/cli/prompt.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define DEAF_MS 700 /* longer than a key that is held down takes to repeat */

static uint64_t now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

/* Without ISIG, Ctrl-Z cannot leave questions waiting for a program that is stopped. */
int prompt_open(struct prompt *prompt, struct error *err)
{
	*prompt = (struct prompt){ 0 };
	if (tcgetattr(STDIN_FILENO, &prompt->saved) < 0)
		return fail_errno(err, errno, "cannot use the terminal");

	struct termios keys = prompt->saved;

	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
	keys.c_iflag &= ~(tcflag_t)IXON;
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &keys) < 0)
		return fail_errno(err, errno, "cannot use the terminal");
	return 0;
}

void prompt_close(struct prompt *prompt)
{
	prompt_ask(prompt, NULL, NULL);
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &prompt->saved);
}

static void erase(struct prompt *prompt)
{
	if (prompt->rows)
		printf("\033[%uA\r\033[J", prompt->rows);
	prompt->rows = 0;
}

/* Breaks the rows itself, so that it can count them, and so that no name can fill a row with blanks
 * and pass for the start of the next. A character is never wider than its bytes are many. */
static unsigned print_rows(const char *text)
{
	struct winsize size = { 0 };
	unsigned rows = 0;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	for (size_t width = MAX(size.ws_col ?: 80, 16) - 1; *text; rows++) {
		size_t length = strnlen(text, rows ? width - 4 : width);

		while (((unsigned char)text[length] & 0xc0) == 0x80)
			length--;
		printf("%s%.*s\n", rows ? "    " : "", (int)length, text);
		text += length;
	}
	return rows;
}

static void draw(struct prompt *prompt)
{
	if (prompt->question) {
		fputs("\n\033[1m", stdout);
		prompt->rows = 1 + print_rows(prompt->question);
		fputs("\033[0m", stdout);
		prompt->rows += print_rows(prompt->deaf_until_ms ? "  ..." : prompt->keys);
	}
	fflush(stdout);
}

void prompt_say(struct prompt *prompt, const char *format, ...)
{
	char line[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	AUTO_FREE char *safe = text_escape(line);

	erase(prompt);
	print_rows(safe);
	draw(prompt);
}

void prompt_ask(struct prompt *prompt, const char *question, const char *keys)
{
	erase(prompt);
	free(prompt->question);
	free(prompt->keys);
	prompt->question = question ? text_escape(question) : NULL;
	prompt->keys = question ? xstrdup(keys) : NULL;
	prompt->deaf_until_ms = question ? UINT64_MAX : 0;
	draw(prompt);
	/* From when it is on the screen, which a slow terminal delays. */
	if (question)
		prompt->deaf_until_ms = now_ms() + DEAF_MS;
}

int prompt_timeout(const struct prompt *prompt)
{
	uint64_t now = now_ms();

	return prompt->deaf_until_ms ? (int)(MAX(prompt->deaf_until_ms, now) - now) : -1;
}

static bool is_leaving(char key)
{
	return key == 'q' || key == CTRL('c') || key == CTRL('d');
}

int prompt_read(struct prompt *prompt, bool readable)
{
	char keys[256];
	ssize_t count = readable ? read(STDIN_FILENO, keys, sizeof(keys)) : 0;

	if (readable && (count <= 0 || (count == 1 && is_leaving(keys[0]))))
		return PROMPT_LEAVE;
	/* Several at once are a paste, or a key such as an arrow, whose last byte is a letter. */
	if (prompt->question && !prompt->deaf_until_ms && count == 1)
		return (unsigned char)keys[0];
	if (!prompt->question || (!readable && prompt_timeout(prompt) != 0))
		return PROMPT_NOTHING;
	prompt->deaf_until_ms = readable ? now_ms() + DEAF_MS : 0;
	erase(prompt);
	draw(prompt);
	return PROMPT_NOTHING;
}
