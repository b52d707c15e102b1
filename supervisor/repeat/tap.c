/* Passes the command's stdout on in a hermetic run, and hashes it. A thread does that, so that a
 * reader who stalls holds up neither the audit nor the timeout. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "supervisor/repeat/digest.h"
#include "supervisor/repeat/excerpt.h"
#include "supervisor/sandbox/feature.h"

#define NO_PIPE "cannot make a pipe for the command's output"

struct tap {
	int reader, writer, destination;
	bool merged, opened, running, read_secret;
	int error; /* why the destination took no more */
	pthread_t thread;
	struct sha256_ctx hash;
	uint64_t size;
	char *start; /* the first EXCERPT_LIMIT bytes */
};

static int pass_on(int fd, const uint8_t *data, size_t size)
{
	while (size) {
		ssize_t written = write(fd, data, size);

		if (written < 0 && errno != EAGAIN && errno != EINTR)
			return errno;
		if (written < 0) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
			continue;
		}
		data += written;
		size -= (size_t)written;
	}
	return 0;
}

static void *pump(void *context)
{
	struct tap *tap = context;
	uint8_t block[1 << 16];

	for (ssize_t size; !tap->error && (size = TEMP_FAILURE_RETRY(
						   read(tap->reader, block, sizeof(block)))) > 0;) {
		sha256_add(&tap->hash, block, (size_t)size);
		if (tap->size < EXCERPT_LIMIT)
			memcpy(tap->start + tap->size, block,
			       MIN((size_t)size, EXCERPT_LIMIT - tap->size));
		tap->size += (size_t)size;
		tap->error = pass_on(tap->destination, block, (size_t)size);
	}
	/* If our reader has left, the command now gets its SIGPIPE. */
	close_slot(&tap->reader);
	close_slot(&tap->destination);
	return NULL;
}

/* If stdout and stderr are one file, only one pipe for both keeps their order. */
static bool streams_are_merged(void)
{
	struct stat out, errors;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       out.st_dev == errors.st_dev && out.st_ino == errors.st_ino &&
	       (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO));
}

static int tap_start(void *state, struct run_context *run, struct error *err)
{
	struct job_setup *job = &run->job;
	int terminal = job->terminal < 0 ? -1 : job->streams[job->terminal];
	int ends[2], error = 0;
	struct tap *tap = state;

	if (run->replay)
		job->streams[1] = job->streams[2];
	if (run->plan->hermetic) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return fail_errno(err, errno, NO_PIPE);
		*tap = (struct tap){ ends[0], ends[1], fcntl(job->streams[1], F_DUPFD_CLOEXEC, 0),
				     .merged = run->replay ? run->replay->merged
							   : streams_are_merged(),
				     .opened = true };
		tap->start = xcalloc(1, EXCERPT_LIMIT);
		sha256_init(&tap->hash);
		error = tap->destination < 0 ? errno
					     : pthread_create(&tap->thread, NULL, pump, tap);
		tap->running = !error;
		job->streams[1] = tap->writer;
		if (tap->merged)
			job->streams[2] = tap->writer;
	}
	if (terminal >= 0 && job->streams[job->terminal] != terminal)
		job->terminal = -1;
	return error ? fail_errno(err, error, NO_PIPE) : 0;
}

static bool joins_soon(struct tap *tap)
{
	uint64_t deadline = clock_ns(CLOCK_REALTIME) + 2 * NS_PER_MS;

	return pthread_timedjoin_np(tap->thread, NULL,
				    &(struct timespec){ (time_t)(deadline / NS_PER_SECOND),
							(long)(deadline % NS_PER_SECOND) }) == 0;
}

/* The command may never have learnt that some of its output could not be written. */
static bool tap_drain(void *state, struct run_context *run)
{
	struct tap *tap = state;

	if (!tap->running)
		return true;
	/* The destination may be our pseudo-terminal, which only the loop empties. */
	close_slot(&tap->writer);
	while (!joins_soon(tap))
		event_base_loop(run->base, EVLOOP_NONBLOCK);
	tap->running = false;

	bool written = !tap->error || tap->error == EPIPE;

	if (!written)
		fprintf(stderr, "limen: the command's output is cut short: %s\n",
			strerror(tap->error));
	return written;
}

static void tap_note(void *state, struct run_context *run, const struct access *access)
{
	struct tap *tap = state;

	tap->read_secret |= tap->opened && excerpt_is_barred_by(run->plan, access);
}

static void tap_write(void *state, struct run_context *run, UNUSED struct error *err)
{
	struct tap *tap = state;
	digest_text digest;

	if (!tap->opened || tap->running)
		return;

	json_t *line = json_pack("{ss ss sI sb}", "type", "stdout", "sha256",
				 sha256_end(&tap->hash, digest), "size", (json_int_t)tap->size,
				 "with_stderr", tap->merged);

	if (!tap->read_secret && run->sensor != SENSOR_OFF)
		excerpt_attach(line, tap->start, MIN(tap->size, EXCERPT_LIMIT),
			       tap->size > EXCERPT_LIMIT, &run->plan->passed);
	audit_append(run->audit, line);
}

static void tap_close(void *state, UNUSED struct error *err)
{
	struct tap *tap = state;

	if (!tap->opened)
		return;
	close_slot(&tap->writer);
	if (tap->running)
		pthread_join(tap->thread, NULL);
	close_slot(&tap->reader);
	close_slot(&tap->destination);
	free(tap->start);
}

const struct feature tap_feature = { sizeof(struct tap), .start = tap_start,  .accessed = tap_note,
				     .drain = tap_drain, .finish = tap_write, .close = tap_close };
