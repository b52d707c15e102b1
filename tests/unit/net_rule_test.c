#include "tests/unit/unit.h"

#include <string.h>

#include "policy/judge/network.h"

enum {
	MODE_RULE = 99
};

static void policy_clear(struct net_policy *policy)
{
	free(policy->rules.items);
	free(policy->host_ports.items);
}

#define FILTER(name, ...)                                                                          \
	AUTO(policy_clear) struct net_policy name = filter((const char *[]){ __VA_ARGS__, NULL })

/* A leading - marks a denial and ~ a routine host. Each rule's number is its position. */
static struct net_policy filter(const char *const *rules)
{
	struct net_policy policy = { .mode = NETWORK_FILTER, .mode_rule = MODE_RULE };

	for (unsigned i = 0; rules[i]; i++) {
		struct net_rule rule = { .rule = i };
		struct error err = { 0 };

		if (rules[i][0] == '-')
			rule.action = NET_DENY;
		if (rules[i][0] == '~')
			rule.action = NET_ROUTINE;
		assert_int_equal(net_pattern_parse(rules[i] + (rule.action != NET_ALLOW),
						   &rule.pattern, &err),
				 0);
		VEC_PUSH(&policy.rules, rule);
	}
	return policy;
}

static struct in6_addr address(const char *text)
{
	struct in6_addr parsed;

	assert_true(net_address_parse(text, &parsed));
	return parsed;
}

static struct judgement resolved(const struct net_policy *policy, const char *name, const char *to)
{
	struct in6_addr parsed = address(to);

	return net_judge_resolved(policy, name, &parsed, 443);
}

#define assert_judged(call, expected_verdict, expected_rule)                                       \
	do {                                                                                       \
		struct judgement got = (call);                                                     \
		assert_int_equal(got.verdict, expected_verdict);                                   \
		assert_int_equal(got.rule, expected_rule);                                         \
	} while (0)
#define assert_allowed(call, rule) assert_judged(call, VERDICT_ALLOWED, rule)
#define assert_denied(call, rule) assert_judged(call, VERDICT_DENIED, rule)

TEST(patterns_read_as_people_write_them)
{
	static const struct {
		const char *text, *host;
		int kind, prefix, port;
	} cases[] = {
		{ "API.Example.com.", "api.example.com", NET_NAME, 0, NET_PORT_UNSTATED },
		{ "github.com:22", "github.com", NET_NAME, 0, 22 },
		{ "3m_x.com:*", "3m_x.com", NET_NAME, 0, NET_PORT_ANY },
		{ "*.npmjs.org", "npmjs.org", NET_SUBDOMAINS, 0, NET_PORT_UNSTATED },
		{ "*:*", "", NET_ANY, 0, NET_PORT_ANY },
		{ "192.0.2.1:65535", "192.0.2.1", NET_RANGE, 128, 65535 },
		{ "10.0.0.0/8:5432", "10.0.0.0", NET_RANGE, 104, 5432 },
		{ "2001:db8::22", "2001:db8::22", NET_RANGE, 128, NET_PORT_UNSTATED },
		{ "[2001:db8::1]:22", "2001:db8::1", NET_RANGE, 128, 22 },
		{ "2001:db8::/32", "2001:db8::", NET_RANGE, 32, NET_PORT_UNSTATED },
		{ "2001:db8::/32:22", "2001:db8::", NET_RANGE, 32, 22 },
		{ "[2001:db8::]/32:*", "2001:db8::", NET_RANGE, 32, NET_PORT_ANY },
	};

	ARRAY_EACH(test, cases) {
		struct net_pattern pattern;
		struct error err = { 0 };

		assert_int_equal(net_pattern_parse(test->text, &pattern, &err), 0);
		if (pattern.kind == NET_RANGE)
			net_address_format(&pattern.address, pattern.name);
		assert_string_equal(pattern.name, test->host);
		assert_int_equal(pattern.kind, test->kind);
		assert_int_equal(pattern.prefix, test->prefix);
		assert_int_equal(pattern.port, test->port);
	}
}

TEST(bad_patterns_name_the_fix)
{
	static const char *const cases[][2] = {
		{ "https://example.com/a", "as in 'example.com'" },
		{ "example.com/a", "as in 'example.com'" },
		{ ".example.com", "write '*.example.com'" },
		{ "api.*.com", "a * stands alone or comes first" },
		{ "*example.com", "a * stands alone or comes first" },
		{ "a.com,b.com", "more than one host" },
		{ "git@github.com", "names a user" },
		{ "b\xc3\xbc"
		  "cher.de",
		  "xn--" },
		{ "a.com:0", "from 1 to 65535" },
		{ "a.com:65536", "from 1 to 65535" },
		{ "a.com:80,443", "one number" },
		{ "a.com:", "from 1 to 65535" },
		{ "10.0.0.0/33", "from 0 to 32" },
		{ "::/129", "from 0 to 128" },
		{ "127.1", "is not a host" },
		{ "0x7f000001", "is not a host" },
		{ "256.0.0.1", "is not a host" },
		{ "a..com", "is not a host" },
		{ "", "is not a host" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct net_pattern pattern;
		struct error err = { 0 };

		assert_int_equal(net_pattern_parse(cases[i][0], &pattern, &err), -EINVAL);
		if (!strstr(err.text, cases[i][1]))
			fail_msg("'%s' gave: %s\n", cases[i][0], err.text);
	}
}

TEST(names_match_whole_labels_and_web_ports)
{
	FILTER(policy, "a.com", "*.b.com", "a.com:22", "x.b.com");

	assert_allowed(net_judge_host(&policy, "A.com.", 443), 0);
	assert_allowed(net_judge_host(&policy, "a.com", 80), 0);
	assert_allowed(net_judge_host(&policy, "a.com", 22), 2);
	assert_allowed(net_judge_host(&policy, "deep.y.b.com", 443), 1);
	assert_allowed(net_judge_host(&policy, "x.b.com", 443), 3);
	assert_denied(net_judge_host(&policy, "a.com", 8080), MODE_RULE);
	assert_denied(net_judge_host(&policy, "a.com", 0), MODE_RULE);
	assert_denied(net_judge_host(&policy, "x.a.com", 443), MODE_RULE);
	assert_denied(net_judge_host(&policy, "b.com", 443), MODE_RULE);
	assert_denied(net_judge_host(&policy, "notb.com", 443), MODE_RULE);
}

TEST(denials_always_win)
{
	FILTER(policy, "-*.a.com", "x.a.com:*", "b.com:*", "-b.com:25", "-203.0.113.0/24");

	assert_denied(net_judge_host(&policy, "x.a.com", 8080), 0);
	assert_denied(net_judge_lookup(&policy, "x.a.com"), 0);
	assert_denied(net_judge_host(&policy, "b.com", 25), 3);
	assert_allowed(net_judge_host(&policy, "b.com", 26), 2);
	assert_allowed(net_judge_lookup(&policy, "b.com"), 2);
	assert_denied(resolved(&policy, "b.com", "203.0.113.9"), 4);
	assert_denied(resolved(&policy, "b.com", "64:ff9b::203.0.113.9"), 4);
	assert_allowed(resolved(&policy, "b.com", "203.0.112.9"), 2);
}

TEST(ranges_keep_to_their_family)
{
	FILTER(policy, "10.0.0.0/9", "::/0");

	assert_allowed(net_judge_host(&policy, "10.127.255.255", 80), 0);
	assert_allowed(net_judge_host(&policy, "::ffff:10.0.0.1", 80), 0);
	assert_allowed(net_judge_host(&policy, "[2001:db8::1]", 80), 1);
	assert_denied(net_judge_host(&policy, "10.128.0.0", 80), MODE_RULE);
	assert_denied(net_judge_host(&policy, "::1", 80), MODE_RULE);
	assert_denied(net_judge_lookup(&policy, "a.com"), MODE_RULE);
}

TEST(wildcards_reach_only_public_addresses)
{
	char inner[] = "127.0.0.1 127.255.0.1 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 "
		       "192.168.1.1 169.254.169.254 100.64.0.1 100.127.0.1 168.63.129.16 192.0.0.1 "
		       "224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 "
		       "::ffff:127.0.0.1 ::ffff:169.254.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 "
		       "64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:a9fe:1::1 2001::1";
	char outer[] = "203.0.113.1 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 "
		       "2001:db8::1 ::ffff:203.0.113.1 64:ff9b::203.0.113.1 2002:cb00:7101::1";
	FILTER(policy, "*", "*.a.com", "exact.a.com");

	for (const char *text = strtok(inner, " "); text; text = strtok(NULL, " ")) {
		assert_denied(resolved(&policy, "b.com", text), MODE_RULE);
		assert_denied(resolved(&policy, "x.a.com", text), MODE_RULE);
		assert_denied(net_judge_host(&policy, text, 443), MODE_RULE);
		assert_allowed(resolved(&policy, "exact.a.com", text), 2);
	}
	for (const char *text = strtok(outer, " "); text; text = strtok(NULL, " ")) {
		assert_allowed(resolved(&policy, "b.com", text), 0);
		assert_allowed(resolved(&policy, "x.a.com", text), 1);
		assert_allowed(net_judge_host(&policy, text, 443), 0);
	}
}

TEST(a_range_opens_private_addresses_to_wildcards_but_never_loopback)
{
	FILTER(policy, "*.corp", "0.0.0.0/0");

	assert_allowed(resolved(&policy, "git.corp", "10.0.0.1"), 1);
	assert_denied(resolved(&policy, "git.corp", "127.0.0.1"), MODE_RULE);
	assert_denied(resolved(&policy, "other.com", "10.0.0.1"), MODE_RULE);
}

TEST(what_a_resolver_would_read_as_an_address_is_no_name)
{
	FILTER(policy, "*");

	assert_allowed(net_judge_lookup(&policy, "1.example"), 0);
	assert_denied(net_judge_lookup(&policy, "127.1"), MODE_RULE);
	assert_denied(net_judge_lookup(&policy, "2130706433"), MODE_RULE);
	assert_denied(net_judge_lookup(&policy, "a\\000b.com"), MODE_RULE);
}

TEST(off_keeps_only_host_ports_and_on_allows_all)
{
	FILTER(policy, "a.com", "~telemetry.com");

	VEC_PUSH(&policy.host_ports, (struct net_port){ 11434, 7 });
	policy.mode = NETWORK_OFF;
	assert_denied(net_judge_host(&policy, "a.com", 443), MODE_RULE);
	assert_allowed(net_judge_host(&policy, "localhost", 11434), 7);
	assert_allowed(net_judge_host(&policy, "::1", 11434), 7);
	assert_denied(net_judge_host(&policy, "127.0.0.1", 11435), MODE_RULE);
	assert_denied(net_judge_host(&policy, "10.0.0.1", 11434), MODE_RULE);
	assert_denied(net_judge_lookup(&policy, "telemetry.com"), MODE_RULE);
	assert_int_equal(net_judge_lookup(&policy, "telemetry.com").level, LEVEL_ROUTINE);
	assert_int_equal(net_judge_lookup(&policy, "a.com").level, LEVEL_NOTICE);
	policy.mode = NETWORK_ON;
	assert_allowed(net_judge_host(&policy, "10.0.0.1", 1), MODE_RULE);
}

TEST(udp_is_denied_and_quic_is_routine)
{
	FILTER(policy, "a.com:*");

	assert_denied(net_judge_datagram(&policy, "a.com", 443), MODE_RULE);
	assert_int_equal(net_judge_datagram(&policy, "a.com", 443).level, LEVEL_ROUTINE);
	assert_int_equal(net_judge_datagram(&policy, "a.com", 53).level, LEVEL_NOTICE);
	assert_int_equal(net_judge_datagram(&policy, "b.com", 443).level, LEVEL_NOTICE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_read_as_people_write_them),
		cmocka_unit_test(bad_patterns_name_the_fix),
		cmocka_unit_test(names_match_whole_labels_and_web_ports),
		cmocka_unit_test(denials_always_win),
		cmocka_unit_test(ranges_keep_to_their_family),
		cmocka_unit_test(wildcards_reach_only_public_addresses),
		cmocka_unit_test(a_range_opens_private_addresses_to_wildcards_but_never_loopback),
		cmocka_unit_test(what_a_resolver_would_read_as_an_address_is_no_name),
		cmocka_unit_test(off_keeps_only_host_ports_and_on_allows_all),
		cmocka_unit_test(udp_is_denied_and_quic_is_routine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
