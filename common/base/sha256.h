/* SHA-256, in hex. Nettle's uses the processor's instructions for it, and is cheap to load. */
#pragma once

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

#define SHA256_HEX_SIZE (2 * SHA256_DIGEST_SIZE + 1)

static inline void sha256_add(struct sha256_ctx *context, const void *data, size_t size)
{
	sha256_update(context, size, data);
}

static inline void sha256_end_raw(struct sha256_ctx *context, uint8_t digest[SHA256_DIGEST_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(context, digest);
#else
	sha256_digest(context, SHA256_DIGEST_SIZE, digest);
#endif
}

/* Returns hex, and leaves the context as sha256_init() does. */
static inline char *sha256_end(struct sha256_ctx *context, char hex[SHA256_HEX_SIZE])
{
	uint8_t digest[SHA256_DIGEST_SIZE];

	sha256_end_raw(context, digest);
	base16_encode_update(hex, sizeof(digest), digest);
	hex[SHA256_HEX_SIZE - 1] = '\0';
	return hex;
}

static inline char *sha256_of(const void *data, size_t size, char hex[SHA256_HEX_SIZE])
{
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_add(&context, data, size);
	return sha256_end(&context, hex);
}
