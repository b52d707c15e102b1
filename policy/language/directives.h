/* One row for each directive. It drives the file syntax, the long option, --help, completion,
 * approval, an outer project's limits, the dry run, `tighten` and `replay`. See struct directive.
 *
 * DIRECTIVE(ID, name, operand, parser, help, strictness, further fields...) */
#pragma once

/* clang-format off */
#define DIRECTIVES(DIRECTIVE) \
DIRECTIVE(PROFILE, "profile", "external|local|locked|strict", operand_choice, \
	"starting point for cwd, home and host", ONLY_BRINGS_OTHERS, .setting = true) \
DIRECTIVE(CWD, "cwd", "write|overlay|read|none", operand_choice, \
	"access to the project; overlay holds writes aside for review", LOOSEST_FIRST, \
	.setting = true) \
DIRECTIVE(HOME, "home", "read|hidden", operand_choice, \
	"access to your real home", LOOSEST_FIRST, .setting = true, \
	.far_reaching = "your whole home") \
DIRECTIVE(HOST, "host", "read|minimal", operand_choice, \
	"the rest of the host, or just what programs need", LOOSEST_FIRST, .setting = true) \
DIRECTIVE(RO, "ro", "PATH", operand_path, \
	"make a file or folder readable", ALWAYS_WIDENS) \
DIRECTIVE(RW, "rw", "PATH", operand_path, \
	"make a file or folder writable", ALWAYS_WIDENS) \
DIRECTIVE(HIDE, "hide", "PATH", operand_path, \
	"hide a file or folder; takes *, ?, [...] and **", ALWAYS_NARROWS) \
DIRECTIVE(OVERLAY, "overlay", "PATH", operand_path, \
	"make a folder readable and throw writes away", ALWAYS_WIDENS, .tighten = KEPT_IF_USED) \
DIRECTIVE(SSH_DIR, "ssh-dir", "PATH|none", operand_path_or_none, \
	"the folder that appears as ~/.ssh", NONE_IS_STRICTEST, .setting = true) \
DIRECTIVE(AGENT, "agent", "NAME", operand_name, \
	"which state folder to use; none keeps nothing", NONE_IS_STRICTEST, .setting = true, \
	.tighten = KEPT) \
DIRECTIVE(PERSIST, "persist", "DIR", operand_home_folder, \
	"keep ~/DIR between runs, in the agent's state", ALWAYS_WIDENS, .tighten = KEPT_IF_USED) \
DIRECTIVE(USE, "use", "MODULE", operand_name, \
	"add a shipped module, or one of your own", ALWAYS_WIDENS) \
DIRECTIVE(DROP, "drop", "MODULE", operand_name, \
	"remove an automatic module", ALWAYS_WIDENS) \
DIRECTIVE(ENV, "env", "NAME[=VALUE]", operand_variable, \
	"pass or set a variable; NAME may end in *", ALWAYS_WIDENS) \
DIRECTIVE(ENV_DROP, "env-drop", "NAME", operand_variable, \
	"withhold a variable; NAME may end in *", ALWAYS_NARROWS) \
DIRECTIVE(ENV_FILE, "env-file", "FILE", operand_path, \
	"set the variables in a file of NAME=VALUE lines", ALWAYS_WIDENS, .tighten = KEPT) \
DIRECTIVE(ENV_ALL, "env-all", "on|off", operand_choice, \
	"start from your whole environment", LOOSEST_FIRST, .setting = true, .tighten = KEPT, \
	.far_reaching = "your whole environment") \
DIRECTIVE(NETWORK, "network", "on|off|filter", operand_choice, \
	"the host's network, none, or only what net allows", BY_NETWORK_MODE, .setting = true) \
DIRECTIVE(NET, "net", "HOST[:PORT]", operand_endpoint, \
	"allow a name, *.name, address or range", ALWAYS_WIDENS) \
DIRECTIVE(NET_DENY, "net-deny", "HOST[:PORT]", operand_endpoint, \
	"refuse a name, *.name, address or range", ALWAYS_NARROWS) \
DIRECTIVE(MODULE_HOSTS, "module-hosts", "on|off", operand_choice, \
	"whether shipped modules allow their own hosts", LOOSEST_FIRST, .setting = true) \
DIRECTIVE(HTTP, "http", "METHOD HOST[:PORT]/PATH", operand_web_rule, \
	"let only such requests reach a host; PATH may end in *", ALWAYS_WIDENS, .tighten = KEPT) \
DIRECTIVE(SECRET, "secret", "NAME HOST[:PORT]...", operand_web_rule, \
	"keep a variable's value outside, and send it to these hosts", ALWAYS_WIDENS, \
	.tighten = KEPT) \
DIRECTIVE(SECRET_FROM, "secret-from", "NAME WORD...", operand_secret_from, \
	"take a secret's value from this command", ALWAYS_WIDENS) \
DIRECTIVE(KEYS, "keys", "pass|proxy", operand_choice, \
	"proxy makes each key of the modules in use a secret", LOOSEST_FIRST, .setting = true, \
	.tighten = KEPT, .far_reaching = "your keys themselves") \
DIRECTIVE(HOST_PORT, "host-port", "N", operand_port, \
	"reach a port on the host's loopback from inside", ALWAYS_WIDENS, .tighten = KEPT_IF_USED) \
DIRECTIVE(PUBLISH, "publish", "N", operand_port, \
	"reach an inside port from the host's loopback", ALWAYS_WIDENS, .tighten = KEPT_IF_USED) \
DIRECTIVE(SOCKET, "socket", "PATH", operand_path, \
	"allow one Unix socket", ALWAYS_WIDENS, .tighten = KEPT_IF_USED, \
	.far_reaching = "a socket of the host") \
DIRECTIVE(DEVICE, "device", "PATH", operand_path, \
	"allow one device", ALWAYS_WIDENS, .tighten = KEPT_IF_USED, .far_reaching = "a device") \
DIRECTIVE(GIT_CONFIG, "git-config", "write|read", operand_choice, \
	"access to the repository's config and hooks", LOOSEST_FIRST, .setting = true, \
	.far_reaching = "git's config and hooks, which the host runs") \
DIRECTIVE(UNDO, "undo", "off|on", operand_choice, \
	"keep what the run overwrites or deletes in the project", LOOSEST_FIRST, .setting = true, \
	.tighten = KEPT) \
DIRECTIVE(TRACE, "trace", "auto|ebpf|shim|seccomp|off", operand_choice, \
	"the sensor that watches the run", ANY_CHANGE_WIDENS, .setting = true) \
DIRECTIVE(HINTS, "hints", "on|off", operand_choice, \
	"tell the program on stderr why it was refused", ANY_CHANGE_WIDENS, .setting = true, \
	.tighten = KEPT) \
DIRECTIVE(ROUTINE, "routine", "PATH|HOST", operand_path_or_host, \
	"rank these denials as routine; grants nothing", ALWAYS_WIDENS, .tighten = KEPT) \
DIRECTIVE(KEEP_RECORDS, "keep-records", "AGE|forever", operand_age, \
	"how long the records of runs are kept; default 90d", ANY_CHANGE_WIDENS, .setting = true, \
	.tighten = KEPT, .replayed_unasked = true) \
DIRECTIVE(TIMEOUT, "timeout", "DURATION", operand_duration, \
	"stop the command after this long", LESS_IS_STRICTER, .setting = true, .tighten = KEPT, \
	.replayed_unasked = true) \
DIRECTIVE(CLOCK, "clock", "TIME [tick]", operand_time, \
	"freeze the wall clock, or start it there", ANY_CHANGE_WIDENS, .setting = true, \
	.tighten = KEPT, .replayed_unasked = true) \
DIRECTIVE(SEED, "seed", "N", operand_number, \
	"make randomness repeatable", ANY_CHANGE_WIDENS, .setting = true, .tighten = KEPT, \
	.replayed_unasked = true) \
DIRECTIVE(COMMAND, "command", "WORD...", operand_command, \
	"what to run when no command is given", ANY_CHANGE_WIDENS, .setting = true)
/* clang-format on */
