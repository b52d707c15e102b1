/* The names that a trapped call is about to change, for whoever must look at them first. */
#pragma once

#include "supervisor/call/decode.h"

struct changing_call {
	enum call_kind kind;
	bool swaps; /* a rename that exchanges the two */
	/* Resolved, or empty if they lead to nothing of ours. Only a rename and a link have `to`.
	 */
	char from[PATH_MAX], to[PATH_MAX];
	int descriptors; /* our own /proc/self/fd. It starts as -1, and the owner closes it */
};

/* False if the call can change no file. root is the sandbox's. */
bool changing_call_read(int root, const struct trapped_call *trapped, struct changing_call *ret);
