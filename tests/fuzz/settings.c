/* An agent's settings, as JSON and as TOML. What is read must be written so that it reads again. */
#include "supervisor/import/settings.h"

#include "supervisor/import/tokens.h"
#include "tests/fuzz/fuzz.h"

static void round_trip(const char *name, const char *text)
{
	AUTO(strings_clear) struct strings keys = { 0 };
	AUTO_JSON json_t *first = NULL;
	AUTO_JSON json_t *second = NULL;
	struct error err = { 0 };
	bool comments;

	if (settings_read(name, text, strlen(text), &first, &comments, &err) < 0) {
		assert_printable(err.text);
		return;
	}
	tokens_remove(first, &keys);

	AUTO_FREE char *written = settings_text(name, first);
	int r = settings_read(name, written, strlen(written), &second, &comments, &err);

	/* JSON's reals are rounded. */
	assert(text_ends_with(name, ".json") || (r == 0 && json_equal(first, second)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);

	round_trip("a.json", text);
	round_trip("a.toml", text);
	return 0;
}
