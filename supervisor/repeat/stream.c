#include "supervisor/repeat/stream.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/sha256.h"

/* Most readers want a few bytes, so a feed starts with little room, and gains it as it is used. */
#define FIRST_ROOM 4096
#define MOST_ROOM (128 << 10)

static void mix(const struct stream *stream, uint8_t purpose, const void *data, size_t size,
		uint8_t ret[STREAM_BLOCK])
{
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_add(&context, stream->key, sizeof(stream->key));
	sha256_add(&context, &purpose, 1);
	sha256_add(&context, data, size);
	sha256_end_raw(&context, ret);
}

struct stream stream_derive(const struct stream *parent, const void *label, size_t size)
{
	struct stream child = { 0 };

	mix(parent, 'k', label, size, child.key);
	return child;
}

void stream_read(struct stream *stream, void *data, size_t size)
{
	for (size_t done = 0; done < size; done += STREAM_BLOCK, stream->position++) {
		uint8_t block[STREAM_BLOCK];

		mix(stream, 'b', &stream->position, sizeof(stream->position), block);
		memcpy((char *)data + done, block,
		       size - done < STREAM_BLOCK ? size - done : STREAM_BLOCK);
	}
}

struct feed {
	struct feed *prev, *next, **list;
	struct event *event;
	struct stream stream;
	int room;
	uint8_t block[FIRST_ROOM];
	size_t sent; /* of the block */
};

static void feed_close(struct feed *feed)
{
	int fd = event_get_fd(feed->event);

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the feed is in the list */
	DL_DELETE(*feed->list, feed);
	event_free(feed->event);
	close(fd);
	free(feed);
}

static void on_room(evutil_socket_t fd, UNUSED short what, void *context)
{
	struct feed *feed = context;

	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &feed->room, sizeof(feed->room));
	for (int total = 0; total < feed->room;) {
		if (feed->sent == sizeof(feed->block)) {
			stream_read(&feed->stream, feed->block, sizeof(feed->block));
			feed->sent = 0;
		}

		ssize_t size = send(fd, feed->block + feed->sent, sizeof(feed->block) - feed->sent,
				    MSG_DONTWAIT | MSG_NOSIGNAL);

		if (size < 0 && errno != EAGAIN)
			return feed_close(feed);
		if (size < 0)
			break;
		feed->sent += (size_t)size;
		total += (int)size;
	}
	if (feed->room < MOST_ROOM)
		feed->room *= 2;
}

/* A socket rather than a pipe, because its low-water mark makes every read a full one. */
int feed_open(struct feed **feeds, struct event_base *base, struct stream stream)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){ INT_MAX }, sizeof(int));

	struct feed *feed = xcalloc(1, sizeof(*feed));

	*feed = (struct feed){
		.list = feeds, .stream = stream, .room = FIRST_ROOM, .sent = sizeof(feed->block)
	};
	feed->event = must_alloc(event_new(base, ends[1], EV_WRITE | EV_PERSIST, on_room, feed));
	event_add(feed->event, NULL);
	DL_APPEND(*feeds, feed);
	on_room(ends[1], 0, feed); /* for a reader that does not wait */
	return ends[0];
}

void feeds_close(struct feed **feeds)
{
	struct feed *feed, *next;

	DL_FOREACH_SAFE(*feeds, feed, next)
		feed_close(feed);
}
