#include "policy/plan/access.h"

const char *const op_names[OP_COUNT] = {
	[OP_READ] = "read",	  [OP_WRITE] = "write",	    [OP_DELETE] = "delete",
	[OP_LIST] = "list",	  [OP_EXEC] = "exec",	    [OP_PROBE] = "probe",
	[OP_CONNECT] = "connect", [OP_RESOLVE] = "resolve", [OP_LISTEN] = "listen",
};

const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_NONE] = "none",
	[VERDICT_ALLOWED] = "allowed",
	[VERDICT_DENIED] = "denied",
	[VERDICT_DIVERTED] = "diverted",
};

const char *const level_names[LEVEL_COUNT] = {
	[LEVEL_NONE] = "none",
	[LEVEL_ROUTINE] = "routine",
	[LEVEL_NOTICE] = "notice",
	[LEVEL_ALERT] = "alert",
};
