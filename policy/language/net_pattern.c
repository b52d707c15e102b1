/* Reads HOST[:PORT]. */
#include <ctype.h>
#include <string.h>

#include "common/base/text.h"
#include "policy/language/net_pattern.h"

enum {
	LONGEST_LABEL = 63
};

static const char digits[] = "0123456789";
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789-_";

/* A decimal number up to limit, or -1. */
static int parse_number(const char *text, int limit)
{
	size_t length = strlen(text);

	if (length == 0 || length > 5 || strspn(text, digits) != length)
		return -1;

	long number = strtol(text, NULL, 10);

	return number <= limit ? (int)number : -1;
}

/* Cuts the port off text and returns it; NULL if there is none. */
static char *split_port(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || strpbrk(colon, "]/"))
		return NULL;
	/* In a bare IPv6 address, every colon belongs to the address. */
	if (colon != strchr(text, ':') && !strpbrk(text, "]/"))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

bool net_name_is_valid(const char *name)
{
	if (strlen(name) >= NET_NAME_SIZE)
		return false;
	for (const char *label = name;; label++) {
		size_t length = strspn(label, name_characters);

		if (length == 0 || length > LONGEST_LABEL)
			return false;
		/* Resolvers read "127.1" and "0x7f000001" as addresses. */
		if (label[length] == '\0')
			return strspn(label, digits) < length && !text_starts_with(label, "0x");
		label += length;
		if (*label != '.')
			return false;
	}
}

char *net_name_fold(const char *name)
{
	char *folded = xstrdup(name);
	size_t length = strlen(folded);

	text_lower(folded, length);
	if (length > 1 && folded[length - 1] == '.')
		folded[length - 1] = '\0';
	return folded;
}

static int explain_bad_name(const char *text, const char *name, struct error *err)
{
	for (const char *letter = name; *letter; letter++)
		if (!isascii(*letter))
			return fail(err, EINVAL, "'%s' is not ASCII; write the name's xn-- form",
				    text);
	if (strpbrk(name, ", \t"))
		return fail(err, EINVAL, "'%s' is more than one host; give each its own rule",
			    text);
	if (strchr(name, '*'))
		return fail(err, EINVAL,
			    "'%s': a * stands alone or comes first, as in '*.example.com'", text);
	if (name[0] == '.' && net_name_is_valid(name + 1))
		return fail(err, EINVAL, "'%s' starts with a dot; for subdomains write '*%s'", text,
			    text);
	if (strchr(name, '@'))
		return fail(err, EINVAL, "'%s' names a user; give only HOST or HOST:PORT", text);
	return fail(err, EINVAL,
		    "'%s' is not a host; write a name, '*.name', '*', an address or a range "
		    "such as 10.0.0.0/8",
		    text);
}

static int parse_range(const char *text, char *host, struct net_pattern *pattern, struct error *err)
{
	char *length = strchr(host, '/');
	int bits = strchr(host, ':') ? 128 : 32;

	*length++ = '\0';
	if (!net_address_parse(host, &pattern->address))
		return fail(err, EINVAL, "'%s' has a path; a rule covers a whole host, as in '%s'",
			    text, host);

	int prefix = parse_number(length, bits);

	if (prefix < 0)
		return fail(err, EINVAL, "'%s': the prefix length must be from 0 to %d", text,
			    bits);
	pattern->kind = NET_RANGE;
	pattern->prefix = 128 - bits + prefix;
	return 0;
}

static int parse_host(const char *text, char *host, struct net_pattern *pattern, struct error *err)
{
	if (strchr(host, '/'))
		return parse_range(text, host, pattern, err);
	if (net_address_parse(host, &pattern->address)) {
		pattern->kind = NET_RANGE;
		pattern->prefix = 128;
		return 0;
	}
	if (strcmp(host, "*") == 0) {
		pattern->kind = NET_ANY;
		return 0;
	}

	bool wild = text_starts_with(host, "*.");
	AUTO_FREE char *name = net_name_fold(wild ? host + 2 : host);

	if (!net_name_is_valid(name))
		return explain_bad_name(text, name, err);
	pattern->kind = wild ? NET_SUBDOMAINS : NET_NAME;
	snprintf(pattern->name, sizeof(pattern->name), "%s", name);
	return 0;
}

int net_pattern_parse(const char *text, struct net_pattern *ret, struct error *err)
{
	const char *scheme_end = strstr(text, "://");

	if (scheme_end)
		return fail(err, EINVAL, "'%s' is a URL; give only its host, as in '%.*s'", text,
			    (int)strcspn(scheme_end + 3, "/?#"), scheme_end + 3);

	struct net_pattern pattern = { .port = NET_PORT_UNSTATED };
	AUTO_FREE char *host = xstrdup(text);
	const char *port = split_port(host);
	int result = parse_host(text, host, &pattern, err);

	if (result < 0)
		return result;
	if (port && strcmp(port, "*") == 0) {
		pattern.port = NET_PORT_ANY;
	} else if (port) {
		pattern.port = parse_number(port, UINT16_MAX);
		if (pattern.port <= 0)
			return fail(err, EINVAL,
				    "'%s': the port must be one number from 1 to 65535, or *",
				    text);
	}
	*ret = pattern;
	return 0;
}

bool net_pattern_is_loopback(const struct net_pattern *pattern)
{
	if (pattern->kind != NET_RANGE)
		return pattern->kind == NET_NAME && strcmp(pattern->name, "localhost") == 0;
	/* 0.0.0.0/0 starts with such an address too. */
	return net_address_is_loopback(&pattern->address) && pattern->prefix >= NET_IPV4_PREFIX + 8;
}

bool net_name_is_below(const char *name, const char *domain)
{
	size_t length = strlen(name), tail = strlen(domain);

	return length > tail && name[length - tail - 1] == '.' && text_ends_with(name, domain);
}
