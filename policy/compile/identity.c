/* Root gets an ordinary id inside. As id 0 without capabilities it could not start a nested
 * sandbox, which takes CAP_SETFCAP, and tar and its kind would try to chown and fail. */
#include <fcntl.h>
#include <pwd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"

#define PASSWD "/etc/passwd"
#define MOST_PASSWD_BYTES (16 << 20)
#define STAND_IN_FOR_ROOT 65532

/* ssh and others refuse to run for an id that the password database does not have. */
static char *passwd_with_stand_in(const struct passwd *root)
{
	AUTO_FREE char *accounts = NULL;

	if (!root || file_read_at(AT_FDCWD, PASSWD, MOST_PASSWD_BYTES, &accounts, NULL) < 0)
		return NULL;
	return xasprintf("%s%s%s:x:%d:%u::%s:%s\n", accounts,
			 text_ends_with(accounts, "\n") ? "" : "\n", root->pw_name,
			 STAND_IN_FOR_ROOT, root->pw_gid, root->pw_dir, root->pw_shell);
}

void claims_add_identity(struct compiler *compiler)
{
	if (getuid() != 0)
		return;
	compiler->plan->user_id = STAND_IN_FOR_ROOT;

	AUTO_RESOLUTION struct resolution target = resolve_path(PASSWD, NULL);

	if (target.error || claim_at(compiler, target.path)->right != RIGHT_READ)
		return;

	unsigned rule = claim_at(compiler, target.path)->rule;

	compiler->passwd = passwd_with_stand_in(getpwuid(0));
	if (!compiler->passwd)
		return;

	struct claim *claim = claim_new(compiler, NULL, RIGHT_READ, &target);

	claim->rule = rule;
	claim->data = compiler->passwd;
	claim_place(compiler, claim);
}
