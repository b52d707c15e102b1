/* Landlock's abstract-socket scope, from Linux 6.12. Older headers lack these definitions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline bool landlock_can_scope(void)
{
	const unsigned query_version = 1;

	return syscall(SYS_landlock_create_ruleset, NULL, 0, query_version) >= 6;
}

/* Cuts this process off from abstract sockets made outside. The ruleset handles no file right,
 * because one that did would forbid mounting, and with it nested sandboxes. */
static inline int landlock_scope_sockets(void)
{
	const struct {
		uint64_t files, network, scopes;
	} attributes = { .scopes = 1 };
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof(attributes), 0);

	if (ruleset < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return -1;
	return close(ruleset);
}
