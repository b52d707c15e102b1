#include "supervisor/sense/tracer.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/program.h"
#include "common/protocol/descriptors.h"
#include "supervisor/sense/tracer_decode.h"

/* A helper that stays silent for this long while an answer is due is given up. */
#define PATIENCE_MS 30000

struct tracer {
	pid_t helper;
	int socket; /* -1 once the helper is gone */
	struct event *readable;
	const struct tracer_sink *sink;
	bool answered;	 /* the awaited MESSAGE_READY or MESSAGE_SYNCED has come */
	bool delivering; /* the sink is running */
	struct tracer_event event;
	size_t buffered;
	char buffer[4 * MESSAGE_MAX];
};

/* In a session of its own, so that the terminal's signals miss it, and holding none of our output
 * pipes, so that nobody waits while the kernel unloads the program. Returns an errno. */
int tracer_spawn(const char *helper, struct tracer **ret, struct error *err)
{
	int pair[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno(err, errno, "cannot create a socket for limen-trace");

	AUTO_CLOSE int ours = pair[0];
	AUTO_CLOSE int theirs = pair[1];
	int code = -program_start((const char *[]){ helper, NULL }, NULL, (int[]){ theirs, -1, -1 },
				  3, NULL, &pid);

	if (code)
		return fail_errno(err, code, "cannot start %s", helper);
	*ret = xcalloc(1, sizeof(**ret));
	(*ret)->helper = pid;
	(*ret)->socket = take_fd(&ours);
	return 0;
}

static void deliver(struct tracer *tracer)
{
	const struct tracer_sink *sink = tracer->sink;
	const struct tracer_event *event = &tracer->event;

	tracer->delivering = true;
	switch (event->type) {
	case MESSAGE_CALL:
		sink->called(sink->context, &event->who, &event->call);
		break;
	case MESSAGE_EXEC:
		sink->called(sink->context, &event->who, &event->call);
		sink->executed(sink->context, &event->who, &event->image);
		break;
	case MESSAGE_FORK:
		sink->forked(sink->context, event->who.process, event->child);
		break;
	case MESSAGE_EXIT:
		sink->exited(sink->context, event->who.process);
		break;
	case MESSAGE_LOST:
		sink->lost(sink->context, event->lost);
		break;
	default:
		tracer->answered = true;
	}
	tracer->delivering = false;
}

/* Reads once, so that a flood of events cannot starve the rest of the event loop. */
static int receive(struct tracer *tracer)
{
	ssize_t got = recv(tracer->socket, tracer->buffer + tracer->buffered,
			   sizeof(tracer->buffer) - tracer->buffered, MSG_DONTWAIT);
	const char *next = tracer->buffer;
	int size;

	if (got < 0)
		return errno == EAGAIN ? 0 : -errno;
	if (got == 0)
		return -EPIPE;
	tracer->buffered += got;
	while ((size = tracer_decode(next, tracer->buffered, &tracer->event)) > 0) {
		if (tracer->event.type == MESSAGE_FAILED)
			return -tracer->event.call.error;
		deliver(tracer);
		next += size;
		tracer->buffered -= size;
	}
	memmove(tracer->buffer, next, tracer->buffered);
	return size;
}

static int await_answer(struct tracer *tracer)
{
	struct pollfd readable = { .fd = tracer->socket, .events = POLLIN };
	int result = 0;

	for (tracer->answered = false; !tracer->answered && result == 0;) {
		int ready = poll(&readable, 1, PATIENCE_MS);

		if (ready > 0)
			result = receive(tracer);
		else if (ready == 0)
			result = -ETIMEDOUT;
		else if (errno != EINTR)
			result = -errno;
	}
	return result;
}

/* The helper ends when it finds its socket shut, even if a child of ours still has a copy. */
static void disconnect(struct tracer *tracer)
{
	if (tracer->readable)
		event_free(TAKE(tracer->readable));
	if (tracer->socket >= 0)
		shutdown(tracer->socket, SHUT_RDWR);
	close_slot(&tracer->socket);
}

static void give_up(struct tracer *tracer)
{
	disconnect(tracer);
	tracer->sink->stopped(tracer->sink->context);
}

static void on_readable(evutil_socket_t fd, short what, void *tracer)
{
	(void)fd;
	(void)what;
	if (receive(tracer) < 0)
		give_up(tracer);
}

int tracer_attach(struct tracer *tracer, int pid_namespace_fd, struct event_base *base,
		  const struct tracer_sink *sink, struct error *err)
{
	int result = descriptors_send(tracer->socket, &(char){ MESSAGE_VERSION }, 1,
				      &pid_namespace_fd, 1);

	tracer->sink = sink;
	if (result == 0 || result == -EPIPE) /* a helper that has left may have said why */
		result = await_answer(tracer);
	if (result < 0) {
		disconnect(tracer);
		if (tracer->event.type == MESSAGE_FAILED && result != -EBADMSG)
			return fail(err, -result, "%s", tracer->event.text);
		return fail_errno(err, -result, "limen-trace did not start tracing");
	}
	tracer->readable = must_alloc(
		event_new(base, tracer->socket, EV_READ | EV_PERSIST, on_readable, tracer));
	if (event_add(tracer->readable, NULL) < 0)
		return fail(err, EIO, "cannot wait for limen-trace's events");
	return 0;
}

void tracer_sync(struct tracer *tracer)
{
	if (!tracer || !tracer->readable || tracer->delivering)
		return;

	/* If this fails the helper is gone, and what it sent before is still worth reading. */
	send(tracer->socket, "", 1, MSG_NOSIGNAL);
	if (await_answer(tracer) < 0)
		give_up(tracer);
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	disconnect(tracer);
	waitpid(tracer->helper, NULL, WNOHANG); /* if it is still detaching, init will reap it */
	free(tracer);
}
