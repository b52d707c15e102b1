/* Messages of a fixed size over a Unix socket, with descriptors. Each returns 0 or -errno. */
#pragma once

#include <stddef.h>

#define MOST_DESCRIPTORS 8

int descriptors_send(int socket, const void *data, size_t size, const int *fds, size_t count);

/* Places in fds for which nothing came are -1. -EPIPE if the other end has closed. */
int descriptors_receive(int socket, void *data, size_t size, int *fds, size_t count);
