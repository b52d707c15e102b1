/* Tools' settings files, in every format. What a judge refuses must not reach the copy. */
#include "policy/compile/credentials.h"
#include "policy/compile/settings_filter.h"
#include "tests/fuzz/fuzz.h"

static char *decide(void *keep, const char *key, const char *value)
{
	AUTO_FREE char *addresses = credentials_strip_urls(value);

	return *(bool *)keep && !credential_is_named(key) ? credentials_strip_options(addresses)
							  : NULL;
}

static bool knows(void *keep, const char *key)
{
	return *(bool *)keep || key[0] == 'a';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = {
		"lines", "words", "sections", "toml", "yaml", "xml"
	};
	AUTO_FREE char *text = fuzz_text(data, size);
	unsigned odd_line;

	ARRAY_EACH(format, formats) {
		for (int pass = 0; pass < 2; pass++) {
			bool keep = pass;
			AUTO_FREE char *copy = settings_filter(
				*format, text, (struct settings_judge){ decide, &keep, knows },
				&odd_line);

			assert(keep || !copy[0]);
		}
	}
	return 0;
}
