#include "supervisor/record/chain.h"

#include <string.h>

#include "policy/base/json.h"
#include "supervisor/record/lines.h"

/* No later seal covers the last one, so it has to be exactly what limen writes. */
static bool seal_holds(const struct line *line, const char *digest)
{
	AUTO_FREE char *expected = xasprintf("{\"type\":\"seal\",\"sha256\":\"%s\"}\n", digest);

	return line_starts_with(line, expected);
}

int chain_check(const char *path, struct chain *ret, struct error *err)
{
	AUTO(lines_close) struct lines lines = { 0 };
	struct chain chain = { 0 };
	struct line line;
	bool ended = false;
	struct sha256_ctx batch;
	int r = lines_open(&lines, path, err);

	if (r < 0)
		return r;
	sha256_init(&batch);
	while ((r = lines_next(&lines, &line)) > 0) {
		if (line_starts_with(&line, "{\"type\":\"seal\"")) {
			char digest[sizeof(chain.digest)];

			if (!seal_holds(&line, sha256_end(&batch, digest))) {
				chain.broken = lines.number;
				break;
			}
			memcpy(chain.digest, digest, sizeof(digest));
			chain.seals++;
			chain.sealed = lines.number;
			chain.ended = ended;
			sha256_init(&batch);
		}
		ended = ended || line_starts_with(&line, "{\"type\":\"end\"");
		sha256_add(&batch, line.text, line.length);
	}
	if (r < 0)
		return fail_errno(err, -r, "cannot read line %zu of '%s'", lines.number + 1, path);
	chain.lines = lines.number + (r == 0 && line.length > 0);
	*ret = chain;
	return 0;
}
