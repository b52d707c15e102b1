#include "supervisor/net/families.h"

#include "supervisor/call/syscalls.h"

static const char *const names[] = {
	[AF_BLUETOOTH] = "BLUETOOTH", [AF_CAN] = "CAN",	    [AF_RDS] = "RDS", [AF_SMC] = "SMC",
	[AF_TIPC] = "TIPC",	      [AF_VSOCK] = "VSOCK",
};

bool family_admit(const struct net_policy *policy, struct audit *audit, int family,
		  program_id program)
{
	static const int confined[] = { CONFINED_FAMILIES };

	ARRAY_EACH(known, confined)
		if (*known == family)
			return true;
	if (policy->mode == NETWORK_ON) {
		audit_blind_spot(audit, "uses of socket families whose addresses are not logged");
		return true;
	}

	/* As with an abstract socket, the @ says that no rule can name it. */
	AUTO_FREE char *target = (size_t)family < ARRAY_SIZE(names) && names[family]
					 ? xasprintf("@AF_%s", names[family])
					 : xasprintf("@AF_%d", family);
	struct judgement judgement = { VERDICT_DENIED, LEVEL_NOTICE, policy->mode_rule, NULL };

	if (family == AF_VSOCK) {
		judgement.level = LEVEL_ALERT;
		judgement.reason = "a way out of the virtual machine";
	}
	audit_access(audit, &(struct access){ .op = OP_CONNECT,
					      .target = target,
					      .judgement = judgement,
					      .program = program });
	return false;
}
