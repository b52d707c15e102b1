#include <string.h>

#include "policy/compile/credentials.h"
#include "policy/compile/settings_filter.h"
#include "tests/unit/unit.h"

static char *keep_unless_secret(void *context, const char *key, const char *value)
{
	fprintf(context, "%s ", key);
	return credential_is_named(key) || credential_is_assigned(value) ? NULL : xstrdup(value);
}

static bool knows(void *context, const char *key)
{
	return context && strcmp(key, "ignore-scripts") == 0;
}

TEST(each_format_loses_comments_and_refused_entries)
{
	static const struct {
		const char *format, *text, *keys, *copy;
		unsigned odd_line;
	} cases[] = {
		{ "lines",
		  "\xef\xbb\xbf a = http://h/#x ; S\r\n;S\r\n//h/:_auth=S\rS\n  b=\"c ;d\"",
		  "a //h/:_auth b ", "a = http://h/#x\nb=\"c ;d\"\n", 4 },
		{ "lines", "ignore-scripts\n ignore-scripts ; a=S\nS\n",
		  "ignore-scripts ignore-scripts ", "ignore-scripts\nignore-scripts\n", 3 },
		{ "toml",
		  "a = 'publish --token S'\nb = ['publish', '--token',\n'S']\nc = 'test --pass-x "
		  "y'\n",
		  "a b c ", "c = 'test --pass-x y'\n", 0 },
		{ "lines", "a.pass=S\na.pwd=S\na.login=S\npath=b\nbypass=c\n",
		  "a.pass a.pwd a.login path bypass ", "path=b\nbypass=c\n", 0 },
		{ "lines", "a=\"b\\\ntoken=\"S\"\n", "a token ", "a=\"b\\\n", 0 },
		{ "words", "\"@a:b\" \"c d\" # S\ntoken S\n", "@a:b token ", "\"@a:b\" \"c d\"\n",
		  0 },
		{ "sections", "[a]\ntoken = S\n  b = S\n[c]\nd:\n  e\n# S\n\n  f\ng=h\n",
		  "token d g ", "[c]\nd:\n  e\n  f\ng=h\n", 0 },
		{ "toml",
		  "token = \"\"\"\na = S\n\"\"\"\n[[ b.\"c\" ]] # S\nd = [ # S\n'#',\n]\n"
		  "e = { password = 'S' }\n[f]\ntoken = 'S'\n",
		  "token b.c.d b.c.e f.token ", "[[ b.\"c\" ]]\nd = [ \n'#',\n]\n", 0 },
		{ "toml", "a = 1\nb = [\nc = 'S'\n", "a ", "a = 1\n", 2 },
		{ "yaml",
		  "---\na:\n- b # S\n- c\nd:\n  \"//e\":\n    token: |\n      f: S\n  g: h:1\n"
		  "i:\n  - url: j\n    token: S\nK://L/: m\n",
		  "a d.//e.token d.g i K://L/ ", "a:\n- b \n- c\nd:\n  g: h:1\nK://L/: m\n", 0 },
		{ "xml",
		  "<?xml?><s x='S'><!-- <a>S</a> --><b><password>S</password></b>"
		  "<c><d> e<!-- S --> </d><f/><g></g><h><![CDATA[<]]></h></c></s>",
		  "b.password c.d c.h ", "<s>\n<c>\n<d>e</d>\n<h><![CDATA[<]]></h>\n</c>\n</s>\n",
		  0 },
		{ "xml", "<s><a>b</a>\n<c>S", "a ", "<s>\n<a>b</a>\n</s>\n", 2 },
	};

	ARRAY_EACH(one, cases) {
		AUTO_FREE char *keys = NULL;
		size_t size;
		unsigned odd_line;
		FILE *out = open_memstream(&keys, &size);
		AUTO_FREE char *copy = settings_filter(
			one->format, one->text,
			(struct settings_judge){ keep_unless_secret, out, knows }, &odd_line);

		fclose(out);
		assert_string_equal(copy, one->copy);
		assert_string_equal(keys, one->keys);
		assert_int_equal(odd_line, one->odd_line);
	}
}

TEST(addresses_lose_credentials_and_nothing_else)
{
	static const char *const cases[][2] = {
		{ "https://u:S@h:1/p", "https://h:1/p" },
		{ "https://S@h", "https://h" },
		{ "https://u@mail.test:S@h/@scope", "https://h/@scope" },
		{ "https://u:S/S#,S@h/p", "https://h/p" },
		{ "https://a/p,https://u:S@b|https://u:S@c,direct",
		  "https://a/p,https://b|https://c,direct" },
		{ "['http://h/p?k=S', \"http://u:S@h\"]", "['http://h/p', \"http://h\"]" },
		{ "https://h/t/S-S/main", "https://h/main" },
		{ "https://h/aB3dE6gH9jK2mN5p/simple", "https://h/withheld/simple" },
		{ "'u:S@proxy:3128'", "'proxy:3128'" },
		{ "u:/S@proxy:3128", "proxy:3128" },
		{ "'https://u:S'S@h/p'", "'https://h/p'" },
		{ "http://u:S<S\"S@h", "http://h" },
		{ "https://h/F/a/auth/0a1b2c3d-1111-2222-3333-444455556666/npm",
		  "https://h/F/a/auth/withheld/npm" },
		{ "https://npm-proxy.fury.io/S-SSSSSSSS_sssssssss/a",
		  "https://npm-proxy.fury.io/withheld/a" },
		{ "https://dl.cloudsmith.io/SSSSssssSSSSssss/a",
		  "https://dl.cloudsmith.io/withheld/a" },
		{ "https://npm.fury.io/a-long-name-of-a-company/" },
		{ "https://h/0a1b2c3d-1111-2222-3333-444455556666/_packaging" },
		{ "['http://h:80','a@b']" },
		{ "/a:/opt/openssl@3/lib/pkgconfig" },
		{ ":/opt/qt@5:/b" },
		{ "src:/jobs/a@2" },
		{ "https://h:8080/@scope/repo@v1" },
		{ "ssh://git@h/repo" },
		{ "http://[::1]:80/a@b" },
		{ "file:///srv/wheels/" },
		{ "sparse+https://h/api/v4/projects/12345/packages/" },
	};

	ARRAY_EACH(one, cases) {
		AUTO_FREE char *clean = credentials_strip_urls((*one)[0]);

		assert_string_equal(clean, (*one)[1] ?: (*one)[0]);
	}
}

TEST(options_lose_those_that_assign_a_credential)
{
	static const char *const cases[][2] = {
		{ "-Xmx2g -Da.proxyPassword='S S' -Daws.secretKey=S -Dtokenizer=plain",
		  "-Xmx2g -Dtokenizer=plain" },
		{ "-B -Ddb.pwd=S -Da.repoPass=S -Dsonar.login=S -Dpass=S GITHUB_PAT=S", "-B" },
		{ "-B -Dx=ghp_SSSSSSSSSSSSSSSSSSSS -Dtoken=1S --password S -q", "-B -q" },
		{ "-B -Pgpr.key=SSSSSSSS -Da.license_key=SSSSSSSS '-DsigningKey=SSSS SSSS'", "-B" },
		{ "-B -Dotel.exporter.otlp.headers=a=SSSSSSSS -DWIFI_PSK=SSSSSSSS", "-B" },
		{ "-Dsort.key=name -Dtls.key=/etc/a/b.pem -Dmonkey=capuchin --key=modified" },
		{ "di=1;34:*passwd=0;38;5;139:*.pat=32:*.key=01;38;5;1" },
		{ "-O2 -DHAVE_TOKEN=1 -DUSE_AUTH=1 -Duse.password=false" },
		{ "PATH=/a -Dpassthrough=a -Dcompat=a -Rpass=inline --no-token -q" },
	};

	ARRAY_EACH(one, cases) {
		AUTO_FREE char *clean = credentials_strip_options((*one)[0]);

		assert_string_equal(clean, (*one)[1] ?: (*one)[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_format_loses_comments_and_refused_entries),
		cmocka_unit_test(addresses_lose_credentials_and_nothing_else),
		cmocka_unit_test(options_lose_those_that_assign_a_credential),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
