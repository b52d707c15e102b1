/* Runs a target on the named files without libFuzzer, so that past finds are ordinary tests. */
#include <fcntl.h>

#include "common/base/file.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO_FREE char *data = NULL;
		size_t size;

		if (file_read_at(AT_FDCWD, argv[i], 1 << 24, &data, &size) < 0)
			return 1;
		LLVMFuzzerTestOneInput((const uint8_t *)data, size);
		printf("ok %d - %s\n", i, argv[i]);
		fflush(stdout);
	}
	return 0;
}
