/* Takes a run from one plan to the next. All that can fail or take long comes first, on the worker,
 * and gives the sandbox nothing. Then one turn of the loop mounts, switches and records. */
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <utlist.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/protocol/hints.h"
#include "policy/advice/hints.h"
#include "supervisor/live/mounts.h"
#include "supervisor/live/state.h"
#include "supervisor/net/change.h"
#include "supervisor/sandbox/mount_points.h"
#include "supervisor/sense/change.h"

#define MOST_GENERATIONS 1000
#define MOST_AT_ONCE 256

struct grant {
	struct grants *grants;
	struct client *client; /* NULL once it has gone */
	struct arguments arguments;
	const char *source;
	char *once; /* the one target whose waiting connections it is for, or NULL */

	/* The worker's, until it has finished. */
	struct amendment *amendment;
	struct live_mounts *mounts;
	struct mount_points points;
	int result;
	struct error err;

	struct grant *prev, *next;
};

struct generation {
	struct amendment *amendment;
	struct mount_points points;
};

struct grants {
	struct live *live;
	const struct plan *first;
	VEC(struct generation) made;
	struct grant *queue; /* the first is being prepared */
	int prepared;	     /* an eventfd */
	struct event *when_prepared;
};

static void grant_free(struct grant *grant)
{
	VEC_EACH(argument, &grant->arguments)
		free(argument->value);
	free(grant->arguments.items);
	free(grant->once);
	live_mounts_free(grant->mounts);
	mount_points_release(grant->points);
	amendment_free(grant->amendment);
	free(grant);
}
DEFINE_SLOT(struct grant *, grant_free)

static void prepare(void *argument)
{
	struct grant *grant = argument;
	const struct grants *grants = grant->grants;
	const struct run_context *run = grants->live->run;
	struct amendment_request request = {
		run->policy,
		grants->first,
		grants->made.count ? grants->made.items[grants->made.count - 1].amendment : NULL,
		&grant->arguments,
		grant->source,
	};
	int r = plan_amend(&request, &grant->amendment, &grant->err);

	if (r == 0 && grant->amendment->roots.count)
		r = mount_points_claim(&grant->amendment->plan, &grant->points, &grant->err);
	if (r == 0 && grant->amendment->second)
		r = live_mounts_build(grant->amendment, run->sandbox->fds[READY_MOUNT_NAMESPACE],
				      &grant->mounts, &grant->err);
	grant->result = r;
	eventfd_write(grants->prepared, 1);
}

/* The sandbox may have put anything there, and then has only itself to blame. */
static void replace_inside(const struct run_context *run, const char *path, const char *data,
			   size_t size)
{
	const char *name;
	AUTO_CLOSE int folder = folder_open_parent(run->sandbox->fds[READY_ROOT], path + 1, &name);
	AUTO_CLOSE int fd = openat(folder, ".next", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	if (fd < 0 || file_write_fd(fd, data, size) < 0 ||
	    renameat(folder, ".next", folder, name) < 0)
		unlinkat(folder, ".next", 0);
}

static void tell_inside(const struct run_context *run)
{
	AUTO_JSON json_t *json = plan_to_inside_json(run->plan);
	AUTO_FREE char *plan = must_alloc(json_dumps(json, JSON_COMPACT));
	size_t size;

	replace_inside(run, INSIDE_PLAN, plan, strlen(plan));
	if (plan_value(run->plan, D_HINTS) != SWITCH_ON)
		return;

	AUTO_FREE char *table = hints_build(run->plan, true, &size);

	replace_inside(run, HINTS_FILE, table, size);
}

/* The two steps that the sandbox can notice, and that can still fail. */
static int open_up(struct grant *grant, struct run_context *run)
{
	const struct net_policy *net = &grant->amendment->plan.net;
	int r = 0;

	for (size_t i = run->plan->net.published.count; r == 0 && i < net->published.count; i++)
		r = net_publish(run->net, net->published.items[i].port, &grant->err);
	sense_catch_up(run->sense);
	if (r == 0 && grant->mounts)
		r = live_mounts_attach(grant->mounts, &grant->err);
	/* No plan describes this sandbox any more. */
	if (r == -ECHILD)
		control_tell(run->sandbox->control, CONTROL_SIGNAL_ALL, SIGKILL);
	for (size_t i = run->plan->net.published.count; r < 0 && i < net->published.count; i++)
		net_unpublish(run->net, net->published.items[i].port);
	return r;
}

static json_t *lines_of(const struct amendment *amendment)
{
	json_t *lines = json_array();

	for (size_t i = 0; i < amendment->grants.count; i++) {
		const struct rule *rule =
			&amendment->plan.rules.items[amendment->before->rules.count + i];

		json_array_append_new(lines, json_from_bytes(rule->text));
	}
	return lines;
}

static void commit(struct grant *grant, struct run_context *run)
{
	struct amendment *amendment = TAKE(grant->amendment);
	const struct net_policy *once = grant->once ? amendment_withdraw(amendment) : NULL;

	VEC_PUSH(&grant->grants->made, { amendment, grant->points });
	grant->points = (struct mount_points){ -1, -1 };
	run->plan = &amendment->plan;
	audit_grant(run->audit, run->plan, (unsigned)amendment->before->rules.count,
		    (unsigned)amendment->grants.count, once != NULL);
	VEC_EACH(root, &amendment->roots)
		sense_remounted(run->sense, *root);
	net_set_policy(run->net, &run->plan->net);
	if (once)
		net_answer(run->net, grant->once, once);
	tell_inside(run);
	client_send(grant->client,
		    json_pack("{ss so so so}", "type", "granted", "lines", lines_of(amendment),
			      "targets", json_from_words(amendment->targets.items), "notes",
			      json_from_words(amendment->notes.items)));
	questions_review(grant->grants->live->questions, grant->once);
}

static bool has_files(const struct grant *grant)
{
	VEC_EACH(argument, &grant->arguments)
		if (argument->id == D_RO || argument->id == D_RW)
			return true;
	return false;
}

static void begin(struct grant *grant)
{
	if (has_files(grant))
		worker_add(&grant->grants->live->run->worker, prepare, grant);
	else
		prepare(grant);
}

/* Whoever stops `limen grant` in time has granted nothing. */
static bool is_still_wanted(const struct grant *grant)
{
	char byte;

	return grant->client && recv(grant->client->link, &byte, 1, MSG_PEEK) != 0;
}

static void on_prepared(evutil_socket_t fd, UNUSED short what, void *context)
{
	struct grants *grants = context;
	struct run_context *run = grants->live->run;
	eventfd_t count;

	if (eventfd_read(fd, &count) < 0)
		return;

	AUTO(grant_free_slot) struct grant *grant = grants->queue;

	DL_DELETE(grants->queue, grant);
	if (is_still_wanted(grant) && grant->result == 0 && open_up(grant, run) == 0) {
		commit(grant, run);
	} else {
		error_add(&grant->err, 0, "nothing was granted");
		client_send_error(grant->client, &grant->err);
	}
	if (grants->queue)
		begin(grants->queue);
}

static int grants_open(struct live *live, struct error *err)
{
	int prepared = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (prepared < 0)
		return fail_errno(err, errno, "the run cannot take a grant");

	struct grants *grants = live->grants = xcalloc(1, sizeof(*grants));

	*grants = (struct grants){ live, live->run->plan, .prepared = prepared };
	grants->when_prepared = must_alloc(
		event_new(live->run->base, prepared, EV_READ | EV_PERSIST, on_prepared, grants));
	event_add(grants->when_prepared, NULL);
	return 0;
}

int grants_request(struct client *client, const json_t *request, UNUSED int fds[LINK_FDS],
		   struct error *err)
{
	struct live *live = client->live;
	const json_t *list = json_object_get(request, "grants"), *pair;
	int r = live->grants ? 0 : grants_open(live, err);
	size_t i;

	if (!live->grants)
		return r;
	if (json_array_size(list) > MOST_AT_ONCE)
		return fail(err, E2BIG, "at most %d options can be granted at once", MOST_AT_ONCE);
	if (live->grants->made.count >= MOST_GENERATIONS)
		return fail(err, E2BIG, "a run takes %d grants; start limen again",
			    MOST_GENERATIONS);
	if (audit_is_full(live->run->audit))
		return fail(err, EFBIG, "the record has no room for a grant; start limen again");

	struct grant *grant = xcalloc(1, sizeof(*grant));

	*grant = (struct grant){ live->grants, client, .points = { -1, -1 },
				 .once = json_to_bytes(json_object_get(request, "once")) };
	grant->source = grant->once					     ? "limen attach, once"
			: json_is_true(json_object_get(request, "attached")) ? "limen attach"
									     : "limen grant";
	json_array_foreach(list, i, pair) {
		AUTO_FREE char *name = json_text_at(pair, "name");

		VEC_PUSH(&grant->arguments,
			 { directive_find(name), json_text_at(pair, "operand"), false });
	}
	if (grant->once && (has_files(grant) || live->run->plan->net.mode == NETWORK_ON)) {
		grant_free(grant);
		return fail(err, EINVAL, "only a connection that waits can be allowed once");
	}
	DL_APPEND(live->grants->queue, grant);
	if (live->grants->queue == grant)
		begin(grant);
	return 0;
}

void grants_forget(struct grants *grants, const struct client *client)
{
	for (struct grant *grant = grants ? grants->queue : NULL; grant; grant = grant->next)
		if (grant->client == client)
			grant->client = NULL;
}

size_t grants_count(const struct grants *grants)
{
	return grants ? grants->made.count : 0;
}

void grants_free(struct grants *grants)
{
	struct grant *grant, *next;

	if (!grants)
		return;
	grants->live->run->plan = grants->first;
	DL_FOREACH_SAFE(grants->queue, grant, next)
		grant_free(grant);
	for (size_t i = grants->made.count; i-- > 0;) {
		mount_points_release(grants->made.items[i].points);
		amendment_free(grants->made.items[i].amendment);
	}
	free(grants->made.items);
	event_free(grants->when_prepared);
	close(grants->prepared);
	free(grants);
}
