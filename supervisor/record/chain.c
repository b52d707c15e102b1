#include "supervisor/record/chain.h"

#include <string.h>

#include "common/base/alloc.h"

/* No later seal covers the last one, so it has to be exactly what limen writes. */
static void check_seal(struct chain *chain, const struct line *line)
{
	char digest[sizeof(chain->digest)];
	AUTO_FREE char *expected = xasprintf("{\"type\":\"seal\",\"sha256\":\"%s\"}",
					     sha256_end(&chain->batch, digest));

	if (line->length != strlen(expected) || !line_starts_with(line, expected)) {
		chain->broken = chain->lines;
		return;
	}
	memcpy(chain->digest, digest, sizeof(digest));
	chain->seals++;
	chain->sealed = chain->lines;
	chain->ended = chain->saw_end;
}

void chain_add(struct chain *chain, struct line line, size_t number)
{
	size_t whole = line.length;

	if (number == 1)
		line_skip_byte_order_mark(&line);

	bool has_newline = line.length && line.text[line.length - 1] == '\n';

	line.length -= has_newline;
	line.length -= line.length && line.text[line.length - 1] == '\r';
	chain->converted |= !has_newline || line.length + 1 != whole || line.length == 0;
	if (line.length == 0)
		return;
	if (chain->lines == 0)
		sha256_init(&chain->batch);
	chain->lines = number;
	if (chain->broken)
		return;
	/* Half a seal is what a run that was cut off leaves. */
	if (line_starts_with(&line, "{\"type\":\"seal\"") &&
	    (has_newline || line.text[line.length - 1] == '}'))
		check_seal(chain, &line);
	chain->saw_end |= line_starts_with(&line, "{\"type\":\"end\"");
	sha256_add(&chain->batch, line.text, line.length);
	sha256_add(&chain->batch, "\n", 1);
}

int chain_check(const char *path, struct chain *ret, struct error *err)
{
	AUTO(lines_close) struct lines lines = { 0 };
	struct chain chain = { 0 };
	struct line line;
	int r = lines_open(&lines, path, err);

	if (r < 0)
		return r;
	while ((r = lines_next(&lines, &line)) > 0)
		chain_add(&chain, line, lines.number);
	if (r < 0)
		return fail_errno(err, -r, "cannot read line %zu of '%s'", lines.number + 1, path);
	if (line.length)
		chain_add(&chain, line, lines.number + 1);
	*ret = chain;
	return 0;
}
