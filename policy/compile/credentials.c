#include "policy/compile/credentials.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"

#define URL_ENDS " \t\r\n\"'<"

enum {
	SHORTEST_TOKEN = 16,
	SHORTEST_PLAIN_TOKEN = 32, /* in one case, as hex is */
};

static const char *const words[] = { "token",	   "password",	"passwd",     "passphrase",
				     "secret",	   "_auth",	"authident",  "auth_ident",
				     "apikey",	   "api_key",	"api-key",    "accesskey",
				     "access_key", "storepass", "credential", "authorization" };

bool credential_is_named(const char *key)
{
	ARRAY_EACH(word, words)
		if (strcasestr(key, *word))
			return true;
	return false;
}

bool credential_is_assigned(const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(words) && strpbrk(value, "=:"); i++) {
		for (const char *at = value; (at = strcasestr(at, words[i])); at++) {
			const char *next = at + strlen(words[i]);

			if (strncasecmp(next, "key", 3) == 0 || strncasecmp(next, "_key", 4) == 0)
				next += 3 + (*next == '_');
			next += strspn(next, "sS\"' ");
			if (*next == '=' || *next == ':')
				return true;
		}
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

/* Writes an address that follows a scheme. Returns where it ends. */
static const char *strip_address(const char *address, FILE *out)
{
	size_t length = 0;

	while (!strchr(URL_ENDS, address[length]) && !text_starts_with(address + length, "://"))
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
		else if (!host && looks_like_token(name, size))
			fputs("/withheld", out);
		else
			fwrite(at, 1, size + !host, out);
		at = name + size;
	}
	return *at == '?' ? at + strcspn(at, ",|" URL_ENDS) : at;
}

char *credentials_strip_urls(const char *text)
{
	if (!strchr(text, ':'))
		return xstrdup(text);

	char *clean = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&clean, &size));
	const char *at = strrchr(text, '@'), *start = text + strspn(text, "\"'");

	/* A proxy may be written without a scheme. */
	if (at && !strstr(text, "://") && !strpbrk(text, " \n") &&
	    memchr(text, ':', (size_t)(at - text))) {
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

char *credentials_strip_options(const char *text)
{
	char *clean = xstrdup(text), *end = clean;

	*end = '\0';
	for (size_t length; (length = option_length(text)); text += length) {
		AUTO_FREE char *option = xstrndup(text, length);

		if (!credential_is_assigned(option))
			end = stpcpy(end, option);
	}
	return clean;
}
