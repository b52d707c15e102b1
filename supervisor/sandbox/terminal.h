/* The command's private pseudo-terminal. It stands in for each standard stream that is the user's
 * terminal; the other streams are handed over as they are. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

#include "common/base/error.h"

struct terminal;

/* Replaces the terminals among streams with a descriptor that lives as long as *ret. *ret is NULL
 * if there are none, which every function here accepts. root is the sandbox's root folder. */
MUST_CHECK int terminal_open(struct event_base *base, int root, int streams[3],
			     struct terminal **ret, struct error *err);

/* A stream that was replaced, or -1. */
int terminal_stream(const struct terminal *terminal);

/* Whether the keyboard is the command's from the start. In a pipeline or in the background it may
 * be meant for another program, so we wait until the command asks. */
bool terminal_is_interactive(const struct terminal *terminal);

/* Starts passing keys on. */
void terminal_take_keyboard(struct terminal *terminal);

/* Copies the window size inwards. */
void terminal_resize(struct terminal *terminal);

/* Gives the user's terminal back its modes, and takes it again. */
void terminal_suspend(struct terminal *terminal);
void terminal_resume(struct terminal *terminal);

/* Shows what is left to show and restores the modes. */
void terminal_free(struct terminal *terminal);
