#include "tests/unit/unit.h"

#include <string.h>

#include "policy/git/config.h"
#include "policy/git/pointer.h"
#include "policy/language/runner.h"

#define POINTER(text, kind) git_pointer_parse(text, sizeof(text) - 1, kind, path)

TEST(pointers_read_as_git_writes_them)
{
	char path[PATH_MAX];

	assert_true(POINTER("gitdir: ../a b/.git\r\n", GIT_POINTER_CHECKOUT));
	assert_string_equal(path, "../a b/.git");
	assert_true(POINTER("../..\n", GIT_POINTER_PLAIN));
	assert_string_equal(path, "../..");
	assert_false(POINTER("", GIT_POINTER_PLAIN));
	assert_false(POINTER("gitdir: \n", GIT_POINTER_CHECKOUT));
	assert_false(POINTER("git", GIT_POINTER_CHECKOUT));
	assert_false(POINTER("/somewhere/else", GIT_POINTER_CHECKOUT));
	assert_false(POINTER("gitdir: /a\0/b", GIT_POINTER_CHECKOUT));
}

TEST(the_longest_pointer_fits_and_the_next_does_not)
{
	char bytes[PATH_MAX], path[PATH_MAX];

	memset(bytes, 'a', sizeof(bytes));
	assert_true(git_pointer_parse(bytes, PATH_MAX - 1, GIT_POINTER_PLAIN, path));
	assert_false(git_pointer_parse(bytes, PATH_MAX, GIT_POINTER_PLAIN, path));
}

TEST(config_reads_as_git_does)
{
	AUTO(git_config_clear) struct git_config config = { 0 };

	assert_true(git_config_parse("\xef\xbb\xbf; note\r\n[User] Name = Ada  L # note\r\n"
				     "[remote \"A\\\"b\"]\n\turl = \" x;\"y\\\r\nz\\t\n"
				     "[Old.Style]\nbare\n",
				     &config));
	assert_string_equal(git_config_get(&config, "user.name"), "Ada  L");
	assert_string_equal(git_config_get(&config, "remote.A\"b.url"), " x;yz\t");
	assert_string_equal(git_config_get(&config, "old.style.bare"), "true");
	assert_int_equal(config.count, 3);
}

TEST(a_mistake_hides_no_later_setting)
{
	AUTO(git_config_clear) struct git_config config = { 0 };

	assert_false(git_config_parse("[a \"b\n?\n[core]\nx = \"\\q\nPager = less\\", &config));
	assert_string_equal(git_config_get(&config, "core.pager"), "less");
}

TEST(keys_are_told_apart)
{
	assert_true(git_key_runs_program("filter.a.b.clean"));
	assert_false(git_key_runs_program("remote.origin.url"));
}

TEST(whatever_parses_is_printed_to_read_back_the_same)
{
	static const char *const pieces[] = { "[a]", "[a \"", "\"]", "\n", "\nk=", "\"", "\\",
					      "\\n", " ",     "#",   "B",  "\r",   "." };
	unsigned seed = 1, compared = 0;

	for (int round = 0; round < 20000; round++) {
		AUTO(git_config_clear) struct git_config first = { 0 }, second = { 0 };
		AUTO_FREE char *printed = NULL;
		char text[128] = "[s]", *end = text + strlen(text);
		size_t size;
		FILE *out = open_memstream(&printed, &size);

		for (int i = rand_r(&seed) % 12; i > 0; i--)
			end = stpcpy(end, pieces[(size_t)rand_r(&seed) % ARRAY_SIZE(pieces)]);
		git_config_parse(text, &first);
		VEC_EACH(setting, &first)
			git_setting_print(setting, out);
		fclose(out);
		assert_true(git_config_parse(printed, &second));
		assert_int_equal(first.count, second.count);
		for (size_t i = 0; i < first.count; i++, compared++) {
			assert_string_equal(first.items[i].key, second.items[i].key);
			assert_string_equal(first.items[i].value, second.items[i].value);
		}
	}
	assert_true(compared > 1000);
}

#define SUBJECT(...) runner_subject((char *const *)(const char *[]){ __VA_ARGS__, NULL })

TEST(runners_are_seen_through)
{
	assert_owned_string(SUBJECT("/usr/bin/codex", "exec"), "codex");
	assert_owned_string(SUBJECT("/usr/bin/npx", "-y", "@openai/codex@1.2"), "@openai/codex");
	assert_owned_string(SUBJECT("npx", "-p", "x", "--", "pi"), "pi");
	assert_owned_string(SUBJECT("bunx", "--bun", "opencode-ai"), "opencode-ai");
	assert_owned_string(SUBJECT("uv", "tool", "run", "--python", "3.12", "aider-chat[x]"),
			    "aider-chat");
	assert_owned_string(SUBJECT("pipx", "run", "aider-chat==1"), "aider-chat");
	assert_owned_string(SUBJECT("pipx", "install", "aider-chat"), "pipx");
	assert_owned_string(SUBJECT("npx", "claude@npm:other"), "npx");
	assert_owned_string(SUBJECT("npx", "-p"), "npx");
	assert_owned_string(SUBJECT("npx", ""), "npx");
	assert_owned_string(SUBJECT("uv"), "uv");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pointers_read_as_git_writes_them),
		cmocka_unit_test(the_longest_pointer_fits_and_the_next_does_not),
		cmocka_unit_test(config_reads_as_git_does),
		cmocka_unit_test(a_mistake_hides_no_later_setting),
		cmocka_unit_test(keys_are_told_apart),
		cmocka_unit_test(whatever_parses_is_printed_to_read_back_the_same),
		cmocka_unit_test(runners_are_seen_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
