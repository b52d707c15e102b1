#include "supervisor/sandbox/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include "common/base/folder.h"
#include "supervisor/sandbox/terminal_restorer.h"

/* One direction. It reads only when its buffer is empty, so a stalled side holds the other up and
 * never the event loop. */
struct pump {
	struct terminal *terminal;
	struct event *readable, *writable;
	bool running, failed;
	size_t start, end;
	char buffer[16384];
};

struct terminal {
	int outer, master, slave;
	int stream;
	bool shared; /* another program may be writing to the user's terminal too */
	bool interactive, wants_keyboard, raw;
	struct termios saved;
	pid_t restorer; /* while raw */
	struct pump keys, screen;
	struct event *look_again;
};

static void pump_watch(struct pump *pump)
{
	bool empty = pump->start == pump->end;

	if (pump->running && empty)
		event_add(pump->readable, NULL);
	else
		event_del(pump->readable);
	if (!empty)
		event_add(pump->writable, NULL);
}

static void pump_write(struct pump *pump)
{
	ssize_t written = write(event_get_fd(pump->writable), pump->buffer + pump->start,
				pump->end - pump->start);

	pump->failed = written < 0 && errno != EAGAIN;
	if (written >= 0)
		pump->start += (size_t)written;
	else if (pump->failed) /* discard, so that the writer is not stuck */
		pump->start = pump->end;
}

static bool pump_read(struct pump *pump)
{
	ssize_t size = read(event_get_fd(pump->readable), pump->buffer, sizeof(pump->buffer));

	if (size == 0 || (size < 0 && errno != EAGAIN))
		pump->running = false;
	pump->start = 0;
	pump->end = size > 0 ? (size_t)size : 0;
	return size > 0;
}

static void pump_stop(struct pump *pump)
{
	pump->running = false;
	pump->start = pump->end;
	event_del(pump->readable);
	event_del(pump->writable);
}

/* When the user's terminal is gone, the command's goes too: its reads end and its writes fail. */
static void pass_on_hangup(struct terminal *terminal)
{
	struct pollfd outer = { .fd = terminal->outer };

	if (poll(&outer, 1, 0) <= 0)
		return;
	pump_stop(&terminal->keys);
	pump_stop(&terminal->screen);
	close_slot(&terminal->master);
}

static void pump_step(evutil_socket_t fd, short what, void *context)
{
	struct pump *pump = context;

	(void)fd;
	(void)what;
	if (pump->start < pump->end || pump_read(pump))
		pump_write(pump);
	pump_watch(pump);
	if (pump->failed || !pump->running)
		pass_on_hangup(pump->terminal);
}

static void pump_drain(struct pump *pump)
{
	struct pollfd sink = { .fd = event_get_fd(pump->writable), .events = POLLOUT };

	/* Bounded, since a process that is still running could keep us here. */
	for (int round = 0; round < 1024 && (pump->start < pump->end || pump_read(pump)); round++) {
		poll(&sink, 1, -1);
		pump_write(pump);
	}
	pump_watch(pump);
}

static void pump_init(struct pump *pump, struct event_base *base, int from, int to)
{
	pump->readable = must_alloc(event_new(base, from, EV_READ | EV_PERSIST, pump_step, pump));
	pump->writable = must_alloc(event_new(base, to, EV_WRITE, pump_step, pump));
}

static bool in_foreground(const struct terminal *terminal)
{
	pid_t group = tcgetpgrp(terminal->outer);

	return group < 0 || group == getpgrp();
}

static bool is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* A description of our own, since O_NONBLOCK on the shell's would outlive us. After `su` the
 * terminal belongs to another user, and only /dev/tty opens it. */
static int reopen(int stream)
{
	const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", stream);
	int fd = open(tcgetsid(stream) == getsid(0) ? "/dev/tty" : path, flags);

	return fd >= 0 ? fd : fcntl(stream, F_DUPFD_CLOEXEC, 3);
}

static bool same_terminal(int one, int other)
{
	unsigned first, second;

	return ioctl(one, TIOCGDEV, &first) == 0 && ioctl(other, TIOCGDEV, &second) == 0 &&
	       first == second;
}

/* On the devpts that the sandbox sees, or ttyname() would find no such terminal inside. Where a
 * rule shows the host's /dev/pts, only the host's /dev/ptmx opens it. */
static int open_master(int root)
{
	const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
	int fd = folder_open_in_root(root, "dev/ptmx", flags);

	return fd == -EACCES ? posix_openpt(flags) : fd;
}

static int open_pair(struct terminal *terminal, int root)
{
	terminal->outer = reopen(terminal->stream);
	terminal->master = open_master(root);
	if (terminal->outer < 0 || terminal->master < 0 || unlockpt(terminal->master) < 0)
		return -errno;
	terminal->slave = ioctl(terminal->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (terminal->slave < 0 || tcgetattr(terminal->outer, &terminal->saved) < 0 ||
	    tcsetattr(terminal->slave, TCSANOW, &terminal->saved) < 0)
		return -errno;
	return 0;
}

static void on_look_again(evutil_socket_t fd, short what, void *terminal)
{
	(void)fd;
	(void)what;
	terminal_resume(terminal);
}

int terminal_open(struct event_base *base, int root, int streams[3], struct terminal **ret,
		  struct error *err)
{
	int first = 0;

	while (first < 3 && !isatty(first))
		first++;
	*ret = NULL;
	if (first == 3)
		return 0;

	struct terminal *terminal = xcalloc(1, sizeof(*terminal));

	terminal->stream = first;
	terminal->slave = -1;
	terminal->keys.terminal = terminal->screen.terminal = terminal;

	int r = open_pair(terminal, root);

	pump_init(&terminal->keys, base, terminal->outer, terminal->master);
	pump_init(&terminal->screen, base, terminal->master, terminal->outer);
	terminal->look_again = must_alloc(evtimer_new(base, on_look_again, terminal));
	if (r < 0) {
		terminal_free(terminal);
		return fail_errno(err, -r, "cannot open a pseudo-terminal for the command");
	}
	for (int stream = first; stream < 3; stream++)
		if (same_terminal(stream, first))
			streams[stream] = terminal->slave;
	terminal->shared =
		is_pipe(STDIN_FILENO) || is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO);
	terminal->interactive =
		first == STDIN_FILENO && !terminal->shared && in_foreground(terminal);
	terminal->screen.running = true;
	pump_watch(&terminal->screen);
	terminal_resize(terminal);
	*ret = terminal;
	return 0;
}

int terminal_stream(const struct terminal *terminal)
{
	return terminal ? terminal->stream : -1;
}

bool terminal_is_interactive(const struct terminal *terminal)
{
	return terminal && terminal->interactive;
}

void terminal_resize(struct terminal *terminal)
{
	struct winsize size;

	if (terminal && ioctl(terminal->outer, TIOCGWINSZ, &size) == 0)
		ioctl(terminal->master, TIOCSWINSZ, &size);
}

/* Raw mode would turn a Ctrl-D that is already typed into a NUL, so whole lines are taken first. */
static void take_typed_lines(struct terminal *terminal)
{
	struct pollfd outer = { .fd = terminal->outer, .events = POLLIN };
	struct pump *keys = &terminal->keys;

	while (keys->end + 1 < sizeof(keys->buffer) && poll(&outer, 1, 0) > 0 &&
	       outer.revents == POLLIN) {
		size_t room = sizeof(keys->buffer) - keys->end - 1;
		ssize_t size = read(outer.fd, keys->buffer + keys->end, room);

		if (size < 0)
			return;
		keys->end += (size_t)size;
		if (size == 0 || ((size_t)size < room && keys->buffer[keys->end - 1] != '\n'))
			keys->buffer[keys->end++] = (char)terminal->saved.c_cc[VEOF];
	}
}

/* In the background, setting the modes stops us until `fg`, as it would have the command. */
static void enter_raw_mode(struct terminal *terminal)
{
	if (!terminal->raw &&
	    (tcdrain(terminal->outer) < 0 || tcgetattr(terminal->outer, &terminal->saved) < 0))
		return pass_on_hangup(terminal);
	if (!terminal->raw && (terminal->saved.c_lflag & ICANON))
		take_typed_lines(terminal);

	struct termios raw = terminal->saved;

	cfmakeraw(&raw);
	if (terminal->shared)
		raw.c_oflag = terminal->saved.c_oflag;
	if (terminal->restorer <= 0)
		terminal->restorer = restorer_start(terminal->outer, &raw, &terminal->saved);
	terminal->raw = tcsetattr(terminal->outer, TCSANOW, &raw) == 0;
	terminal->keys.running = terminal->raw;
	pump_watch(&terminal->keys);
}

void terminal_take_keyboard(struct terminal *terminal)
{
	if (!terminal)
		return;
	terminal->wants_keyboard = true;
	enter_raw_mode(terminal);
}

void terminal_suspend(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen.running)
		pump_drain(&terminal->screen);
	if (terminal->raw)
		tcsetattr(terminal->outer, TCSADRAIN, &terminal->saved);
	restorer_dismiss(terminal->restorer);
	terminal->restorer = 0;
	terminal->raw = terminal->keys.running = false;
	pump_watch(&terminal->keys);
}

void terminal_resume(struct terminal *terminal)
{
	if (terminal && terminal->wants_keyboard && in_foreground(terminal))
		enter_raw_mode(terminal);
	else if (terminal && terminal->wants_keyboard) /* after `bg`, bash's `fg` sends no signal */
		evtimer_add(terminal->look_again, &(struct timeval){ .tv_usec = 100000 });
	terminal_resize(terminal);
}

void terminal_free(struct terminal *terminal)
{
	if (!terminal)
		return;
	terminal_suspend(terminal);
	event_free(terminal->look_again);
	event_free(terminal->keys.readable);
	event_free(terminal->keys.writable);
	event_free(terminal->screen.readable);
	event_free(terminal->screen.writable);
	close_slot(&terminal->outer);
	close_slot(&terminal->master);
	close_slot(&terminal->slave);
	free(terminal);
}
