/* The first bytes of a connection that is not opened. */
#include "supervisor/proxy/tls.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static SSL_CTX *reader;

	reader = reader ?: tls_hello_reader();
	if (!size)
		return 0;

	struct proxy_hello hello = tls_read_hello(reader, data, size);

	assert(memchr(hello.name, '\0', sizeof(hello.name)));
	assert(hello.state == HELLO_WHOLE || !hello.name[0]);
	/* No start of a greeting may pass under another name than the whole. */
	if (hello.state == HELLO_WHOLE && size > 1) {
		struct proxy_hello half = tls_read_hello(reader, data, size / 2);

		assert(half.state == HELLO_PARTIAL ||
		       (half.state == HELLO_WHOLE && strcmp(half.name, hello.name) == 0));
	}
	return 0;
}
