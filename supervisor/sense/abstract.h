/* Abstract Unix sockets have no path, so no mount hides them. Landlock or the network namespace
 * keeps the host's out of reach; this only records the attempts. */
#pragma once

#include "supervisor/sense/examine.h"

/* Under `network on`, the names that the sandbox bound itself are in the host's table too. */
struct abstract_sockets {
	struct abstract_name *own;
};

/* name has size bytes, and comes without the leading NUL. */
void abstract_observe(const struct call_context *cx, struct abstract_sockets *sockets,
		      const char *name, size_t size);

void abstract_sockets_clear(struct abstract_sockets *sockets);
