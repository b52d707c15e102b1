/* The trees of one run whose writes go elsewhere: each is a kernel overlay or, failing that, a
 * copy. They live in a folder of STATE_CHANGES, which outlasts the run if it is to be reviewed. */
#pragma once

#include "policy/plan/plan.h"
#include "supervisor/changes/takeover.h"
#include "supervisor/sandbox/overlay_ns.h"

struct overlay {
	struct mount *mount; /* in the launch plan */
	char *folder, *tree;
	int lower;
	int merged;    /* the kernel's overlay; -1 for a copy */
	bool reviewed; /* the project, under `cwd overlay` */
	struct stat status;
	struct baseline baseline;
};

struct overlays {
	const struct plan *plan;
	struct plan launch; /* the same, but its own mounts bind our trees */
	struct overlay_ns overlay_ns;
	VEC(struct overlay) all;
	const char *id;
	char *folder;
	int lock;
	bool keep;
	struct takeover takeover; /* empty without --continue */
};

struct overlays_setup {
	const struct plan *plan;
	const char *id;
	bool every_write;      /* writable grants are overlaid too, and nothing is kept */
	bool can_trap;	       /* if not, a kernel overlay's folders could not be renamed */
	const char *continues; /* the RUN of --continue, or NULL */
};

/* *ret stays NULL if the plan has no use for any. Borrows the setup's members. */
MUST_CHECK int overlays_prepare(const struct overlays_setup *setup, struct overlays **ret,
				struct error *err);

/* The command is about to start: from now on, what it writes must not be lost. */
void overlays_begin(struct overlays *overlays);

/* Once the sandbox is gone: keeps what is to be reviewed, if anything changed, and says so. */
void overlays_close(struct overlays *overlays, struct error *err);

/* For `limen doctor`: fails unless a kernel overlay can be mounted. */
MUST_CHECK int overlays_try(struct error *err);
