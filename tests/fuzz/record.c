/* A record from anywhere, through the reader, the chain check and every report. */
#include <sys/mman.h>

#include "common/base/file.h"
#include "supervisor/record/chain.h"
#include "supervisor/report/deed.h"
#include "supervisor/report/merge.h"
#include "supervisor/report/report.h"
#include "tests/fuzz/fuzz.h"

static char *render(void (*write)(const struct report *, FILE *), const struct report *report)
{
	char *text;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	write(report, out);
	fclose(out);
	return text;
}

static void assert_json(void (*write)(const struct report *, FILE *), const struct report *report)
{
	AUTO_FREE char *text = render(write, report);
	AUTO_JSON json_t *parsed = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);

	assert(parsed);
}

static void report_on(const struct merge *merge)
{
	AUTO(report_clear) struct report report = { .merge = merge };

	report_build(&report, &merge->records);
	report.all = true;
	report.baseline = "baseline";
	report.unlisted = deeds_of(&report);

	AUTO_FREE char *text = render(report_write_text, &report);
	AUTO_FREE char *story = render(report_write_by_command, &report);

	assert_printable(text);
	free(text);
	text = render(report_write_markdown, &report);
	assert_printable(text);
	assert_printable(story);
	assert_json(report_write_json, &report);
	assert_json(report_write_sarif, &report);
	free(render(report_write_html, &report));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("record", 0);
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(merge_clear) struct merge merge = { 0 };
	struct error err = { 0 };
	struct chain chain;

	if (file_write_fd(fd, data, size) < 0)
		abort();
	/* Now and then, enough copies for the last to be thinned. */
	for (int copies = size % 16 ? 1 : MERGE_WHOLE_RUNS + 1; copies > 0; copies--)
		strings_addf(&paths, "/proc/self/fd/%d", fd);
	if (merge_load(&merge, &paths, RECORD_EVERYTHING, &err) == 0)
		report_on(&merge);
	if (chain_check(paths.items[0], &chain, &err) == 0)
		assert(chain.sealed <= chain.lines);
	assert_printable(err.text);
	return 0;
}
