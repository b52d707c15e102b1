#pragma once

#include "bpf/program.h"
#include "bpf/queue.h"

/* Passes the program's events to the supervisor, until that closes the socket. */
void relay_run(struct program *program, struct queue *queue, int socket);
