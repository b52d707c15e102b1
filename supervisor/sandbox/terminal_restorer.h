/* A process that gives the user's terminal its modes back if limen is killed or crashes. */
#pragma once

#include <sys/types.h>
#include <termios.h>

/* It sets `saved` if it then finds `ours`. Returns -1 if there can be no restorer. */
pid_t restorer_start(int terminal, const struct termios *ours, const struct termios *saved);

/* Ends it without touching the terminal. Accepts 0 and -1. */
void restorer_dismiss(pid_t restorer);
