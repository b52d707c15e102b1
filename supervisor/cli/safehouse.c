#include "supervisor/cli/safehouse.h"

#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/operand.h"
#include "policy/language/safehouse.h"
#include "policy/plan/approval.h"

#define TRUST "SAFEHOUSE_TRUST_WORKDIR_CONFIG"
#define WORKDIR "SAFEHOUSE_WORKDIR"

int safehouse_truth(const char *name, const char *word, struct error *err)
{
	static const char *const words[] = { "0", "1", "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(word, words[i]) == 0)
			return (int)(i % 2);
	return word[0] ? fail(err, EINVAL, "%s takes 1 or 0, not '%s'", name, word) : 0;
}

static void announce(struct options *options, const char *name)
{
	AUTO_FREE char *value = text_shell_word(getenv(name));

	strings_addf(&options->request.notes, "%s %s=%s",
		     options->request.hermetic ? "--hermetic ignores" : "using", name, value);
}

int safehouse_read_variables(struct options *options, struct error *err)
{
	static const struct {
		const char *name;
		enum directive_id id;
	} lists[] = { { "SAFEHOUSE_ADD_DIRS_RO", D_RO },
		      { "SAFEHOUSE_ADD_DIRS", D_RW },
		      { "SAFEHOUSE_ENV_PASS", D_ENV } };
	struct policy_request *request = &options->request;
	const char *workdir = request->workdir ? NULL : getenv(WORKDIR);
	int trust = options->trust_given ? 0 : safehouse_truth(TRUST, getenv(TRUST) ?: "", err);

	ARRAY_EACH(list, lists) {
		char *value = getenv(list->name);

		if (value && value[0])
			announce(options, list->name);
		if (value && !request->hermetic)
			VEC_PUSH(&request->inherited, { { list->id, value, true }, list->name });
	}
	if (workdir)
		announce(options, WORKDIR);
	if (trust > 0)
		announce(options, TRUST);
	if (trust < 0 || request->hermetic)
		return trust < 0 ? trust : 0;
	if (trust)
		request->safehouse = SAFEHOUSE_TRUSTED;
	if (workdir && workdir[0])
		request->workdir = workdir;
	else if (workdir)
		VEC_PUSH(&request->inherited, { { D_CWD, (char *)"none", false }, WORKDIR });
	return 0;
}

int safehouse_check_env(struct options *options, const char *operand, struct error *err)
{
	if (operand && (getenv(operand) || strchr(operand, '=')))
		return 0;

	const char *module = operand ? shipped_text("modules", operand) : NULL;
	struct stat status;

	if (!operand || (module && strstr(module, "\nagent ")))
		return fail(
			err, EINVAL,
			"--env takes a variable, as NAME or NAME=VALUE; to pass all of them, as "
			"Safehouse's --env does, write --env-all on");

	AUTO_FREE char *word = text_shell_word(operand);
	bool is_name = !operand[operand_variable_length(operand)];
	bool is_file = stat(operand, &status) == 0 && !S_ISDIR(status.st_mode);

	if (!is_name && (is_file || strchr(operand, '/')))
		return fail(
			err, EINVAL,
			"--env takes a variable; to read a file, as Safehouse's --env=FILE does, "
			"write --env-file %s",
			word);
	if (is_file)
		strings_addf(&options->request.notes,
			     "--env %s names a variable that is not set; to read the file, write "
			     "--env-file %s",
			     word, word);
	return 0;
}

int safehouse_load_policy(struct options *options, struct policy **ret, struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = NULL;
	AUTO(approval_clear) struct approval approval = { 0 };
	int r = policy_load(&options->request, &policy, err);

	if (r < 0)
		return r;

	AUTO_FREE char *path = path_join(policy->project, SAFEHOUSE_FILE);

	if (options->request.safehouse == SAFEHOUSE_IGNORED && !options->trust_given &&
	    options->request.config == CONFIG_ALL && access(path, F_OK) == 0) {
		r = approval_load(policy->home, policy->project, &approval, err);
		if (r < 0)
			return r;
		if (approval_covers(&approval,
				    &(struct plan_request){ .text = (char *)SAFEHOUSE_REQUEST })) {
			options->request.safehouse = SAFEHOUSE_READ;
			return policy_load(&options->request, ret, err);
		}
		strings_add(&policy->warnings,
			    SAFEHOUSE_FILE " is ignored; approve it with 'limen allow', or pass "
					   "--trust-workdir-config");
	}
	*ret = TAKE(policy);
	return 0;
}
