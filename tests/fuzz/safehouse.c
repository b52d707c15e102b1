/* A project's .safehouse. */
#include "policy/language/safehouse.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct reader reader = { .name = SAFEHOUSE_FILE,
					      .home = "/usr",
					      .base = "/usr/lib",
					      .origin = ORIGIN_FILE,
					      .strength = STRENGTH_EXPLICIT };
	AUTO(policy_free_slot) struct policy *policy = xcalloc(1, sizeof(*policy));
	AUTO(strings_clear) struct strings profiles = { 0 };
	AUTO(layers_clear) struct layers layers = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);
	struct modules modules = { .policy = policy };
	struct error err = { 0 };

	policy->home = xstrdup(reader.home);
	if (safehouse_parse(&modules, &reader, text, &layers, &profiles, &err) < 0)
		assert(err.text[0]);
	VEC_EACH(profile, &profiles)
		assert(**profile == '/');
	VEC_EACH(warning, &policy->warnings)
		assert_printable(*warning);
	assert_printable(err.text);
	return 0;
}
