/* Policy files and env files. Any input, quoted as an operand, must also read back as itself. */
#include "policy/language/parse.h"
#include "tests/fuzz/fuzz.h"

static const struct reader reader = { .name = "config",
				      .home = "/home/u",
				      .base = "/home/u/p",
				      .origin = ORIGIN_FILE,
				      .strength = STRENGTH_EXPLICIT };

static void check_round_trip(const char *text)
{
	AUTO(statements_clear) struct statements list = { 0 };
	AUTO_FREE char *word = text_policy_word(text);
	AUTO_FREE char *line = xasprintf("command %s\n", word);
	struct error err = { 0 };

	if (!text[0])
		return;

	int r = parse_policy(&reader, line, &list, &err);

	assert(r == 0 && list.count == 1 && list.items[0].words.count == 1);
	assert(strcmp(list.items[0].words.items[0], text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(statements_clear) struct statements list = { 0 };
	AUTO(strings_clear) struct strings variables = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);
	struct error err = { 0 };

	if (parse_policy(&reader, text, &list, &err) < 0)
		assert(text_starts_with(err.text, "config"));
	VEC_EACH(statement, &list)
		free(statement_text(statement));
	if (parse_env_file("env", text, &variables, &err) == 0)
		VEC_EACH(variable, &variables)
			assert(strchr(*variable, '='));
	assert_printable(err.text);
	check_round_trip(text);
	return 0;
}
