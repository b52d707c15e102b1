/* What an attached terminal hears: refusals, and questions about connections that wait. The
 * sandbox decides how many there are, so both are capped here. Names go as bytes, unescaped. */
#include <utlist.h>

#include "common/base/table.h"
#include "common/base/text.h"
#include "policy/advice/permit.h"
#include "policy/host/resolve.h"
#include "policy/judge/network.h"
#include "policy/plan/marks.h"
#include "supervisor/live/state.h"
#include "supervisor/net/change.h"

enum {
	MOST_QUESTIONS = 16,
	LINES_PER_SECOND = 5, /* for alerts, and again for notices */
	REMEMBERED = 4096,
};

struct question {
	struct questions *questions;
	char *target;
	struct event *deadline;
	struct question *prev, *next;
};

struct questions {
	struct client *client;
	struct run_context *run;
	struct timeval patience;
	struct question *open;
	unsigned count;
	struct strings declined;

	uint64_t shown[REMEMBERED]; /* hashes of recent refusals, which are not shown twice */
	unsigned lines[LEVEL_COUNT], skipped[LEVEL_COUNT];
	struct event *second;
};

static struct refusal refusal_of(const struct plan *plan, const struct access *access)
{
	return (struct refusal){ .op = access->op,
				 .target = access->target,
				 .rule = &plan->rules.items[access->judgement.rule],
				 .home = plan->home,
				 .project = plan->project,
				 .missing = access->traits & TRAIT_CREATED,
				 .directory = access->traits & TRAIT_DIRECTORY,
				 .diverted = access->judgement.verdict == VERDICT_DIVERTED };
}

/* The sandbox cannot see the host's links, so a harmless name may stand for a secret. */
static bool can_offer(const struct plan *plan, const char *operand, json_t *message)
{
	if (!operand || operand[0] != '/')
		return true;

	AUTO_RESOLUTION struct resolution target = resolve_path(operand, NULL);

	if (!target.links.count)
		return true;
	json_object_set_new(message, "leads", json_from_bytes(target.path));
	return !marks_find(plan->secrets, target.path, NULL);
}

/* "grant" is there if the permit can be given now. */
static json_t *describe(const struct questions *questions, const char *type,
			const struct access *access)
{
	struct refusal refusal = refusal_of(questions->run->plan, access);
	bool refused = access->judgement.verdict != VERDICT_ALLOWED;
	struct permit permit =
		refused ? permit_for(&refusal) : (struct permit){ .directive = D_NONE };
	AUTO_FREE char *operand = permit.operand;
	AUTO_FREE char *option = refused ? permit_option(&refusal) : NULL;
	json_t *message =
		json_pack("{ss ss ss ss so so so so}", "type", type, "level",
			  level_names[access->judgement.level], "verdict",
			  verdict_names[access->judgement.verdict], "op", op_names[access->op],
			  "target", json_from_bytes(access->target), "reason",
			  json_from_bytes(access->judgement.reason ?: ""), "program",
			  json_from_bytes(audit_exe(questions->run->audit, access->program) ?: ""),
			  "option", json_from_bytes(option ?: ""));

	if (amendment_takes(permit.directive) && !permit.maker && !permit.needs_filter &&
	    !permit.any_port && can_offer(questions->run->plan, operand, message))
		json_object_set_new(message, "grant",
				    json_pack("{ss so}", "name", directives[permit.directive].name,
					      "operand", json_from_bytes(operand)));
	return message;
}

/* A `net-deny` is an answer already, and so is `network off` for all but the host's own ports. */
static bool can_ask(const struct questions *questions, const struct access *access)
{
	const struct net_policy *net = &questions->run->plan->net;
	struct refusal refusal = refusal_of(questions->run->plan, access);
	struct permit permit = permit_for(&refusal);
	struct net_pattern pattern;
	struct error ignored;

	ignored.text[0] = '\0';
	free(permit.operand);
	return access->judgement.level >= LEVEL_NOTICE &&
	       access->judgement.rule == net->mode_rule && permit.directive != D_NONE &&
	       !permit.needs_filter && !strpbrk(access->target, "*/") &&
	       net_pattern_parse(access->target, &pattern, &ignored) == 0;
}

static void on_second(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct questions *questions = context;
	const unsigned *skipped = questions->skipped;

	if (skipped[LEVEL_ALERT] || skipped[LEVEL_NOTICE])
		client_send(questions->client,
			    json_pack("{ss si si}", "type", "skipped", "alerts",
				      skipped[LEVEL_ALERT], "notices", skipped[LEVEL_NOTICE]));
	memset(questions->lines, 0, sizeof(questions->lines));
	memset(questions->skipped, 0, sizeof(questions->skipped));
}

void questions_note(struct questions *questions, const struct access *access)
{
	enum level level = access->judgement.level;

	if (level < LEVEL_NOTICE)
		return;

	uint64_t hash = table_hash(access->target, strlen(access->target), access->op);
	uint64_t *shown = &questions->shown[hash % REMEMBERED];

	if (*shown == hash)
		return;
	*shown = hash;
	if (!evtimer_pending(questions->second, NULL))
		evtimer_add(questions->second, &(struct timeval){ .tv_sec = 1 });
	if (questions->lines[level]++ >= LINES_PER_SECOND) {
		questions->skipped[level]++;
		return;
	}

	json_t *message = describe(questions, "refusal", access);

	if (access->op == OP_RESOLVE && can_ask(questions, access))
		json_object_set_new(message, "held", json_true());
	client_send(questions->client, message);
}

static void withdraw(struct question *question, const char *why)
{
	struct questions *questions = question->questions;

	if (why)
		client_send(questions->client,
			    json_pack("{ss so ss}", "type", "withdrawn", "target",
				      json_from_bytes(question->target), "why", why));
	DL_DELETE(questions->open, question);
	questions->count--;
	event_free(question->deadline);
	free(question->target);
	free(question);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct question *question = context;
	struct net *net = question->questions->run->net;
	AUTO_FREE char *target = xstrdup(question->target);

	withdraw(question, "no answer in time");
	net_answer(net, target, NULL);
}

static struct question *find(const struct questions *questions, const char *target)
{
	struct question *question = questions->open;

	while (question && strcmp(question->target, target) != 0)
		question = question->next;
	return question;
}

static bool ask(void *context, const struct access *access)
{
	struct questions *questions = context;

	if (!can_ask(questions, access))
		return false;
	if (access->op == OP_RESOLVE || find(questions, access->target))
		return true;
	if (questions->count == MOST_QUESTIONS ||
	    strings_has(&questions->declined, access->target) ||
	    !client_send(questions->client, describe(questions, "question", access)))
		return false;

	struct question *question = xcalloc(1, sizeof(*question));

	*question = (struct question){ questions, .target = xstrdup(access->target) };
	question->deadline = must_alloc(evtimer_new(questions->run->base, on_deadline, question));
	evtimer_add(question->deadline, &questions->patience);
	DL_APPEND(questions->open, question);
	questions->count++;
	return true;
}

void questions_review(struct questions *questions, const char *answered)
{
	struct question *question, *next;

	if (!questions)
		return;

	const struct net_policy *net = &questions->run->plan->net;

	DL_FOREACH_SAFE(questions->open, question, next) {
		AUTO_FREE char *target = xstrdup(question->target);

		if (net_judge_target(net, target).rule == net->mode_rule &&
		    (!answered || strcmp(answered, target) != 0))
			continue;
		withdraw(question, "a grant has settled it");
		net_answer(questions->run->net, target, NULL);
	}
}

int questions_refuse(struct client *client, const json_t *request, UNUSED int fds[LINK_FDS],
		     struct error *err)
{
	struct questions *questions = client->live->questions;
	AUTO_FREE char *target = json_text_at(request, "target");

	if (!questions || questions->client != client)
		return fail(err, EPERM, "only the attached terminal answers");

	struct question *question = find(questions, target);

	strings_add(&questions->declined, target);
	if (question) {
		withdraw(question, NULL);
		net_answer(questions->run->net, target, NULL);
	}
	return 0;
}

int questions_attach(struct client *client, const json_t *request, UNUSED int fds[LINK_FDS],
		     struct error *err)
{
	struct live *live = client->live;
	json_int_t wait_ms = json_integer_value(json_object_get(request, "wait_ms"));

	if (live->questions)
		return fail(err, EBUSY,
			    "another terminal is attached to this run; leave it with q");

	struct questions *questions = live->questions = xcalloc(1, sizeof(*questions));

	questions->client = client;
	questions->run = live->run;
	questions->patience = (struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 };
	questions->second = must_alloc(evtimer_new(live->run->base, on_second, questions));
	if (wait_ms > 0)
		net_set_asker(live->run->net, ask, questions);
	client_send(client, json_pack("{ss}", "type", "attached"));
	return 0;
}

void questions_forget(struct live *live, const struct client *client)
{
	if (!live->questions || live->questions->client != client)
		return;

	struct questions *questions = TAKE(live->questions);

	while (questions->open)
		withdraw(questions->open, NULL);
	net_set_asker(live->run->net, NULL, NULL);
	strings_clear(&questions->declined);
	event_free(questions->second);
	free(questions);
}
