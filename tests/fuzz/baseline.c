/* A baseline that people edit: what is read must be safe to print, and read back the same. */
#include "supervisor/report/expected.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(expected_clear) struct expected first = { 0 };
	AUTO(expected_clear) struct expected second = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_FREE char *written = NULL;
	struct error err = { 0 };

	if (expected_parse("baseline", text, &first, &err) < 0) {
		assert(err.text[0]);
		assert_printable(err.text);
		return 0;
	}

	FILE *out = must_alloc(open_memstream(&written, &size));

	expected_write(first.lines, out);
	fclose(out);
	assert_printable(written);

	int r = expected_parse("written", written, &second, &err);

	assert(r == 0 || r == -E2BIG);
	if (r < 0)
		return 0;
	assert(HASH_COUNT(first.lines) == HASH_COUNT(second.lines));
	DEEDS_EACH(deed, first.lines)
	{
		struct deed other = { .package = deed->package, .target = "./a/b:1" };

		assert(expected_covers(&second, deed));
		assert(expected_covers(&first, &other) == expected_covers(&second, &other));
	}
	return 0;
}
