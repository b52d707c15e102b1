#include "supervisor/record/writer.h"

#include <stdbool.h>

#include "common/base/file.h"
#include "common/base/sha256.h"

struct writer {
	int fd, error;
	off_t size;
	uint64_t flushed;
	struct sha256_ctx chain; /* of everything since the last seal began */
	VEC(char) batch;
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

void writer_string(struct writer *writer, const char *bytes)
{
	size_t plain = 0;

	while (bytes[plain] >= ' ' && bytes[plain] <= '~' && bytes[plain] != '"' &&
	       bytes[plain] != '\\')
		plain++;
	if (bytes[plain]) {
		AUTO_JSON json_t *string = json_from_bytes(bytes);

		json_dump_callback(string, take_dump, writer, JSON_ENCODE_ANY);
		return;
	}
	writer_text(writer, "\"");
	writer_bytes(writer, bytes, plain);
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

static void seal(struct writer *writer)
{
	char digest[SHA256_HEX_SIZE];
	size_t start = writer->batch.count;

	sha256_add(&writer->chain, writer->batch.items, start);
	sha256_end(&writer->chain, digest);
	writer_line(writer, json_pack("{ss ss}", "type", "seal", "sha256", digest));
	sha256_add(&writer->chain, writer->batch.items + start, writer->batch.count - start);
}

int writer_flush(struct writer *writer)
{
	if (writer->error == 0 && writer->batch.count > 0) {
		seal(writer);
		writer->error = file_write_fd(writer->fd, writer->batch.items, writer->batch.count);
		if (writer->error == 0)
			writer->size += (off_t)writer->batch.count;
		/* Half a batch could hold the end line, and pass for a complete record. */
		else if (ftruncate(writer->fd, writer->size) < 0 && errno != EINVAL)
			writer->error = -errno;
	}
	writer->flushed += writer->batch.count;
	writer->batch.count = 0;
	return writer->error;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	free(writer->batch.items);
	free(writer);
}
