#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/parse.h"
#include "tests/unit/unit.h"

static const struct reader file = {
	.name = "config",
	.home = "/home/u",
	.base = "/home/u/p",
	.origin = ORIGIN_FILE,
	.strength = STRENGTH_EXPLICIT,
};

/* Each statement as "name operand;", or else the errors. */
static char *summary(int result, const struct statements *list, const struct error *err)
{
	char *text = xstrdup(result < 0 ? err->text : "");

	for (size_t i = 0; result == 0 && i < list->count; i++) {
		AUTO_FREE char *start = text;

		text = xasprintf("%s%s %s;", start, directives[list->items[i].id].name,
				 list->items[i].operand);
	}
	return text;
}

static char *read_policy(const char *text)
{
	AUTO(statements_clear) struct statements list = { 0 };
	struct error err = { 0 };

	return summary(parse_policy(&file, text, &list, &err), &list, &err);
}

static char *read_rules(const char *text, size_t expected_warnings)
{
	AUTO(statements_clear) struct statements list = { 0 };
	AUTO(strings_clear) struct strings warnings = { 0 };
	struct error err = { 0 };
	int r = parse_sandbox_exec(&file, text, &list, &warnings, &err);

	assert_int_equal(warnings.count, expected_warnings);
	return summary(r, &list, &err);
}

static char *read_variables(const char *text)
{
	AUTO(strings_clear) struct strings variables = { 0 };
	struct error err = { 0 };

	return parse_env_file("env", text, &variables, &err) < 0 ? xstrdup(err.text)
								 : text_shell_line(variables.items);
}

TEST(loose_typing_reads_as_the_clean_form)
{
	static const char *const forms[] = {
		"ro ~/my docs\ncwd read\n",
		"  RO\t~/my docs  \r\n\r\nCwd = READ\r\n",
		"ro=\"~/my docs/\" # notes\rcwd read",
		"ro ~/'my docs'\n# ro /\ncwd 'read'\t#x",
		"ro ~//./my\\ docs\ncwd=read",
	};

	ARRAY_EACH(form, forms)
		assert_owned_string(read_policy(*form), "ro /home/u/my docs;cwd read;");
}

TEST(quotes_decide_what_expands)
{
	setenv("DIR", "/d", 1);
	assert_owned_string(read_policy("ro $DIR/a\nro \"${DIR}x\\t\\x41\"\nro '$DIR'\nro '~'"),
			    "ro /d/a;ro /dx\tA;ro /home/u/p/$DIR;ro /home/u/p/~;");
	assert_owned_string(read_policy("ro Bob's a#b $(id)"), "ro /home/u/p/Bob's a#b $(id);");
	assert_owned_string(read_policy("env A = \"b c\"\ncommand a 'b c' $DIR # d"),
			    "env A=b c;command a 'b c' /d;");
}

TEST(any_name_survives_being_written_as_an_operand)
{
	for (int byte = 1; byte < 256; byte++) {
		AUTO_FREE char *name = xasprintf("/x%c $HOME #'\"\\", byte == '/' ? '~' : byte);
		AUTO_FREE char *word = text_policy_word(name);
		AUTO_FREE char *line = xasprintf("ro %s", word);
		AUTO_FREE char *expected = xasprintf("ro %s;", name);

		assert_owned_string(read_policy(line), expected);
	}
}

TEST(every_bad_line_is_reported_with_its_fix)
{
	setenv("EMPTY", "", 1);
	assert_owned_string(
		read_policy("ro /usr\nhdie .env\nrw\nro $EMPTY/x\nro \"a\npersist /etc\npublish 0"),
		"config:2: unknown directive 'hdie'; did you mean 'hide'?\n"
		"config:3: 'rw' needs a value: rw PATH\n"
		"config:4: $EMPTY is unset or empty; set it, or use single quotes to keep the '$'\n"
		"config:5: the closing \" is missing\n"
		"config:6: persist takes a folder inside the home, such as '.pi'\n"
		"config:7: '0' is not a port; write a number from 1 to 65535");
}

TEST(bad_operands_are_refused)
{
	static const char *const lines[] = {
		"agent ../x",	"agent .runs",	    "persist ../x", "persist .",   "env A B",
		"env-drop A=b", "clock 2023-02-30", "clock soon",   "seed -1",	   "timeout 0s",
		"timeout 5",	"ro \"\\0\"",	    "command ''",   "net a b.com", "ro ${",
	};

	ARRAY_EACH(line, lines) {
		AUTO_FREE char *message = read_policy(*line);

		assert_true(text_starts_with(message, "config:1: "));
	}
}

TEST(times_follow_rfc_3339)
{
	AUTO(statements_clear) struct statements list = { 0 };
	struct error err = { 0 };

	assert_int_equal(parse_policy(&file,
				      "clock 2001-09-09\nclock 2001-09-09T03:46:40.5+02:00 tick",
				      &list, &err),
			 0);
	assert_int_equal(list.items[0].value, 999993600);
	assert_int_equal(list.items[0].words.count, 0);
	assert_int_equal(list.items[1].value, 1000000000);
	assert_int_equal(list.items[1].words.count, 1);
}

TEST(every_shipped_module_parses)
{
	AUTO(strings_clear) struct strings names = { 0 };
	struct reader reader = file;

	reader.origin = ORIGIN_SHIPPED_MODULE;
	shipped_names("modules", &names);
	assert_true(names.count >= 3);
	VEC_EACH(name, &names) {
		AUTO(statements_clear) struct statements list = { 0 };
		struct error err = { 0 };

		if (parse_policy(&reader, shipped_text("modules", *name), &list, &err) < 0)
			fail_msg("%s: %s", *name, err.text);
	}
}

TEST(sandbox_exec_skips_unknown_allows_and_refuses_unknown_denials)
{
	assert_owned_string(read_rules("(version 1) ; x\n(allow file-read* file-write*\n"
				       "(home-subpath \"/a b\"))(deny file-read* (literal \"/c\"))",
				       0),
			    "ro /home/u/a b;rw /home/u/a b;hide /c;");
	assert_owned_string(read_rules("(allow mach-lookup (global-name \"x\"))"
				       "(allow file-read* (regex #\"^/a\") (subpath \"/b\"))"
				       "(allow file-read*)",
				       3),
			    "ro /b;");

	static const char *const refused[] = {
		"(deny network*)",
		"(deny default)",
		"(deny file-read*)",
		"(deny file-read* (regex #\"x\"))",
		"(allow file-read* (subpath \"/a\")",
		"(allow file-read* (subpath \"a\"))",
		"(import \"x.sb\")",
		")",
	};

	ARRAY_EACH(text, refused) {
		AUTO_FREE char *message = read_rules(*text, 0);

		assert_true(text_starts_with(message, "config:1: "));
	}
}

TEST(env_files_read_as_dotenv_does)
{
	assert_owned_string(
		read_variables("# c\r\nexport A=1 # c\r\n B = 'x $y' \nC=\"a\\n\nb\"\nD=\nE=#"),
		"A=1 'B=x $y' $'C=a\\n\\nb' D= 'E=#'");
	assert_owned_string(read_variables("A=1\nsecret words\nB=\"open"),
			    "env:2: expected NAME=VALUE\nenv:3: the closing quote is missing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loose_typing_reads_as_the_clean_form),
		cmocka_unit_test(quotes_decide_what_expands),
		cmocka_unit_test(any_name_survives_being_written_as_an_operand),
		cmocka_unit_test(every_bad_line_is_reported_with_its_fix),
		cmocka_unit_test(bad_operands_are_refused),
		cmocka_unit_test(times_follow_rfc_3339),
		cmocka_unit_test(every_shipped_module_parses),
		cmocka_unit_test(sandbox_exec_skips_unknown_allows_and_refuses_unknown_denials),
		cmocka_unit_test(env_files_read_as_dotenv_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
