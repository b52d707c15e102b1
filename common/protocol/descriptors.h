/* Messages of a fixed size over a Unix socket, with descriptors. Each returns 0 or -errno. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>

#define MOST_DESCRIPTORS 8

int descriptors_send(int socket, const void *data, size_t size, const int *fds, size_t count);

/* Places in fds for which nothing came are -1. -EPIPE if the other end has closed. */
int descriptors_receive(int socket, void *data, size_t size, int *fds, size_t count);

/* recvmsg(), for a caller that reads the control data itself. It returns 0 only once the peer has
 * gone and all that it sent has been read. */
ssize_t descriptors_receive_packet(int socket, struct msghdr *packet);
