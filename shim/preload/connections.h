/* Both leave errno alone. */
#pragma once

#include <netdb.h>

/* connect() has returned: error is 0 or its errno. */
void connection_began(int fd, const struct sockaddr *address, socklen_t size, int error);

/* getaddrinfo() has succeeded. */
void connection_looked_up(const char *name, const struct addrinfo *list);
