#include "supervisor/run/watch.h"

#include <string.h>
#include <sys/signalfd.h>

#include "common/base/alloc.h"
#include "common/protocol/control.h"
#include "common/protocol/exit_status.h"

static const struct timeval grace = { .tv_sec = 2 };

/* A terminal sends its signals to a whole process group, so those go to the command's. */
static const struct {
	int number;
	enum control_type relay;
} relayed[] = {
	{ SIGHUP, CONTROL_SIGNAL_GROUP },    { SIGINT, CONTROL_SIGNAL_GROUP },
	{ SIGQUIT, CONTROL_SIGNAL_GROUP },   { SIGTSTP, CONTROL_SIGNAL_GROUP },
	{ SIGCONT, CONTROL_SIGNAL_GROUP },   { SIGWINCH, CONTROL_SIGNAL_GROUP },
	{ SIGTERM, CONTROL_SIGNAL_COMMAND }, { SIGALRM, CONTROL_SIGNAL_COMMAND },
	{ SIGUSR1, CONTROL_SIGNAL_COMMAND }, { SIGUSR2, CONTROL_SIGNAL_COMMAND },
};

struct watch {
	const struct watched *job;
	struct error *err;
	struct event *deadline;
	struct watch_end end;
	bool timed_out;
	bool asked_to_stop; /* the SIGTSTP came to us, so the rest of our job has had it too */
};

static sigset_t relayed_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	ARRAY_EACH(signal, relayed)
		sigaddset(&set, signal->number);
	return set;
}

/* Blocked rather than ignored, since an ignored signal would stay ignored in the command. */
void watch_block_signals(sigset_t *original)
{
	sigset_t set = relayed_set();

	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, original);
}

static void tell(const struct watch *watch, enum control_type type, int value)
{
	control_tell(watch->job->control, type, value);
}

static void on_signal(evutil_socket_t fd, UNUSED short what, void *context)
{
	struct watch *watch = context;
	struct signalfd_siginfo signal;

	if (read(fd, &signal, sizeof(signal)) != sizeof(signal))
		return;

	int number = (int)signal.ssi_signo;

	if (number == SIGWINCH && watch->job->terminal)
		return terminal_resize(watch->job->terminal);
	if (number == SIGCONT)
		terminal_resume(watch->job->terminal);
	watch->asked_to_stop |= number == SIGTSTP;
	ARRAY_EACH(row, relayed)
		if (row->number == number)
			tell(watch, row->relay, number);
}

/* Stops too, so that the user's shell sees a stopped job. If no shell could resume us, the kernel
 * drops the signal and we go straight on. */
static void follow_stop(struct watch *watch)
{
	sigset_t stop;

	if (!watch->job->terminal && !watch->asked_to_stop)
		return;
	terminal_suspend(watch->job->terminal);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	kill(watch->asked_to_stop ? getpid() : 0, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	watch->asked_to_stop = false;
	raise(SIGCONT);
}

static void explain_exec_failure(const struct watch *watch, int error)
{
	const char *name = watch->job->name;

	if (error == ENOENT)
		error_add(watch->err, 0,
			  "%s: not found in the sandbox; if it or its interpreter is hidden, "
			  "grant it with --ro",
			  name);
	else
		error_add(watch->err, error, "cannot run %s", name);
}

static void on_message(evutil_socket_t fd, UNUSED short what, void *context)
{
	struct watch *watch = context;
	struct control_message message;
	int fds[CONTROL_MAX_FDS];

	if (control_receive(fd, &message, fds) < 0) {
		error_add(watch->err, 0, "%s", watch->job->if_lost);
		watch->end.status = 128 + SIGKILL;
		event_base_loopbreak(watch->job->base);
	} else if (message.type == CONTROL_EXITED) {
		watch->end = (struct watch_end){ message.value, true };
		event_base_loopbreak(watch->job->base);
	} else if (message.type == CONTROL_EXEC_FAILED) {
		explain_exec_failure(watch, message.value);
	} else if (message.type == CONTROL_WANTS_TERMINAL) {
		terminal_take_keyboard(watch->job->terminal);
		tell(watch, CONTROL_FOREGROUND, 0);
	} else if (message.type == CONTROL_STOPPED) {
		follow_stop(watch);
	}
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct watch *watch = context;

	if (watch->timed_out)
		return tell(watch, CONTROL_SIGNAL_ALL, SIGKILL);
	watch->timed_out = true;
	tell(watch, CONTROL_SIGNAL_ALL, SIGTERM);
	tell(watch, CONTROL_SIGNAL_ALL, SIGCONT);
	evtimer_add(watch->deadline, &grace);
}

static struct event *when_readable(struct watch *watch, int fd, event_callback_fn callback)
{
	struct event *event =
		must_alloc(event_new(watch->job->base, fd, EV_READ | EV_PERSIST, callback, watch));

	event_add(event, NULL);
	return event;
}

struct watch_end watch_command(const struct watched *job, struct error *err)
{
	struct watch watch = { job, .err = err, .end.status = EXIT_REFUSED };
	int64_t timeout_ms = job->timeout_ms;
	sigset_t set = relayed_set();
	AUTO_CLOSE int signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	if (signal_fd < 0) {
		error_add(err, errno, "cannot watch for signals");
		return watch.end;
	}

	struct event *signals = when_readable(&watch, signal_fd, on_signal);
	struct event *messages = when_readable(&watch, job->control, on_message);

	watch.deadline = must_alloc(evtimer_new(job->base, on_deadline, &watch));
	if (timeout_ms > 0)
		evtimer_add(watch.deadline,
			    (&(struct timeval){ (time_t)(timeout_ms / 1000),
						(suseconds_t)(timeout_ms % 1000 * 1000) }));
	event_base_dispatch(job->base);
	event_free(watch.deadline);
	event_free(messages);
	event_free(signals);
	if (watch.timed_out) {
		error_add(err, 0, "the command was stopped at its timeout of %gs",
			  (double)timeout_ms / 1000);
		watch.end.status = EXIT_TIMEOUT;
	}
	return watch.end;
}
