#include "supervisor/record/writer.h"

#include <sha2.h>
#include <stdarg.h>
#include <stdio_ext.h>

#include "policy/base/file.h"

struct writer {
	int fd, error;
	off_t size;
	SHA2_CTX chain; /* of everything since the last seal began */
	FILE *batch;
	char *bytes;
	size_t length;
};

struct writer *writer_new(int fd)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->fd = fd;
	writer->batch = must_alloc(open_memstream(&writer->bytes, &writer->length));
	__fsetlocking(writer->batch, FSETLOCKING_BYCALLER);
	SHA256Init(&writer->chain);
	return writer;
}

void writer_line(struct writer *writer, json_t *line)
{
	json_dumpf(must_alloc(line), writer->batch, JSON_COMPACT);
	fputc('\n', writer->batch);
	json_decref(line);
}

void writer_printf(struct writer *writer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(writer->batch, format, arguments);
	va_end(arguments);
}

void writer_string(struct writer *writer, const char *bytes)
{
	AUTO_JSON json_t *string = json_from_bytes(bytes);

	json_dumpf(string, writer->batch, JSON_ENCODE_ANY);
}

size_t writer_pending(const struct writer *writer)
{
	return (size_t)ftello(writer->batch);
}

static void seal(struct writer *writer)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];

	fflush(writer->batch);

	size_t start = writer->length;

	SHA256Update(&writer->chain, (const uint8_t *)writer->bytes, start);
	SHA256End(&writer->chain, digest);
	writer_line(writer, json_pack("{ss ss}", "type", "seal", "sha256", digest));
	fflush(writer->batch);
	SHA256Init(&writer->chain);
	SHA256Update(&writer->chain, (const uint8_t *)writer->bytes + start,
		     writer->length - start);
}

int writer_flush(struct writer *writer)
{
	if (writer->error == 0 && writer_pending(writer) > 0) {
		seal(writer);
		writer->error = file_write_fd(writer->fd, writer->bytes, writer->length);
		if (writer->error == 0)
			writer->size += (off_t)writer->length;
		/* Half a batch could hold the end line, and pass for a complete record. */
		else if (ftruncate(writer->fd, writer->size) < 0 && errno != EINVAL)
			writer->error = -errno;
	}
	rewind(writer->batch);
	return writer->error;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	fclose(writer->batch);
	free(writer->bytes);
	free(writer);
}
