/* limen why: the access that a path or host gets, the rule behind it, and how to change it. */
#include <limits.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/advice/permit.h"
#include "policy/advice/why.h"
#include "policy/judge/requests.h"
#include "policy/language/project.h"
#include "policy/language/words.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/options.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/running.h"

static const char usage[] =
	"usage: limen why [OPTION...] PATH|HOST:PORT... [-- COMMAND]\n\n"
	"Shows the access that each target gets, the rule that decides it, and the option that\n"
	"would change it. Takes the options of a run, and --format json. COMMAND brings its\n"
	"automatic modules. Inside a sandbox, it answers for that sandbox. So it does\n"
	"outside, given no options, if the project's run has had something granted.\n"
	"Exits 1 if a target is hidden or refused.\n\n"
	"  --run RUN   answer for this run, which is going on\n";

struct answer {
	char *target;
	const char *access; /* one word, for scripts */
	const char *meaning;
	unsigned rule;
	bool denied;
	struct strings notes;
	char *to_read, *to_write, *to_connect; /* options, or NULL */
};

static void answer_clear(struct answer *answer)
{
	free(answer->target);
	strings_clear(&answer->notes);
	free(answer->to_read);
	free(answer->to_write);
	free(answer->to_connect);
}

static const struct {
	const char *access, *meaning;
} wording[RIGHT_COUNT] = {
	[RIGHT_WRITE] = { "write", "readable and writable" },
	[RIGHT_READ] = { "read", "read-only" },
	[RIGHT_OVERLAY] = { "overlay", "readable; writes are held aside" },
	[RIGHT_SCRATCH] = { "scratch", "scratch space, fresh in each run" },
	[RIGHT_THROWAWAY] = { "hidden", "hidden; writes are thrown away" },
	[RIGHT_ABSENT] = { "hidden", "hidden" },
	[RIGHT_MASKED] = { "hidden", "hidden" },
	[RIGHT_KERNEL] = { "scratch", "the sandbox's own" },
	[RIGHT_DEVICE] = { "device", "a device that is allowed" },
	[RIGHT_SOCKET] = { "socket", "a socket that is allowed" },
};

static void add_notes(struct answer *answer, const struct plan *plan, const char *asked,
		      const struct explanation *found)
{
	AUTO_FREE char *stand_in =
		found->stand_in ? path_abbreviate(found->stand_in, plan->home) : NULL;

	if (strcmp(asked, found->path) != 0 && !strstr(asked, "/./") && !strstr(asked, "/..") &&
	    !text_ends_with(asked, "/") && !text_ends_with(asked, "/."))
		strings_addf(&answer->notes, "%s leads here through a link", asked);
	if (stand_in)
		strings_addf(&answer->notes, "inside, this name stands for %s", stand_in);
	if (found->secret && found->denied)
		strings_addf(&answer->notes, "known as %s", found->secret);
	if (found->locked)
		strings_add(&answer->notes,
			    "its own permissions keep you out, whatever the policy");
	if (found->policy && found->right != RIGHT_WRITE)
		strings_add(&answer->notes, "limen's own policy; edit it outside the sandbox");
	if (found->unmasked)
		strings_add(&answer->notes, "nothing is there to mask yet; if it appears during a "
					    "run, that is an alert");
	else if (found->missing && !found->denied && !stand_in)
		strings_add(&answer->notes, "it does not exist");
}

static void add_permits(struct answer *answer, const struct plan *plan,
			const struct explanation *found)
{
	struct refusal refusal = {
		.op = OP_READ,
		.target = found->path,
		.rule = &plan->rules.items[found->rule],
		.home = plan->home,
		.project = plan->project,
		.missing = found->missing,
	};

	if (found->locked || found->writable)
		return;
	if (found->socket) {
		refusal.op = OP_CONNECT;
		answer->to_connect = permit_option(&refusal);
		return;
	}
	if (found->denied)
		answer->to_read = permit_option(&refusal);
	refusal.op = OP_WRITE;
	if (!found->policy)
		answer->to_write = permit_option(&refusal);
}

static struct answer answer_path(const struct plan *plan, const char *path, bool inside)
{
	AUTO(explanation_clear) struct explanation found = explain_path(plan, path, inside);
	struct answer answer = {
		.target = xstrdup(found.path),
		.access = wording[found.right].access,
		.meaning = wording[found.right].meaning,
		.rule = found.rule,
		.denied = found.denied,
	};

	add_notes(&answer, plan, path, &found);
	add_permits(&answer, plan, &found);
	return answer;
}

static int answer_host(const struct plan *plan, const char *target, struct answer *answer,
		       struct error *err)
{
	struct net_pattern pattern;
	int r = net_pattern_parse(target, &pattern, err);

	if (r < 0)
		return r;
	if (strpbrk(target, "*/") || pattern.port <= 0)
		return fail(err, EINVAL, "'%s' is not one host and port, such as example.com:443",
			    target);

	bool bracketed = target[0] == '[';
	AUTO_FREE char *host = xstrndup(
		target + bracketed, (size_t)(strrchr(target, ':') - target) - (bracketed ? 2 : 0));
	struct judgement judgement = net_judge_host(&plan->net, host, (uint16_t)pattern.port);
	bool denied = judgement.verdict == VERDICT_DENIED;
	struct refusal refusal = { .op = OP_CONNECT,
				   .target = target,
				   .rule = &plan->rules.items[judgement.rule],
				   .home = plan->home,
				   .project = plan->project };

	*answer = (struct answer){ .target = xstrdup(target),
				   .access = denied ? "denied" : "allowed",
				   .meaning = denied ? "denied" : "allowed",
				   .rule = judgement.rule,
				   .denied = denied,
				   .to_connect = denied ? permit_option(&refusal) : NULL };
	if (denied && !answer->to_connect)
		strings_add(&answer->notes, "no option overrides this rule; it has to be removed");

	AUTO_FREE char *folded = net_name_fold(host);

	if (!denied && web_find_limit(&plan->net.web, folded) &&
	    web_find_opener(&plan->net, folded, (uint16_t)pattern.port))
		strings_add(&answer->notes, "only requests that an http rule allows pass");
	return 0;
}

/* ./name:80 is a file. */
static bool is_endpoint(const char *target)
{
	const char *colon = strrchr(target, ':');

	return colon && !strchr("/.~", target[0]) &&
	       (strstr(target, "://") ||
		(!strchr(target, '/') && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]));
}

static int find_answer(const struct plan *plan, const char *target, bool inside,
		       struct answer *answer, struct error *err)
{
	if (is_endpoint(target))
		return answer_host(plan, target, answer, err);

	AUTO_FREE char *cwd = getcwd(NULL, 0);
	AUTO_FREE char *expanded = words_expand_home(target, plan->home);
	AUTO_FREE char *path = path_join(cwd ?: "/", expanded);

	if (!target[0] || strlen(path) >= PATH_MAX)
		return fail(err, EINVAL, "a path has between 1 and %d bytes", PATH_MAX - 1);
	*answer = answer_path(plan, path, inside);
	if (!inside && !strchr(target, '/') && strchr(target + 1, '.') && access(path, F_OK) < 0)
		strings_addf(&answer->notes, "if you mean a host, add its port: %s:443", target);
	return 0;
}

static void print_field(const char *label, const char *text)
{
	AUTO_FREE char *safe = text ? text_escape(text) : NULL;

	if (safe)
		printf("  %-12s%s\n", label, safe);
}

static void print_answer(const struct plan *plan, const struct answer *answer, bool inside)
{
	const struct rule *rule = &plan->rules.items[answer->rule];
	AUTO_FREE char *name = path_abbreviate(answer->target, plan->home);
	AUTO_FREE char *safe = text_escape(name);
	AUTO_FREE char *cited = xasprintf("%s  [%s]", rule->text, rule->source.text);

	printf("%s: %s\n", safe, answer->meaning);
	print_field("rule:", cited);
	VEC_EACH(note, &answer->notes)
		print_field("note:", *note);
	print_field("to read:", answer->to_read);
	print_field("to write:", answer->to_write);
	print_field("to connect:", answer->to_connect);
	if (inside && (answer->to_write || answer->to_connect))
		puts("  Only the user can add an option: with 'limen grant', or at the next run.");
}

static json_t *text_or_nothing(const char *text)
{
	return text ? json_from_bytes(text) : NULL;
}

static void print_answer_as_json(const struct plan *plan, const struct answer *answer)
{
	const struct rule *rule = &plan->rules.items[answer->rule];
	AUTO_JSON json_t *json = json_pack(
		"{s:i, s:o, s:s, s:b, s:{s:o, s:o}, s:o, s:{s:o*, s:o*, s:o*}}", "format", 1,
		"target", json_from_bytes(answer->target), "access", answer->access, "denied",
		answer->denied, "rule", "text", json_from_bytes(rule->text), "source",
		json_from_bytes(rule->source.text), "notes", json_from_words(answer->notes.items),
		"options", "read", text_or_nothing(answer->to_read), "write",
		text_or_nothing(answer->to_write), "connect", text_or_nothing(answer->to_connect));

	json_dumpf(json, stdout, JSON_ENSURE_ASCII);
	putchar('\n');
}

static bool describes_run(const struct policy_request *request)
{
	return request->arguments.count || request->presets.count || request->files.count ||
	       request->appended.count || request->hermetic;
}

static int load_inside(const struct options *options, const struct plan **plan, struct error *err)
{
	AUTO_JSON json_t *json = json_load_file(INSIDE_PLAN, 0, NULL);

	if (describes_run(&options->request))
		return fail(
			err, EINVAL,
			"inside a sandbox, 'why' answers for that sandbox; leave the options out");
	return plan_from_inside_json(json, plan, err);
}

/* Leaves *plan alone if the answer is to be for a new run. */
static int load_running(const struct options *options, const char *run, const struct plan **plan,
			struct error *err)
{
	const struct policy_request *request = &options->request;
	AUTO(policy_free_slot) struct policy *places = xcalloc(1, sizeof(*places));
	AUTO_RUNNING struct running running = { .link = -1 };
	AUTO_CLOSE int fd = -1;
	struct error ignored = { 0 };

	if (describes_run(request) || request->config != CONFIG_ALL ||
	    (request->command && request->command[0]))
		return run ? fail(err, EINVAL, "--run answers for that run; leave the options out")
			   : 0;

	int r = project_locate(places, request->workdir, err)
			?: running_find(run, places->project, &running, run ? err : &ignored);

	if (!run && (r < 0 || !json_integer_value(json_object_get(running.hello, "grants"))))
		return err->text[0] ? r : 0;
	r = r ?: running_ask(&running, json_pack("{ss}", "type", "plan"), NULL, NULL, &fd, err);
	if (r < 0)
		return r;
	if (!run)
		fprintf(stderr, "limen: this is for the run %s, with its grants\n", running.id);

	AUTO_JSON json_t *json = json_loadfd(fd, 0, NULL);

	return plan_from_inside_json(json, plan, err);
}

static int load_outside(struct options *options, const struct plan **plan, struct error *err)
{
	int r = options_preview(options, plan, err);

	if (r < 0)
		return r;
	VEC_EACH(warning, &(*plan)->warnings)
		fprintf(stderr, "limen: %s\n", *warning);
	if (options->unapproved)
		fputs("limen: this counts project grants that are not approved yet; see 'limen "
		      "allow'\n",
		      stderr);
	return 0;
}

static int answer_all(const struct plan *plan, const struct strings *targets, bool inside,
		      bool json, struct error *err)
{
	int status = 0;

	VEC_EACH(target, targets) {
		AUTO(answer_clear) struct answer answer = { 0 };
		int r = find_answer(plan, *target, inside, &answer, err);

		if (r < 0)
			return r;
		if (json)
			print_answer_as_json(plan, &answer);
		else
			print_answer(plan, &answer, inside);
		status = answer.denied ? EXIT_FINDING : status;
	}
	return output_finish_stdout(status, err);
}

int command_why(char **argv, struct error *err)
{
	AUTO(strings_clear) struct strings targets = { 0 };
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	bool inside = access(INSIDE_PLAN, F_OK) == 0;
	const char *run = NULL;
	const struct flag own[] = { { "run", .operand = "RUN", .value = &run }, { 0 } };
	int r = options_parse(argv, own, &targets, &options, err);

	if (r < 0 || options->help)
		return r ?: output_print(usage, err);
	if (!targets.count) {
		for (char **word = options->command; *word; word++)
			strings_add(&targets, *word);
		options->request.command = NULL;
	}
	if (!targets.count)
		return fail(err, EINVAL, "name a path or HOST:PORT, as in 'limen why ~/.ssh'");

	r = inside ? load_inside(options, &plan, err) : load_running(options, run, &plan, err);
	if (r == 0 && !plan)
		r = load_outside(options, &plan, err);
	if (r < 0)
		return r;
	return answer_all(plan, &targets, inside,
			  options->format && strcmp(options->format, "json") == 0, err);
}
