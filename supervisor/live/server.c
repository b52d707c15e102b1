/* The run's end of the link: takes clients, and hands their requests on. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <utlist.h>

#include "policy/plan/json.h"
#include "policy/plan/summary.h"
#include "supervisor/live/state.h"

#define MOST_CLIENTS 64

static bool sent(struct client *client, int result)
{
	if (result < 0)
		shutdown(client->link, SHUT_RDWR);
	return result == 0;
}

bool client_send(struct client *client, json_t *message)
{
	if (client)
		return sent(client, link_send(client->link, message, NULL, 0));
	json_decref(message);
	return false;
}

bool client_send_fd(struct client *client, const char *type, int fd)
{
	return sent(client, link_send(client->link, json_pack("{ss}", "type", type), &fd, 1));
}

void client_send_error(struct client *client, const struct error *err)
{
	client_send(client,
		    json_pack("{ss so}", "type", "error", "text", json_from_bytes(err->text)));
}

static void client_free(struct client *client)
{
	struct live *live = client->live;

	grants_forget(live->grants, client);
	questions_forget(live, client);
	join_forget(client);
	DL_DELETE(live->clients, client);
	event_free(client->readable);
	close(client->link);
	free(client);
}

static int send_root(struct client *client, UNUSED const json_t *request, UNUSED int fds[LINK_FDS],
		     UNUSED struct error *err)
{
	client_send_fd(client, "root", client->live->run->sandbox->fds[READY_ROOT]);
	return 0;
}

/* What the sandbox is told, and what is kept from it. */
static json_t *plan_with_masks(const struct plan *plan)
{
	json_t *json = plan_to_inside_json(plan);

	VEC_EACH(region, &plan->regions) {
		if (!plan_betrays_file(plan, region))
			continue;

		json_t *mask = plan_region_to_json(region);

		json_object_set_new(mask, "rule", rule_to_json(&plan->rules.items[region->rule]));
		json_array_append_new(json_object_get(json, "regions"), mask);
	}
	return json;
}

static int send_plan(struct client *client, UNUSED const json_t *request, UNUSED int fds[LINK_FDS],
		     struct error *err)
{
	AUTO_JSON json_t *plan = plan_with_masks(client->live->run->plan);
	AUTO_CLOSE int fd = memfd_create("plan", MFD_CLOEXEC);

	if (fd < 0 || json_dumpfd(plan, fd, JSON_COMPACT) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return fail_errno(err, errno, "the run cannot hand over its plan");
	client_send_fd(client, "plan", fd);
	return 0;
}

static const struct {
	const char *type;
	request_handler *serve;
} requests[] = {
	{ "grant", grants_request }, { "attach", questions_attach }, { "refuse", questions_refuse },
	{ "plan", send_plan },	     { "root", send_root },	     { "exec", join_request },
};

static int serve(struct client *client, const json_t *request, int fds[LINK_FDS], struct error *err)
{
	ARRAY_EACH(row, requests)
		if (link_is(request, row->type))
			return row->serve(client, request, fds, err);
	return fail(err, EPROTO, "the run does not know that request");
}

static void on_request(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct client *client = context;
	AUTO_JSON json_t *request = NULL;
	struct error err = { 0 };
	int fds[LINK_FDS], r = link_receive(client->link, !client->heard, &request, fds);

	if (r < 0) {
		if (r != -EAGAIN)
			client_free(client);
		return;
	}
	client->heard = true;
	if (serve(client, request, fds, &err) < 0)
		client_send_error(client, &err);
	ARRAY_EACH(left, fds)
		close_slot(left);
}

static json_t *hello(const struct live *live)
{
	const struct plan *plan = live->run->plan;
	AUTO(strings_clear) struct strings command = plan_public_command(plan);
	json_t *terminals = json_array();
	unsigned device;

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (ioctl(stream, TIOCGDEV, &device) == 0)
			json_array_append_new(terminals, json_integer(device));
	return json_pack("{ss si ss so so so sI}", "type", "hello", "version", LINK_VERSION, "id",
			 live->run->record->id, "project", json_from_bytes(plan->configured),
			 "program", json_from_bytes(command.items[0]), "terminals", terminals,
			 "grants", (json_int_t)grants_count(live->grants));
}

static void on_connection(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct live *live = context;
	AUTO_CLOSE int link = link_accept(live->listener);
	struct client *client;
	int count;

	/* Out of descriptors, the listener stays readable: look again later instead of spinning. */
	event_del(live->accepting);
	event_assign(live->accepting, live->run->base, live->listener,
		     link == -EMFILE || link == -ENFILE ? 0 : EV_READ, on_connection, live);
	event_add(live->accepting,
		  link == -EMFILE || link == -ENFILE ? &(struct timeval){ .tv_sec = 1 } : NULL);
	DL_COUNT(live->clients, client, count);
	if (link < 0 || count == MOST_CLIENTS)
		return;
	client = xcalloc(1, sizeof(*client));
	*client = (struct client){ live, .link = take_fd(&link) };
	client->readable = must_alloc(
		event_new(live->run->base, client->link, EV_READ | EV_PERSIST, on_request, client));
	event_add(client->readable, NULL);
	DL_APPEND(live->clients, client);
	client_send(client, hello(live));
}

/* A run that is to be repeated keeps its one plan, and a nested one has only the sandbox around it
 * to hear from. A run whose state folder takes no socket does without. */
static int live_prepare(void *state, struct run_context *run, UNUSED struct error *err)
{
	struct live *live = state;

	*live = (struct live){ run, .listener = -1 };
	if (!run->policy || run->plan->hermetic || getenv("LIMEN_RUN"))
		return 0;
	live->path = link_path(run->plan->home, run->record->id, run->plan->configured);
	live->listener = link_listen(live->path);
	run->takes_grants = live->listener >= 0;
	return 0;
}

static int live_start(void *state, struct run_context *run, UNUSED struct error *err)
{
	struct live *live = state;

	if (live->listener < 0)
		return 0;
	live->accepting =
		must_alloc(event_new(run->base, live->listener, EV_READ, on_connection, live));
	event_add(live->accepting, NULL);
	return 0;
}

static void live_accessed(void *state, UNUSED struct run_context *run, const struct access *access)
{
	const struct live *live = state;

	if (live->questions)
		questions_note(live->questions, access);
}

static bool live_drain(void *state, UNUSED struct run_context *run)
{
	struct live *live = state;

	if (live->listener >= 0)
		unlink(live->path);
	if (live->accepting)
		event_free(TAKE(live->accepting));
	close_slot(&live->listener);
	while (live->clients)
		client_free(live->clients);
	return true;
}

static void live_close(void *state, UNUSED struct error *err)
{
	struct live *live = state;

	live_drain(live, live->run);
	grants_free(live->grants);
	free(live->path);
}

const struct feature live_feature = {
	sizeof(struct live),	   .prepare = live_prepare, .start = live_start,
	.accessed = live_accessed, .drain = live_drain,	    .close = live_close,
};
