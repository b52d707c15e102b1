#include "policy/language/directive.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "policy/language/operand.h"

#define SETTING true

const struct directive directives[DIRECTIVE_COUNT] = {
	[D_PROFILE] = { "profile", "external|local|locked|strict",
			"starting point for cwd, home and host", operand_choice, SETTING },
	[D_CWD] = { "cwd", "write|overlay|read|none",
		    "access to the project; overlay holds writes aside for review", operand_choice,
		    SETTING },
	[D_HOME] = { "home", "read|hidden", "access to your real home", operand_choice, SETTING },
	[D_HOST] = { "host", "read|minimal", "the rest of the host, or just what programs need",
		     operand_choice, SETTING },
	[D_RO] = { "ro", "PATH", "make a file or folder readable", operand_path, false },
	[D_RW] = { "rw", "PATH", "make a file or folder writable", operand_path, false },
	[D_HIDE] = { "hide", "PATH", "hide a file or folder; takes *, ?, [...] and **",
		     operand_path, false },
	[D_OVERLAY] = { "overlay", "PATH", "make a folder readable and throw writes away",
			operand_path, false },
	[D_SSH_DIR] = { "ssh-dir", "PATH|none", "the folder that appears as ~/.ssh",
			operand_path_or_none, SETTING },
	[D_AGENT] = { "agent", "NAME", "which state folder to use; none keeps nothing",
		      operand_name, SETTING },
	[D_PERSIST] = { "persist", "DIR", "keep ~/DIR between runs, in the agent's state",
			operand_home_folder, false },
	[D_USE] = { "use", "MODULE", "add a shipped module, or one of your own", operand_name,
		    false },
	[D_DROP] = { "drop", "MODULE", "remove an automatic module", operand_name, false },
	[D_ENV] = { "env", "NAME[=VALUE]", "pass or set a variable; NAME may end in *",
		    operand_variable, false },
	[D_ENV_DROP] = { "env-drop", "NAME", "withhold a variable; NAME may end in *",
			 operand_variable, false },
	[D_ENV_FILE] = { "env-file", "FILE", "set the variables in a file of NAME=VALUE lines",
			 operand_path, false },
	[D_ENV_ALL] = { "env-all", "on|off", "start from your whole environment", operand_choice,
			SETTING },
	[D_NETWORK] = { "network", "on|off|filter",
			"the host's network, none, or only what net allows", operand_choice,
			SETTING },
	[D_NET] = { "net", "HOST[:PORT]", "allow a name, *.name, address or range",
		    operand_endpoint, false },
	[D_NET_DENY] = { "net-deny", "HOST[:PORT]", "refuse a name, *.name, address or range",
			 operand_endpoint, false },
	[D_HOST_PORT] = { "host-port", "N", "reach a port on the host's loopback from inside",
			  operand_port, false },
	[D_PUBLISH] = { "publish", "N", "reach an inside port from the host's loopback",
			operand_port, false },
	[D_SOCKET] = { "socket", "PATH", "allow one Unix socket", operand_path, false },
	[D_DEVICE] = { "device", "PATH", "allow one device", operand_path, false },
	[D_GIT_CONFIG] = { "git-config", "write|read",
			   "access to the repository's config and hooks", operand_choice, SETTING },
	[D_TRACE] = { "trace", "auto|ebpf|shim|seccomp|off", "the sensor that watches the run",
		      operand_choice, SETTING },
	[D_HINTS] = { "hints", "on|off", "tell the program on stderr why it was refused",
		      operand_choice, SETTING },
	[D_ROUTINE] = { "routine", "PATH|HOST", "rank these denials as routine; grants nothing",
			operand_path_or_host, false },
	[D_TIMEOUT] = { "timeout", "DURATION", "stop the command after this long", operand_duration,
			SETTING },
	[D_CLOCK] = { "clock", "TIME [tick]", "freeze the wall clock, or start it there",
		      operand_time, SETTING },
	[D_SEED] = { "seed", "N", "make randomness repeatable", operand_number, SETTING },
	[D_COMMAND] = { "command", "WORD...", "what to run when no command is given",
			operand_command, SETTING },
};

const struct directive *directive_find(const char *name)
{
	ARRAY_EACH(row, directives)
		if (strcasecmp(row->name, name) == 0)
			return row;
	return NULL;
}

enum {
	LONGEST_WORD = 40,
};

/* Edits from a to b, where swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}

			bool differ = tolower((unsigned char)a[i - 1]) != b[j - 1];
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t typed = strlen(suggestion->typo), length = strlen(word);

	if (typed > LONGEST_WORD || length > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->typo, typed, word, length);

	if (distance <= MAX(typed, length) / 2 &&
	    (!suggestion->word || distance < suggestion->distance)) {
		suggestion->word = word;
		suggestion->distance = distance;
	}
}
