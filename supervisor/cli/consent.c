#include "supervisor/cli/consent.h"

#include "common/base/text.h"

char *consent_describe(const struct plan *plan, const struct plan_request *request)
{
	int length = (int)(strlen(request->text) - (request->detail ? strlen("***") : 0));
	AUTO_FREE char *line =
		xasprintf("%.*s%s  [%s]%s%s", length, request->text, request->detail ?: "",
			  plan->rules.items[request->rule].source.text,
			  request->why ? "  far-reaching: " : "", request->why ?: "");

	return text_escape(line);
}

int consent_check(const struct plan *plan, bool *unapproved, struct error *err)
{
	AUTO(approval_clear) struct approval approval = { 0 };
	int r = plan->requests.count ? approval_load(plan->home, plan->configured, &approval, err)
				     : 0;

	VEC_EACH(request, &plan->requests)
		*unapproved |= r == 0 && !approval_covers(&approval, request);
	return r;
}

static char *allow_command(const struct policy_request *request)
{
	AUTO(strings_clear) struct strings words = { 0 };

	strings_add(&words, "limen");
	strings_add(&words, "allow");
	if (request->workdir)
		strings_addf(&words, "--workdir=%s", request->workdir);
	VEC_EACH(preset, &request->presets)
		strings_addf(&words, "--preset=%s", *preset);
	VEC_EACH(file, &request->files)
		strings_addf(&words, "--policy=%s", *file);
	return text_shell_line(words.items);
}

/* The question goes to the terminal itself, so that a pipe into the command is left unread. */
static FILE *open_terminal(void)
{
	FILE *terminal =
		isatty(STDIN_FILENO) || isatty(STDERR_FILENO) ? fopen("/dev/tty", "r+e") : NULL;

	if (terminal)
		setvbuf(terminal, NULL, _IONBF, 0);
	return terminal;
}

int consent_ask(const char *heading, const struct strings *lines)
{
	AUTO_FCLOSE FILE *terminal = open_terminal();
	char answer[64];

	if (!terminal)
		return -ENOTTY;
	fprintf(terminal, "limen: %s\n", heading);
	VEC_EACH(line, lines)
		fprintf(terminal, "  %s\n", *line);
	fputs("Approve? [y/N] ", terminal);
	if (!fgets(answer, sizeof(answer), terminal))
		return 0;

	char *word = answer + strspn(answer, " \t");

	word[strcspn(word, " \t\r\n")] = '\0';
	return strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0;
}

static int refuse(const char *heading, const struct strings *lines,
		  const struct policy_request *request, bool far_reaching, struct error *err)
{
	enum {
		MOST_LINES = 20
	};
	AUTO_FREE char *command = allow_command(request);

	error_add(err, 0, "%s", heading);
	for (size_t i = 0; i < lines->count && i < MOST_LINES; i++)
		error_add(err, 0, "  %.300s", lines->items[i]);
	if (lines->count > MOST_LINES)
		error_add(err, 0, "  and %zu more, which --dry-run lists",
			  lines->count - MOST_LINES);
	return fail(err, EPERM,
		    "%s; approve with '%s', pass --allow for this run only, or leave the "
		    "project's files out with --config global",
		    far_reaching ? "a yes at the terminal is not enough for this"
				 : "there is no terminal to ask at",
		    command);
}

int consent_obtain(const struct plan *plan, const struct policy_request *request, struct error *err)
{
	AUTO(approval_clear) struct approval approval = { 0 };
	AUTO(strings_clear) struct strings lines = { 0 };
	int r = plan->requests.count ? approval_load(plan->home, plan->configured, &approval, err)
				     : 0;
	bool far_reaching = false;

	if (r < 0)
		return r;
	VEC_EACH(wanted, &plan->requests) {
		if (approval_covers(&approval, wanted))
			continue;

		AUTO_FREE char *line = consent_describe(plan, wanted);

		strings_add(&lines, line);
		far_reaching |= wanted->why != NULL;
		approval_add(&approval, wanted);
	}
	if (!lines.count)
		return 0;

	AUTO_FREE char *project = text_escape(plan->configured);
	AUTO_FREE char *heading = xasprintf("the policy files of %s ask for:", project);
	int answer = far_reaching ? -ENOTTY : consent_ask(heading, &lines);

	if (answer < 0)
		return refuse(heading, &lines, request, far_reaching, err);
	if (!answer)
		return fail(err, EPERM,
			    "not approved, so nothing ran; --config global leaves the "
			    "project's files out");
	return approval_save(&approval, err);
}
