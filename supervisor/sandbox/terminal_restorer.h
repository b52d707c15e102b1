/* A process that gives the user's terminal its modes back if limen is killed or crashes. */
#pragma once

#include <sys/types.h>
#include <termios.h>

/* It sets `saved` if it then finds `ours`. Returns -1 if there can be no keeper. */
pid_t keeper_start(int terminal, const struct termios *ours, const struct termios *saved);

/* Ends it without touching the terminal. Accepts 0 and -1. */
void keeper_dismiss(pid_t keeper);
