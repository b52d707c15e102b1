/* `limen exec`: limen-init starts a further job, with a control socket of its own. We take the
 * job's listener, and the client gets the socket. */
#include <sys/socket.h>

#include "supervisor/live/state.h"
#include "supervisor/sense/change.h"

void join_forget(struct client *client)
{
	if (!client->starting)
		return;

	int control = event_get_fd(client->starting);

	event_free(TAKE(client->starting));
	close(control);
}

static void on_started(evutil_socket_t control, UNUSED short what, void *context)
{
	struct client *client = context;
	struct control_message message = { 0 };
	struct error err = { 0 };
	int fds[CONTROL_MAX_FDS], r = control_receive(control, &message, fds);

	if (r == 0 && message.type == CONTROL_LISTENER) {
		if (fds[0] >= 0)
			sense_add_listener(client->live->run->sense, fds[0]);
		client_send_fd(client, "started", control);
	} else {
		error_add(&err, r < 0 ? -r : message.value, "nothing ran: cannot %s",
			  r < 0 ? "start a process in the sandbox" : message.step);
		client_send_error(client, &err);
	}
	join_forget(client);
}

int join_request(struct client *client, const json_t *request, int fds[LINK_FDS], struct error *err)
{
	const struct run_context *run = client->live->run;
	AUTO(strings_clear) struct strings command = { 0 };
	struct job_setup job = run->job;
	int pair[2];

	json_to_words(json_object_get(request, "command"), &command);
	if (!command.count || fds[STDERR_FILENO] < 0 || client->starting)
		return fail(err, EPROTO, "the run cannot read that request");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno(err, errno, "the run cannot make a socket");

	AUTO_CLOSE int ours = pair[0], theirs = pair[1];

	/* The caller's shell may have expanded a secret's variable. */
	for (size_t i = 0; run->withheld && i < command.count; i++) {
		AUTO_FREE char *given = command.items[i];

		command.items[i] = secrets_conceal(given, run->withheld, &run->variables);
	}
	job.arguments = command.items;
	memcpy(job.streams, fds, sizeof(job.streams));
	job.terminal = (int)json_integer_value(json_object_get(request, "terminal"));
	job.flags = (job.flags & ~JOB_FOREGROUND) | JOB_DEFAULT_SIGNALS | JOB_JOINS;
	if (json_is_true(json_object_get(request, "foreground")))
		job.flags |= JOB_FOREGROUND;

	int r = sandbox_send_job(run->sandbox, ours, &job)
			?: control_send(run->sandbox->control,
					&(struct control_message){ .type = CONTROL_JOIN }, &theirs,
					1);

	if (r < 0)
		return fail_errno(err, -r, "cannot hand the command to the sandbox");
	client->starting =
		must_alloc(event_new(run->base, take_fd(&ours), EV_READ, on_started, client));
	event_add(client->starting, NULL);
	return 0;
}
