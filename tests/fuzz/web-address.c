/* An address that the sandbox wants opened in the user's browser. */
#include "common/base/text.h"
#include "supervisor/live/web_address.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	struct web_address address;

	if (!web_address_parse(text, &address))
		return 0;
	assert_printable(text);
	assert(strncasecmp(text + strlen("https://"), address.host, strlen(address.host)) == 0);
	assert(!memchr(text + strlen("https://"), '@', strcspn(text + strlen("https://"), "/?#")));
	assert(address.port && (!address.callback || address.callback >= 1024));
	return 0;
}
