/* Mounting an amendment's trees into a running sandbox, without privilege. Each tree is built
 * whole, masks and all, where the sandbox cannot see it, and then appears in one step. */
#pragma once

#include "policy/compile/amend.h"

struct live_mounts;

/* Builds the trees and makes their mount points, which is all that it leaves behind. May be slow.
 * Borrows amendment and the sandbox's mount namespace until live_mounts_free(). */
MUST_CHECK int live_mounts_build(const struct amendment *amendment, int mount_namespace,
				 struct live_mounts **ret, struct error *err);

/* Attaches every tree or none. After -ECHILD, there is no telling which are attached. */
MUST_CHECK int live_mounts_attach(struct live_mounts *mounts, struct error *err);

void live_mounts_free(struct live_mounts *mounts);
