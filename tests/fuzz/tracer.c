/* limen-trace's stream. */
#include "supervisor/sense/tracer_decode.h"
#include "tests/fuzz/fuzz.h"

static void check_path(const char *path)
{
	assert(!path || strlen(path) <= MESSAGE_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct tracer_event event;

	for (int taken; (taken = tracer_decode(data, size, &event)) > 0;) {
		assert((size_t)taken <= size);
		data += taken;
		size -= (size_t)taken;
		if (event.type != MESSAGE_CALL && event.type != MESSAGE_EXEC)
			continue;
		assert(event.call.kind < KIND_COUNT);
		assert(event.call.kind >= KIND_CONNECT || event.call.path.name);
		assert(event.call.address_length <= sizeof(event.call.address));
		check_path(event.call.path.base);
		check_path(event.call.path.name);
		check_path(event.call.path2.base);
		check_path(event.call.path2.name);
		check_path(event.call.opened);
	}
	return 0;
}
