#include "supervisor/proxy/swap.h"

#include <resolv.h>

#define BASIC "Basic "

enum {
	MOST_SWAPPED_HEADERS = 8
};

/* Servers store and repeat other headers, such as Idempotency-Key, so "-key" alone will not do. */
static bool authenticates(const char *name)
{
	static const char *const whole[] = { "authorization", "x-auth-key",	"private-token",
					     "job-token",     "deploy-token",	"x-vault-token",
					     "circle-token",  "x-github-token", "x-figma-token" };
	static const char *const endings[] = { "api-key",	   "apikey",
					       "api_key",	   "api-token",
					       "auth-token",	   "access-token",
					       "subscription-key", "subscription-token" };
	size_t length = strlen(name);

	ARRAY_EACH(known, whole)
		if (strcasecmp(name, *known) == 0)
			return true;
	ARRAY_EACH(ending, endings)
		if (length >= strlen(*ending) &&
		    strcasecmp(name + length - strlen(*ending), *ending) == 0)
			return true;
	return false;
}

/* One of each is all that authentication needs, and keeps a request from growing without bound. */
static uint64_t swap_in_text(const struct proxy_setup *setup, uint64_t allowed, char **text)
{
	uint64_t used = 0;

	SECRETS_EACH(secret, setup, allowed)
	{
		const char *at = strstr(*text, secret->stand_in);

		if (!at)
			continue;

		AUTO_FREE char *before = *text;

		*text = xasprintf("%.*s%s%s", (int)(at - before), before, secret->value,
				  at + strlen(secret->stand_in));
		used |= UINT64_C(1) << (secret - setup->secrets.items);
	}
	return used;
}

char *swap_base64(const char *text)
{
	size_t room = 2 * strlen(text) + 8;
	char *encoded = xcalloc(room, 1);

	b64_ntop((const unsigned char *)text, strlen(text), encoded, room);
	return encoded;
}

static uint64_t swap_in_basic(const struct proxy_setup *setup, uint64_t allowed, char **value)
{
	size_t room = strlen(*value);
	AUTO_FREE char *pair = xcalloc(room + 1, 1);
	int size = b64_pton(*value + strlen(BASIC), (unsigned char *)pair, room);
	uint64_t used = size == (int)strlen(pair) ? swap_in_text(setup, allowed, &pair) : 0;

	if (used) {
		AUTO_FREE char *encoded = swap_base64(pair);

		free(*value);
		*value = xasprintf(BASIC "%s", encoded);
	}
	return used;
}

uint64_t swap_stand_ins(const struct proxy_setup *setup, uint64_t allowed, struct message *request)
{
	uint64_t used = 0;
	int swapped = 0;

	VEC_EACH(header, &request->headers) {
		if (swapped == MOST_SWAPPED_HEADERS || !authenticates(header->name))
			continue;

		uint64_t here = swap_in_text(setup, allowed, &header->value);

		if (!here && strncasecmp(header->value, BASIC, strlen(BASIC)) == 0)
			here = swap_in_basic(setup, allowed, &header->value);
		used |= here;
		swapped += here != 0;
	}
	return used;
}
