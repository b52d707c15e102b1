#include "tests/unit/unit.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/json.h"
#include "common/base/path.h"
#include "common/base/text.h"

TEST(terminal_text_holds_no_controls)
{
	assert_owned_string(text_escape("a\nb\x1b[2J\xff"), "a\\nb\\x1b[2J\\xff");
	assert_owned_string(text_escape("\xc2\x9b"), "\\xc2\\x9b");
	assert_owned_string(text_escape("grüße 日本"), "grüße 日本");
}

TEST(words_are_quoted_only_when_needed)
{
	assert_owned_string(text_shell_word("/a/b.c"), "/a/b.c");
	assert_owned_string(text_shell_word(""), "''");
	assert_owned_string(text_shell_word("it's $HOME"), "'it'\\''s $HOME'");
	assert_owned_string(text_shell_word("a'\n"), "$'a\\'\\n'");
	assert_owned_string(text_policy_word("~/$x #\"\n"), "\"\\~/\\$x #\\\"\\n\"");
}

TEST(any_bytes_survive_json)
{
	static const char alphabet[] = "a/\\\"\n\x80\xbe\xbf\xc3\xa9\xed\xa0\xee\xf0\xff";
	unsigned seed = 1;

	for (int round = 0; round < 20000; round++) {
		char bytes[8] = { 0 };

		for (size_t i = 0; i + 1 < sizeof(bytes); i++)
			bytes[i] = alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];

		AUTO_JSON json_t *value = json_from_bytes(bytes);

		assert_owned_string(json_to_bytes(value), bytes);
	}
}

TEST(a_prefix_is_not_a_parent)
{
	assert_string_equal(path_below("/a/b/c", "/a"), "b/c");
	assert_string_equal(path_below("/a", "/"), "a");
	assert_string_equal(path_below("/", "/"), "");
	assert_null(path_below("/ab", "/a"));
	assert_owned_string(path_abbreviate("/home/u", "/home/u"), "~");
	assert_owned_string(path_abbreviate("/home/u2/x", "/home/u"), "/home/u2/x");
}

TEST(durations_need_a_unit)
{
	struct error err = { 0 };
	uint64_t milliseconds = 0;

	assert_int_equal(duration_parse("1.5m", &milliseconds, &err), 0);
	assert_int_equal(milliseconds, 90000);
	assert_int_equal(duration_parse("15", &milliseconds, &err), -EINVAL);
	assert_int_equal(duration_parse("-1s", &milliseconds, &err), -EINVAL);
	assert_int_equal(duration_parse("5ms", &milliseconds, &err), -EINVAL);
}

TEST(a_flood_of_errors_says_that_it_was_cut)
{
	struct error err = { 0 };

	for (int line = 0; line < 5000; line++)
		error_add(&err, 0, "line %d", line);
	assert_true(text_starts_with(err.text, "line 0\nline 1\n"));
	assert_true(text_ends_with(err.text, "fix these first)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terminal_text_holds_no_controls),
		cmocka_unit_test(words_are_quoted_only_when_needed),
		cmocka_unit_test(any_bytes_survive_json),
		cmocka_unit_test(a_prefix_is_not_a_parent),
		cmocka_unit_test(durations_need_a_unit),
		cmocka_unit_test(a_flood_of_errors_says_that_it_was_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
