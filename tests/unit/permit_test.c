#include "policy/advice/permit.h"
#include "tests/unit/unit.h"

/* "home hidden" as a rule. It lasts until the next call. */
static const struct rule *rule_of(const char *text)
{
	static struct rule rule;
	AUTO_FREE char *name = xstrndup(text, strcspn(text, " "));

	rule = (struct rule){ directive_find(name), (char *)text + strlen(name) + 1,
			      .stated = true };
	return &rule;
}

#define REFUSAL(what, where, why, ...)                                                             \
	(&(struct refusal){ .home = "/home/u",                                                     \
			    .project = "/home/u/p",                                                \
			    .op = (what),                                                          \
			    .target = (where),                                                     \
			    .rule = rule_of(why),                                                  \
			    __VA_ARGS__ })

static void check(const struct refusal *refusal, const char *option, const char *line)
{
	assert_owned_string(permit_option(refusal), option);
	assert_owned_string(permit_line(refusal), line);
}

TEST(a_read_needs_only_the_file)
{
	check(REFUSAL(OP_READ, "/home/u/docs/a", "home hidden"), "--ro ~/docs/a", "ro ~/docs/a");
	check(REFUSAL(OP_READ, "/home/u/p/.env", "hide .env"), "--ro ~/p/.env", "ro .env");
	check(REFUSAL(OP_LIST, "/home/u", "home hidden"), "--home read", "home read");
}

TEST(making_or_removing_a_name_needs_its_folder)
{
	check(REFUSAL(OP_WRITE, "/opt/a/x", "host read"), "--rw /opt/a/x", "rw /opt/a/x");
	check(REFUSAL(OP_WRITE, "/opt/a/x", "host read", .missing = true), "--rw /opt/a",
	      "rw /opt/a");
	check(REFUSAL(OP_DELETE, "/opt/a/x", "host read"), "--rw /opt/a", "rw /opt/a");
}

TEST(the_whole_home_is_never_offered_for_writing)
{
	check(REFUSAL(OP_WRITE, "/home/u/.bashrc", "home hidden", .missing = true,
		      .diverted = true),
	      "--rw ~/.bashrc", "rw ~/.bashrc");
	assert_null(permit_option(REFUSAL(OP_DELETE, "/home/u/top", "home read")));
	check(REFUSAL(OP_DELETE, "/home/u/a/x", "home read"), "--rw ~/a", "rw ~/a");
}

TEST(diverted_state_is_kept_without_exposing_the_hosts)
{
	check(REFUSAL(OP_WRITE, "/home/u/.cache/tool/a/b", "home hidden", .diverted = true),
	      "--persist .cache/tool", "persist .cache/tool");
}

TEST(a_setting_is_answered_by_its_opposite)
{
	check(REFUSAL(OP_WRITE, "/home/u/p/a", "cwd read"), "--cwd write", "cwd write");
	check(REFUSAL(OP_WRITE, "/home/u/p/.git/config", "git-config read"), "--git-config write",
	      "git-config write");
}

TEST(each_kind_of_endpoint_has_its_directive)
{
	check(REFUSAL(OP_CONNECT, "a.test:22", "network filter"), "--net a.test:22",
	      "net a.test:22");
	check(REFUSAL(OP_RESOLVE, "a.test", "network off"), "--network filter --net a.test:'*'",
	      "network filter\nnet a.test:*");
	check(REFUSAL(OP_CONNECT, "127.0.0.1:5432", "network off"), "--host-port 5432",
	      "host-port 5432");
	check(REFUSAL(OP_CONNECT, "127.a.test:1", "network filter"), "--net 127.a.test:1",
	      "net 127.a.test:1");
	check(REFUSAL(OP_CONNECT, "/run/a.sock", "host read"), "--socket /run/a.sock",
	      "socket /run/a.sock");
	assert_null(permit_option(REFUSAL(OP_CONNECT, "a.test:443", "net-deny a.test")));
}

TEST(odd_names_stay_one_word)
{
	check(REFUSAL(OP_READ, "/home/u/a $HOME #b", "home hidden"), "--ro ~/'a $HOME #b'",
	      "ro \"~/a \\$HOME #b\"");
	check(REFUSAL(OP_READ, "/home/u/p/~\nrw x", "cwd none"), "--ro ~/$'p/~\\nrw x'",
	      "ro \"\\~\\nrw x\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_read_needs_only_the_file),
		cmocka_unit_test(making_or_removing_a_name_needs_its_folder),
		cmocka_unit_test(the_whole_home_is_never_offered_for_writing),
		cmocka_unit_test(diverted_state_is_kept_without_exposing_the_hosts),
		cmocka_unit_test(a_setting_is_answered_by_its_opposite),
		cmocka_unit_test(each_kind_of_endpoint_has_its_directive),
		cmocka_unit_test(odd_names_stay_one_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
