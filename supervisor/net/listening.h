/* Finds out whether a TCP port has a listener without connecting to it. */
#pragma once

#include "supervisor/net/endpoint.h"

/* Asks a NETLINK_SOCK_DIAG socket about its own namespace. False also if the kernel cannot say. */
bool listening_at(int diag, const struct endpoint *endpoint);

/* The same for a loopback address or that of the other family, since "localhost" means both. */
bool listening_on_loopback(int diag, const struct endpoint *endpoint);
