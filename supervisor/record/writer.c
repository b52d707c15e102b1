#include "supervisor/record/writer.h"

#include <pthread.h>
#include <stdbool.h>

#include "common/base/file.h"
#include "common/base/sha256.h"

#define SEAL "{\"type\":\"seal\",\"sha256\":\"%s\"}\n"
#define SEAL_SIZE (sizeof(SEAL) - sizeof("%s") + SHA256_HEX_SIZE - 1)

struct writer {
	uint64_t flushed;
	pthread_t thread;
	bool running;

	/* While the thread runs, all of these but batch are its own. */
	VEC(char) batch, sent;
	int fd, error;
	off_t size;
	struct sha256_ctx chain; /* of everything since the last seal began */
};

struct writer *writer_new(int fd)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->fd = fd;
	sha256_init(&writer->chain);
	return writer;
}

void writer_bytes(struct writer *writer, const char *json, size_t size)
{
	size_t end = writer->batch.count + size;

	if (end >= writer->batch.capacity)
		writer->batch.items =
			vec_grow(writer->batch.items, end, &writer->batch.capacity, 1);
	memcpy(writer->batch.items + writer->batch.count, json, size);
	writer->batch.count = end;
}

static int take_dump(const char *json, size_t size, void *writer)
{
	writer_bytes(writer, json, size);
	return 0;
}

void writer_line(struct writer *writer, json_t *line)
{
	json_dump_callback(must_alloc(line), take_dump, writer, JSON_COMPACT);
	writer_text(writer, "\n");
	json_decref(line);
}

void writer_number(struct writer *writer, uint64_t number)
{
	char digits[20];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + number % 10);
	while (number /= 10);
	writer_bytes(writer, digits + start, sizeof(digits) - start);
}

void writer_escaped(struct writer *writer, const char *bytes)
{
	size_t plain = 0;

	while (bytes[plain] >= ' ' && bytes[plain] <= '~' && bytes[plain] != '"' &&
	       bytes[plain] != '\\')
		plain++;
	if (!bytes[plain])
		return writer_bytes(writer, bytes, plain);

	AUTO_JSON json_t *string = json_from_bytes(bytes);
	AUTO_FREE char *quoted = must_alloc(json_dumps(string, JSON_ENCODE_ANY));

	writer_bytes(writer, quoted + 1, strlen(quoted) - 2);
}

void writer_string(struct writer *writer, const char *bytes)
{
	writer_text(writer, "\"");
	writer_escaped(writer, bytes);
	writer_text(writer, "\"");
}

size_t writer_pending(const struct writer *writer)
{
	return writer->batch.count;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->flushed + writer->batch.count;
}

static void *store(void *context)
{
	struct writer *writer = context;
	size_t size = writer->sent.count + SEAL_SIZE;
	char *seal = writer->sent.items + writer->sent.count, digest[SHA256_HEX_SIZE];

	sha256_add(&writer->chain, writer->sent.items, writer->sent.count);
	snprintf(seal, SEAL_SIZE + 1, SEAL, sha256_end(&writer->chain, digest));
	sha256_add(&writer->chain, seal, SEAL_SIZE);
	writer->error = file_write_fd(writer->fd, writer->sent.items, size);
	if (writer->error == 0)
		writer->size += (off_t)size;
	/* Half a batch could hold the end line, and pass for a complete record. */
	else if (ftruncate(writer->fd, writer->size) < 0 && errno != EINVAL)
		writer->error = -errno;
	return NULL;
}

void writer_wait(struct writer *writer)
{
	if (writer->running)
		pthread_join(writer->thread, NULL);
	writer->running = false;
}

/* Makes the batch the sent one, with room for its seal. False if it is not to be written. */
static bool turn_over(struct writer *writer)
{
	writer_wait(writer);

	__typeof__(writer->batch) full = writer->batch;

	full.items = vec_grow(full.items, full.count + SEAL_SIZE, &full.capacity, 1);
	writer->batch = writer->sent;
	writer->batch.count = 0;
	writer->sent = full;
	writer->flushed += full.count ? full.count + SEAL_SIZE : 0;
	return full.count && writer->error == 0;
}

void writer_send(struct writer *writer)
{
	if (!turn_over(writer))
		return;
	writer->running = pthread_create(&writer->thread, NULL, store, writer) == 0;
	if (!writer->running)
		store(writer);
}

int writer_flush(struct writer *writer)
{
	if (turn_over(writer))
		store(writer);
	return writer->error;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	writer_wait(writer);
	free(writer->batch.items);
	free(writer->sent.items);
	free(writer);
}
