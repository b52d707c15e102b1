/* Where limen keeps its files, after the XDG variables. Callers free. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/error.h"

enum limen_dir {
	DIR_CONFIG, /* ~/.config/limen */
	DIR_DATA,   /* ~/.local/share/limen */
	DIR_STATE,  /* ~/.local/state/limen */
	DIR_CACHE,  /* ~/.cache/limen */
};

/* The folder that holds each: its variable, and where in the home it is without one. */
extern const struct dirs_base {
	const char *variable, *fallback;
} dirs_bases[DIR_CACHE + 1];

NEVER_NULL char *dirs_base(enum limen_dir dir, const char *home);

/* Folders of DIR_STATE. The dot keeps them apart from agents' names. */
#define STATE_RUNS ".runs"
#define STATE_APPROVALS ".approvals"
#define STATE_ANNOUNCED ".announced"
#define STATE_CHANGES ".changes"
#define STATE_IMPORTS ".imports"
#define STATE_LIVE ".live"
#define STATE_WRITTEN ".written"
#define STATE_UNDO ".undo"
#define STATE_MOUNT_POINTS ".mount-points"

/* $HOME, else the password database's entry, with links resolved. NULL if neither has one. */
char *dirs_home(void);

/* The password database's entry likewise, unless that is home or the root; else NULL. */
char *dirs_account_home(const char *home);

/* Refuses if we are root and these folders are in another account's home, since that account
 * could not use what root left there. */
MUST_CHECK int dirs_require_own(struct error *err);

/* The path of name, which may be empty, in one of limen's folders. */
NEVER_NULL char *dirs_path(enum limen_dir dir, const char *home, const char *name);
