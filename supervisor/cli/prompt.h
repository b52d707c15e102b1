/* A terminal with lines that scroll by, and a question that stays beneath them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <termios.h>

#include "common/base/alloc.h"
#include "common/base/error.h"

struct prompt {
	struct termios saved;
	char *question, *keys;	/* NULL while nothing is asked */
	unsigned rows;		/* that they take on the screen */
	uint64_t deaf_until_ms; /* 0 once a key counts */
};

/* Takes standard input and output, which must be a terminal. Undo with prompt_close(). */
MUST_CHECK int prompt_open(struct prompt *prompt, struct error *err);
void prompt_close(struct prompt *prompt);

/* Texts are escaped here. */
PRINTF(2, 3) void prompt_say(struct prompt *prompt, const char *format, ...);

/* Replaces the question; NULL leaves none. A key counts only after the keyboard has then been still
 * for a moment, so one that was meant for something else answers nothing. */
void prompt_ask(struct prompt *prompt, const char *question, const char *keys);

/* How long poll() may sleep before prompt_read() is due even without a key; -1 for ever. */
int prompt_timeout(const struct prompt *prompt);

enum {
	PROMPT_NOTHING = 0,
	PROMPT_LEAVE = -1, /* q, Ctrl-C, Ctrl-D, or the terminal is gone */
};

/* A key that answers the question, or one of the above. */
int prompt_read(struct prompt *prompt, bool readable);
