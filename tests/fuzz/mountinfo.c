/* A nested sandbox's mount table, translated by way of itself. */
#include "supervisor/resolve/mounts.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *outer_text = fuzz_text(data, size), *inner_text = fuzz_text(data, size);
	AUTO(mount_table_clear) struct mount_table outer = { 0 }, inner = { 0 };

	mount_table_parse(&outer, outer_text, NULL);
	mount_table_parse(&inner, inner_text, &outer);
	VEC_EACH(entry, &inner.entries) {
		assert(mount_table_find(&inner, entry->point, strlen(entry->point)));
		assert(!entry->outer || entry->outer[0] == '/');
	}
	return 0;
}
