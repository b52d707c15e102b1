#include "supervisor/repeat/tap.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "supervisor/repeat/digest.h"

struct tap {
	int reader, writer, destination;
	bool merged, running;
	int error; /* why the destination took no more */
	pthread_t thread;
	struct sha256_ctx hash;
	uint64_t size;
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
		tap->size += (size_t)size;
		tap->error = pass_on(tap->destination, block, (size_t)size);
	}
	/* If our reader has left, the command now gets its SIGPIPE. */
	close_slot(&tap->reader);
	close_slot(&tap->destination);
	return NULL;
}

bool tap_streams_are_merged(void)
{
	struct stat out, errors;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       out.st_dev == errors.st_dev && out.st_ino == errors.st_ino &&
	       (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO));
}

int tap_open(int streams[3], bool merged, struct tap **ret, struct error *err)
{
	struct tap *tap = xcalloc(1, sizeof(*tap));
	int ends[2] = { -1, -1 };
	int error = pipe2(ends, O_CLOEXEC) < 0 ? errno : 0;

	*tap = (struct tap){ .reader = ends[0],
			     .writer = ends[1],
			     .destination = fcntl(streams[1], F_DUPFD_CLOEXEC, 0),
			     .merged = merged };
	sha256_init(&tap->hash);
	error = error
			?: tap->destination < 0 ? errno
						: pthread_create(&tap->thread, NULL, pump, tap);
	if (error) {
		tap_free(tap);
		return fail_errno(err, error, "cannot make a pipe for the command's output");
	}
	tap->running = true;
	streams[1] = tap->writer;
	if (merged)
		streams[2] = tap->writer;
	*ret = tap;
	return 0;
}

static bool joins_soon(struct tap *tap)
{
	uint64_t deadline = clock_ns(CLOCK_REALTIME) + 2 * NS_PER_MS;

	return pthread_timedjoin_np(tap->thread, NULL,
				    &(struct timespec){ (time_t)(deadline / NS_PER_SECOND),
							(long)(deadline % NS_PER_SECOND) }) == 0;
}

bool tap_finish(struct tap *tap, struct event_base *base, struct audit *audit)
{
	digest_text digest;

	/* The destination may be our pseudo-terminal, which only the loop empties. */
	close_slot(&tap->writer);
	while (!joins_soon(tap))
		event_base_loop(base, EVLOOP_NONBLOCK);
	tap->running = false;

	bool written = !tap->error || tap->error == EPIPE;

	if (!written)
		fprintf(stderr, "limen: the command's output is cut short: %s\n",
			strerror(tap->error));
	audit_append(audit, json_pack("{ss ss sI sb}", "type", "stdout", "sha256",
				      sha256_end(&tap->hash, digest), "size", (json_int_t)tap->size,
				      "with_stderr", tap->merged));
	return written;
}

void tap_free(struct tap *tap)
{
	if (!tap)
		return;
	close_slot(&tap->writer);
	if (tap->running)
		pthread_join(tap->thread, NULL);
	close_slot(&tap->reader);
	close_slot(&tap->destination);
	free(tap);
}
