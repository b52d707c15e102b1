#include "supervisor/proxy/mask.h"

#include <ctype.h>
#include <sys/param.h>

#include "supervisor/proxy/swap.h"

static void add_needle(struct mask *mask, const char *text, size_t length)
{
	if (length < MASK_SHORTEST)
		return;
	strings_addf(&mask->needles, "%.*s", (int)length, text);
	mask->longest = MAX(mask->longest, length);
	for (size_t i = 0; i < length; i++)
		mask->in_value[(unsigned char)text[i]] = true;
}

/* In a Basic header, the value starts at any of three places in a group of base64. The letters at
 * its ends depend on its neighbours, so they are left out. */
static void add_encodings(struct mask *mask, const char *value)
{
	for (size_t shift = 0; shift < 3; shift++) {
		AUTO_FREE char *shifted = xasprintf("%.*s%s", (int)shift, "..", value);
		AUTO_FREE char *encoded = swap_base64(shifted);
		size_t start = shift ? shift + 1 : 0;

		add_needle(mask, encoded + start, strlen(shifted) * 8 / 6 - start);
	}
}

void mask_init(struct mask *mask, const struct proxy_setup *setup, uint64_t secrets)
{
	*mask = (struct mask){ .held = must_alloc(evbuffer_new()) };
	for (int byte = 1; byte < 128; byte++)
		mask->in_value[byte] = isalnum(byte) || strchr("-_+/=.", byte);
	SECRETS_EACH(secret, setup, secrets)
	{
		if (strlen(secret->value) < MASK_SHORTEST)
			continue;
		add_needle(mask, secret->value, strlen(secret->value));
		add_encodings(mask, secret->value);
	}
}

void mask_clear(struct mask *mask)
{
	strings_clear(&mask->needles);
	evbuffer_free(mask->held);
}

void mask_bytes(const struct mask *mask, char *bytes, size_t size)
{
	VEC_EACH(needle, &mask->needles) {
		size_t length = strlen(*needle);

		for (char *at = bytes; (at = memmem(at, bytes + size - at, *needle, length));
		     at += length)
			memset(at, '*', length);
	}
}

void mask_piece(struct mask *mask, struct evbuffer *piece, bool last)
{
	if (!mask->needles.count)
		return;
	evbuffer_add_buffer(mask->held, piece);

	size_t size = evbuffer_get_length(mask->held), kept = 0;

	if (!size)
		return;

	char *bytes = must_alloc(evbuffer_pullup(mask->held, -1));

	mask_bytes(mask, bytes, size);
	/* Keeping back only what matches would tell a client, letter by letter, what does. */
	while (!last && kept < MIN(size, mask->longest - 1) &&
	       mask->in_value[(unsigned char)bytes[size - 1 - kept]])
		kept++;
	evbuffer_remove_buffer(mask->held, piece, size - kept);
}
