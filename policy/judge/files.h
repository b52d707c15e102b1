/* The judge: a pure function from the plan, an operation and a resolved path to a verdict. */
#pragma once

#include "policy/plan/access.h"
#include "policy/plan/plan.h"

/* What a call asks of its last path component. */
enum intent {
	INTENT_USE,	  /* it must exist */
	INTENT_CREATE,	  /* it is made if missing: O_CREAT, a rename's new name */
	INTENT_EXCLUSIVE, /* it must not exist: mkdir, symlink, O_EXCL */
};

/* What one side holds at a path. */
enum presence {
	PRESENCE_NO_PARENT,
	PRESENCE_MISSING,
	PRESENCE_FILE,
	PRESENCE_DIRECTORY,
	PRESENCE_SPECIAL, /* a device, FIFO or socket: a read-only mount does not stop writes */
};

static inline bool exists(enum presence presence)
{
	return presence >= PRESENCE_FILE;
}

struct attempt {
	enum op op; /* OP_CONNECT and OP_LISTEN mean a Unix socket */
	enum intent intent;
	const char *path;      /* as the sandbox names it, links resolved */
	enum presence inside;  /* before the call */
	enum presence on_host; /* at the same path; only read if judge_needs_host() */
	bool refused_by_mode;  /* the file's own permissions stopped the call */
	bool unmasked;	       /* the real file was reached where the plan has a mask */
	bool in_own_folder;    /* in /tmp or its like, at or below a name that the run made */
	bool brings_folder;    /* path becomes a link, or a folder that had another name */
	bool gains_name;       /* path is the source of a new hard link */
	dev_t device;	       /* of the file that is there, if known */
	ino_t inode;
	const char *program; /* the caller's executable, if known: ssh may try every key */
};

/* Whether on_host matters here. Finding it out costs a system call. */
bool judge_needs_host(const struct region *region, const struct attempt *attempt);

/* region is plan_region(plan, attempt->path). The reason lives as long as the plan. */
struct judgement judge_path(const struct plan *plan, const struct region *region,
			    const struct attempt *attempt);

/* Whether a file that the host has in a region can be read, or one of its name be written. */
bool judge_allows(const struct plan *plan, const struct region *region, enum op op);
