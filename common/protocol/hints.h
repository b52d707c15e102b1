/* The table from which the shim words its hints: rows of HINT_FIELDS strings, each ending in NUL.
 * It holds rules and no facts, so it does not tell which hidden files exist. It is written for one
 * run by the limen that the shim came with, and replaced after each grant. */
#pragma once

#define HINTS_FILE "/run/limen/hints"
#define HINTS_VARIABLE "LIMEN_HINTS"
#define HINTS_SIZE_LIMIT (4 << 20)

/* In an option, stands for the target. */
#define HINT_TARGET "\x01"

/* How limen fails the rename with which git would finish a worktree in throwaway space. */
#define HINT_STRAY_WORKTREE EREMOTE

/* Puts the checkout beyond the current folder as HEAD has it, and loses nothing. */
#define HINT_REPAIR "git stash -u -- :/ :^."

enum hint_field {
	HINT_KIND,
	HINT_BASE,    /* a path, taken literally */
	HINT_PATTERN, /* a glob for what follows it, or for a host's name */
	HINT_RULE,    /* "'TEXT' (SOURCE)". In a routine row, the one program it is for, if any */
	HINT_OPTION,  /* what would permit reading or connecting; empty if nothing would */
	HINT_WRITE_OPTION,
	HINT_FIELDS,
};

/* Rows come in this order of groups. */
enum hint_kind {
	/* Regions: the longest one decides. */
	HINT_OPEN = 'o',
	HINT_READ_ONLY = 'r',
	HINT_HIDDEN = 'h',
	HINT_STAND_IN = 's',
	HINT_NO_SOCKETS = 'u', /* fresh, where the host keeps its services' sockets */

	HINT_HIDE = 'M',
	HINT_HOME = 'H',
	HINT_PROJECT = 'P',
	HINT_SECRET = 'S',
	HINT_ROUTINE_LOOKUP = 'L',
	HINT_ROUTINE_READ = 'R',
	HINT_ROUTINE = 'A',

	/* For a name, the first match decides. */
	HINT_NAME_QUIET = 'Q',
	HINT_NAME_REFUSED = 'N',
	HINT_ADDRESS_REFUSED = 'C',
	HINT_LOOPBACK_REFUSED = 'B',
	HINT_HOST_PORT = 'T',

	HINT_GRANTABLE = 'G', /* `limen grant` takes an option that starts with the pattern */
};
