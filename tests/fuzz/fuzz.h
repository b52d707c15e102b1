/* Each C file here but replay.c is one libFuzzer target. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "common/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a string, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return xstrndup((const char *)data, size);
}

/* Whatever went in, what we print may hold no control but newlines. */
static inline void assert_printable(const char *text)
{
	for (; *text; text++)
		assert((unsigned char)*text >= ' ' || *text == '\n');
}
