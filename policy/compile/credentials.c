#include "policy/compile/credentials.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"

#define UPPER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME UPPER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz_.-"
#define BLANKS " \t\r\n"
#define URL_ENDS BLANKS "\"'<"

enum {
	SHORTEST_KEY = 8,
	SHORTEST_TOKEN = 16,
	SHORTEST_PREFIXED = 20,
	SHORTEST_PLAIN_TOKEN = 32, /* in one case, as hex is */
};

static const char *const words[] = { "token",	   "password",	"passwd",     "passphrase",
				     "secret",	   "_auth",	"authident",  "auth_ident",
				     "apikey",	   "api_key",	"api-key",    "accesskey",
				     "access_key", "storepass", "credential", "authorization",
				     "pwd",	   "keypass" };

static bool ends_in(const char *name, size_t length, const char *word)
{
	return length >= strlen(word) &&
	       strncasecmp(name + length - strlen(word), word, strlen(word)) == 0;
}

static bool is_property(const char *name)
{
	return text_starts_with(name, "-D") || text_starts_with(name, "-P");
}

/* A short word counts only where it stands apart: in repoPass and -Dpass, but not in bypass. */
static bool ends_apart_in(const char *name, const char *word)
{
	name += is_property(name) ? strlen("-D") : 0;
	if (!ends_in(name, strlen(name), word))
		return false;

	const char *at = name + strlen(name) - strlen(word);

	return at == name || !isalpha((unsigned char)at[-1]) ||
	       (isupper((unsigned char)*at) && islower((unsigned char)at[-1]));
}

static bool ends_in_short_word(const char *name)
{
	return ends_apart_in(name, "pass") || ends_apart_in(name, "pat") ||
	       ends_apart_in(name, "login");
}

bool credential_is_named(const char *key)
{
	ARRAY_EACH(word, words)
		if (strcasestr(key, *word))
			return true;
	return ends_in_short_word(key);
}

bool credential_has_prefix(const char *word)
{
	static const char *const prefixes[] = { "sk-",	"sk_",	"rk_",	       "ghp_",	 "gho_",
						"ghs_", "ghu_", "github_pat_", "glpat-", "xox",
						"AKIA", "ASIA", "AIza",	       "eyJ",	 "npm_",
						"hf_",	"ya29." };

	ARRAY_EACH(prefix, prefixes)
		if (text_starts_with(word, *prefix))
			return strlen(word) >= SHORTEST_PREFIXED && strpbrk(word, UPPER_AND_DIGITS);
	return false;
}

static bool ends_in_word(const char *name)
{
	static const char *const tails[] = { "", "s", "key", "keys", "_key", "_keys" };
	size_t length = strlen(name);

	ARRAY_EACH(tail, tails)
		ARRAY_EACH(word, words)
			if (ends_in(name, length, *tail) &&
			    ends_in(name, length - strlen(*tail), *word))
				return true;
	return ends_in_short_word(name);
}

/* Whether the text after a name gives it a value that is more than on or off. */
static bool gives_value(const char *name, const char *rest)
{
	static const char *const switches[] = { "=0", "=1", "=true", "=false" };
	const char *sign = rest + strspn(rest, "\"' "), *next = rest + strspn(rest, "\"', \t\n");

	ARRAY_EACH(one, switches)
		if (text_starts_with(rest, *one) && strchr(" \t\n", rest[strlen(*one)]))
			return false;
	return *sign == '=' || *sign == ':' ||
	       (text_starts_with(name, "--") && next > rest && !strchr("-]", *next));
}

bool credential_is_assigned(const char *value)
{
	for (const char *start = value; *(value += strcspn(value, NAME));) {
		AUTO_FREE char *name = xstrndup(value, strspn(value, NAME));
		bool pattern = value > start && value[-1] == '*'; /* LS_COLORS has *passwd=1 */

		value += strlen(name);
		if (credential_has_prefix(name) ||
		    (!pattern && gives_value(name, value) && ends_in_word(name)))
			return true;
	}
	return false;
}

/* How much of an address, from after its scheme, is a login. Passwords hold any character, and the
 * @ of host/@scope or host:80/repo@v1 starts none. */
static size_t login_length(const char *address, size_t length)
{
	size_t host = strcspn(address, "/" URL_ENDS);
	const char *colon = memchr(address, ':', host);
	bool has_port = colon && colon + 1 + strspn(colon + 1, "0123456789") == address + host;
	bool plain = !colon || has_port || address[0] == '[' || memchr(address, '@', host);
	const char *at = memrchr(address, '@', plain && host < length ? host : length);

	return at && !text_starts_with(address, "git@") ? (size_t)(at + 1 - address) : 0;
}

static bool looks_like_token(const char *name, size_t length)
{
	bool digit = false, upper = false, lower = false, joined = false;

	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)name[i];

		digit |= isdigit(c) != 0;
		upper |= isupper(c) != 0;
		lower |= islower(c) != 0;
		joined |= !isalnum(c);
	}
	return !joined && ((length >= SHORTEST_TOKEN && digit && upper && lower) ||
			   (length >= SHORTEST_PLAIN_TOKEN && digit));
}

/* Where MyGet, Cloudsmith and Gemfury have theirs, which may look like a name or a UUID. */
static bool is_place_of_token(const char *address, const char *name, size_t length)
{
	static const char *const leads[] = { "/auth/", "dl.cloudsmith.io/", ".fury.io/" };

	ARRAY_EACH(lead, leads)
		if (ends_in(address, (size_t)(name - address), *lead))
			return length >= SHORTEST_TOKEN && strcspn(name, UPPER_AND_DIGITS) < length;
	return false;
}

/* What follows the colon is no port, so the quote after it does not end the address. */
static bool is_cut_in_password(const char *address)
{
	const char *colon = address + strcspn(address, ":/[@$" URL_ENDS);
	const char *end = colon + strcspn(colon, "/@" URL_ENDS);

	return *colon == ':' && colon[1] != '$' && *end && strchr("\"'<", *end) &&
	       colon + 1 + strspn(colon + 1, "0123456789") < end;
}

/* Writes an address that follows a scheme. Returns where it ends. */
static const char *strip_address(const char *address, FILE *out)
{
	const char *ends = is_cut_in_password(address) ? BLANKS : URL_ENDS;
	size_t length = 0;

	while (!strchr(ends, address[length]) && !text_starts_with(address + length, "://"))
		length++;

	/* The host ends at the next scheme at the latest, since that has slashes. */
	const char *at = address + login_length(address, length);

	for (bool host = true; host || *at == '/'; host = false) {
		const char *name = at + !host;
		size_t size = strcspn(name, "/?,|" URL_ENDS);

		if (size && name[size - 1] == ':' && text_starts_with(name + size, "//"))
			size--;
		if (!host && text_starts_with(name, "t/")) /* conda's /t/TOKEN */
			size += 1 + strcspn(name + strlen("t/"), "/?,|" URL_ENDS);
		else if (!host &&
			 (looks_like_token(name, size) || is_place_of_token(address, name, size)))
			fputs("/withheld", out);
		else
			fwrite(at, 1, size + !host, out);
		at = name + size;
	}
	return *at == '?' ? at + strcspn(at, ",|" URL_ENDS) : at;
}

/* A proxy may be written without a scheme, but /a:/opt/openssl@3 is a list of folders. */
static bool starts_with_login(const char *text, const char *at)
{
	const char *colon = text + strcspn(text, ":/"), *port = strchr(at, ':');

	return *colon == ':' && colon < at && !strstr(text, "://") && !strpbrk(text, " \n") &&
	       (!memmem(text, (size_t)(at - text), ":/", 2) ||
		(port && isdigit((unsigned char)port[1])));
}

char *credentials_strip_urls(const char *text)
{
	if (!strchr(text, ':'))
		return xstrdup(text);

	char *clean = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&clean, &size));
	const char *at = strrchr(text, '@'), *start = text + strspn(text, "\"'");

	if (at && starts_with_login(text, at)) {
		fwrite(text, 1, (size_t)(start - text), out);
		text = at + 1;
	}
	for (const char *scheme; (scheme = strstr(text, "://"));) {
		fwrite(text, 1, (size_t)(scheme - text) + strlen("://"), out);
		text = strip_address(scheme + strlen("://"), out);
	}
	fputs(text, out);
	fclose(out);
	return must_alloc(clean);
}

/* One word of a shell, with the blanks before it. */
static size_t option_length(const char *text)
{
	const char *at = text + strspn(text, " \t\n");

	for (char quote = '\0'; *at && (quote || !strchr(" \t\n", *at)); at++) {
		if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return (size_t)(at - text);
}

/* -Dgpr.key=... These words are too common to count anywhere else, or with a short value or a path.
 */
static bool defines_key(const char *option)
{
	static const char *const weak[] = { "key",  "pw",      "psk",
					    "auth", "headers", "connection.string" };

	option += strspn(option, BLANKS "\"'");

	AUTO_FREE char *name = xstrndup(option, strspn(option, NAME));
	const char *value = option + strlen(name);

	if (!is_property(name) || *value != '=' || strlen(value + 1) < SHORTEST_KEY ||
	    value[strspn(value, "=\"'")] == '/')
		return false;
	ARRAY_EACH(word, weak)
		if (ends_apart_in(name, *word))
			return true;
	return false;
}

char *credentials_strip_options(const char *text)
{
	char *clean = xstrdup(text), *end = clean;

	*end = '\0';
	for (size_t length; (length = option_length(text)); text += length) {
		AUTO_FREE char *option = xstrndup(text, length);
		AUTO_FREE char *next = xstrndup(text + length, option_length(text + length));
		AUTO_FREE char *both = xasprintf("%s%s", option, next);

		if (credential_is_assigned(option) || defines_key(option))
			continue;
		if (credential_is_assigned(both) && !credential_is_assigned(next))
			length = strlen(both); /* --token VALUE */
		else
			end = stpcpy(end, option);
	}
	return clean;
}
