/* A record from anywhere, through the reader, the chain check and every report. */
#include <sys/mman.h>

#include "common/base/file.h"
#include "supervisor/record/chain.h"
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

static void report_on(const struct records *records)
{
	AUTO(report_clear) struct report report = { 0 };

	report_build(&report, records);
	report.all = true;

	AUTO_FREE char *text = render(report_write_text, &report);

	assert_printable(text);
	assert_json(report_write_json, &report);
	assert_json(report_write_sarif, &report);
	free(render(report_write_html, &report));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("record", 0);
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(records_clear) struct records records = { 0 };
	struct error err = { 0 };
	struct chain chain;

	if (file_write_fd(fd, data, size) < 0)
		abort();
	strings_addf(&paths, "/proc/self/fd/%d", fd);
	if (records_load(&paths, RECORD_EVERYTHING, &records, &err) == 0)
		report_on(&records);
	if (chain_check(paths.items[0], &chain, &err) == 0)
		assert(chain.sealed <= chain.lines);
	assert_printable(err.text);
	return 0;
}
