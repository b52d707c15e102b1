/* What the network code reads from others: DNS queries, proxy settings and proxy replies. */
#include "tests/unit/unit.h"

#include <resolv.h>
#include <string.h>

#include "policy/plan/plan.h"
#include "supervisor/net/dns_message.h"
#include "supervisor/net/inside.h"
#include "supervisor/net/names.h"
#include "supervisor/net/proxy.h"

static int make_query(const char *name, uint8_t packet[static NS_PACKETSZ])
{
	int size =
		res_mkquery(ns_o_query, name, ns_c_in, ns_t_a, NULL, 0, NULL, packet, NS_PACKETSZ);

	assert_true(size > 0);
	return size;
}

TEST(a_reply_repeats_the_question_and_holds_the_address)
{
	uint8_t query[NS_PACKETSZ], reply[NS_PACKETSZ];
	struct in6_addr address = net_address_from_ipv4(0xc6120002);
	struct dns_question question;
	ns_msg message;
	ns_rr record;

	assert_true(dns_parse(query, make_query("MiXed.example", query), &question));
	assert_int_equal(
		ns_initparse(reply, dns_reply(&question, ns_r_noerror, &address, reply), &message),
		0);
	assert_int_equal(ns_msg_id(message), ns_get16(query));
	assert_int_equal(ns_parserr(&message, ns_s_an, 0, &record), 0);
	assert_string_equal(record.name, "MiXed.example");
	assert_memory_equal(ns_rr_rdata(record), "\xc6\x12\x00\x02", 4);
}

TEST(a_dot_or_nul_within_a_label_cannot_pose_as_another_name)
{
	uint8_t query[NS_PACKETSZ];
	struct dns_question question;

	assert_true(dns_parse(query, make_query("a\\.b\\000.example", query), &question));
	assert_string_equal(question.name, "a\\.b\\000.example");
	assert_false(net_name_is_valid(question.name));
}

TEST(damaged_queries_are_refused_or_get_a_well_formed_reply)
{
	uint8_t query[NS_PACKETSZ], reply[NS_PACKETSZ];
	int size = make_query("some.name.example", query), accepted = 0;
	struct dns_question question;
	unsigned seed = 1;
	ns_msg message;

	for (int cut = 0; cut < size; cut++)
		assert_false(dns_parse(query, cut, &question));
	for (int round = 0; round < 20000; round++) {
		AUTO_FREE uint8_t *damaged = memcpy(xcalloc(size, 1), query, size);

		for (int i = 0; i < 2; i++)
			damaged[rand_r(&seed) % size] = rand_r(&seed);
		if (!dns_parse(damaged, size, &question))
			continue;
		accepted++;
		assert_int_equal(ns_initparse(reply,
					      dns_reply(&question, ns_r_nxdomain, NULL, reply),
					      &message),
				 0);
	}
	assert_in_range(accepted, 1, 19999);
}

TEST(names_keep_their_stand_ins_up_to_the_limit)
{
	struct event_base *base = event_base_new();
	struct in6_addr server;
	struct error err = { 0 };
	struct names *names;

	assert_int_equal(names_new(base, &names, &err), 0);
	for (int i = 0; i < NAME_LIMIT; i++) {
		AUTO_FREE char *text = xasprintf("n%d.example", i);
		struct name *name = names_get(names, text);

		assert_ptr_equal(names_behind(names, &name->stand_in), name);
		assert_int_equal(net_address_to_ipv4(&name->stand_in) & INSIDE_NETMASK,
				 INSIDE_IPV4 & INSIDE_NETMASK);
	}
	assert_null(names_get(names, "one-more.example"));
	assert_non_null(names_get(names, "n0.example"));
	assert_true(net_address_parse(INSIDE_NAMESERVER, &server));
	assert_true(inside_owns(&server));
	assert_null(names_behind(names, &server));
	names_free(names);
	event_base_free(base);
}

TEST(a_proxy_url_gives_the_request)
{
	struct error err = { 0 };
	struct proxy *proxy;

	assert_int_equal(proxy_parse("http://me:p%40ss@[2001:db8::1]:3128/", NULL, &proxy, &err),
			 0);
	assert_string_equal(proxy->host, "2001:db8::1");
	assert_int_equal(proxy->port, 3128);
	assert_owned_string(proxy_request(proxy, "a.com:22"),
			    "CONNECT a.com:22 HTTP/1.1\r\nHost: a.com:22\r\n"
			    "Proxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n");
	proxy_free(proxy);

	assert_int_equal(proxy_parse("proxy.corp:8080", NULL, &proxy, &err), 0);
	assert_string_equal(proxy->host, "proxy.corp");
	assert_string_equal(proxy->authorization, "");
	proxy_free(proxy);
}

TEST(a_bad_proxy_url_is_refused_without_showing_it)
{
	struct error err = { 0 };
	struct proxy *proxy;

	assert_int_equal(proxy_parse("socks5://me:MARKER@host:1", NULL, &proxy, &err), -EINVAL);
	assert_int_equal(proxy_parse("http://me:MARKER @host:x", NULL, &proxy, &err), -EINVAL);
	assert_non_null(strstr(err.text, "socks5://"));
	assert_null(strstr(err.text, "MARKER"));
}

TEST(no_proxy_covers_suffixes_ranges_and_ports)
{
	struct error err = { 0 };
	struct proxy *proxy;

	assert_int_equal(proxy_parse("p:1", "a.com, .b.com,*.c.com,<local>,10.0.0.0/8,d.com:22",
				     &proxy, &err),
			 0);
	assert_false(proxy_serves(proxy, "a.com", 443));
	assert_false(proxy_serves(proxy, "x.a.com", 443));
	assert_false(proxy_serves(proxy, "x.b.com", 443));
	assert_false(proxy_serves(proxy, "x.c.com", 443));
	assert_false(proxy_serves(proxy, "10.1.2.3", 443));
	assert_false(proxy_serves(proxy, "d.com", 22));
	assert_false(proxy_serves(proxy, "127.0.0.1", 443));
	assert_true(proxy_serves(proxy, "d.com", 443));
	assert_true(proxy_serves(proxy, "d.com", NET_PORT_ANY));
	assert_true(proxy_serves(proxy, "nota.com", 443));
	assert_true(proxy_serves(proxy, "11.1.2.3", 443));
	proxy_free(proxy);
}

TEST(a_proxy_reply_is_read_to_its_end_however_it_is_split)
{
	static const char stream[] = "HTTP/1.1 200 OK\r\nVia: x\r\n\r\nSSH-2.0";
	const ssize_t head = strlen(stream) - strlen("SSH-2.0");

	for (ssize_t split = 1; split < head; split++) {
		struct proxy_reply reply = { 0 };
		char rest[16] = "";
		int pair[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
		send(pair[1], stream, split, 0);
		assert_int_equal(proxy_read_reply(pair[0], &reply), -EAGAIN);
		send(pair[1], stream + split, strlen(stream) - split, 0);
		assert_int_equal(proxy_read_reply(pair[0], &reply), 200);
		recv(pair[0], rest, sizeof(rest) - 1, 0);
		assert_string_equal(rest, "SSH-2.0");
		close(pair[0]);
		close(pair[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reply_repeats_the_question_and_holds_the_address),
		cmocka_unit_test(a_dot_or_nul_within_a_label_cannot_pose_as_another_name),
		cmocka_unit_test(damaged_queries_are_refused_or_get_a_well_formed_reply),
		cmocka_unit_test(names_keep_their_stand_ins_up_to_the_limit),
		cmocka_unit_test(a_proxy_url_gives_the_request),
		cmocka_unit_test(a_bad_proxy_url_is_refused_without_showing_it),
		cmocka_unit_test(no_proxy_covers_suffixes_ranges_and_ports),
		cmocka_unit_test(a_proxy_reply_is_read_to_its_end_however_it_is_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
