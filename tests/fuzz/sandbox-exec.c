/* sandbox-exec rules. */
#include "policy/language/parse.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct reader reader = { .name = "rules.sb",
					      .home = "/home/u",
					      .base = "/home/u/p",
					      .origin = ORIGIN_FILE,
					      .strength = STRENGTH_EXPLICIT };
	AUTO(statements_clear) struct statements list = { 0 };
	AUTO(strings_clear) struct strings warnings = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);
	struct error err = { 0 };

	if (parse_sandbox_exec(&reader, text, &list, &warnings, &err) < 0)
		assert(text_starts_with(err.text, "rules.sb"));
	VEC_EACH(statement, &list)
		assert(statement->operand[0] == '/');
	VEC_EACH(warning, &warnings)
		assert_printable(*warning);
	assert_printable(err.text);
	return 0;
}
