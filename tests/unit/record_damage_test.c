/* Whatever happens to a record, everything that reads one copes, and its output stays well-formed.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/file.h"
#include "policy/tighten/tighten.h"
#include "supervisor/report/fail_on.h"
#include "tests/unit/unit.h"

#define FIXTURE "tests/fixtures/record-format-1.jsonl"
#define NEWEST_FIXTURE "tests/fixtures/record-format-2.jsonl"
#define ROUNDS 150

static char *written(void (*write_report)(const struct report *, FILE *),
		     const struct report *report)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	write_report(report, out);
	fclose(out);
	assert_null(strchr(text, '\033'));
	return text;
}

static void check_reports(const char *path)
{
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(records_clear) struct records records = { 0 };
	AUTO(report_clear) struct report report = { .all = true };
	AUTO(fail_on_clear) struct fail_on gate = { 0 };
	struct error err = { 0 };

	strings_add(&paths, path);
	assert_int_equal(records_load(&paths, RECORD_EVERYTHING, &records, &err), 0);
	assert_int_equal(fail_on_prepare(&gate, "any", FIXTURE, "/", &err), 0);
	report_build(&report, &records);
	if (fail_on_apply(&gate, &report))
		assert_true(record_is_complete(records.items[0]));
	free(written(report_write_text, &report));
	free(written(report_write_html, &report));

	AUTO_FREE char *json = written(report_write_json, &report);
	AUTO_FREE char *sarif = written(report_write_sarif, &report);
	AUTO_JSON json_t *parsed_json = json_loads(json, 0, NULL);
	AUTO_JSON json_t *parsed_sarif = json_loads(sarif, 0, NULL);

	assert_int_equal(json_array_size(json_object_get(parsed_json, "accesses")),
			 report.rows.count);
	assert_non_null(parsed_sarif);
}

static void check_tighten(const struct record *record)
{
	AUTO(tighten_free_slot)
	struct draft *draft = tighten_begin("/home/nobody", "/home/nobody/p");
	AUTO_FREE char *policy = NULL;
	AUTO_FREE char *account = NULL;
	struct error err = { 0 };

	if (!tighten_add_run(draft, json_object_get(record->header, "policy")))
		return;
	VEC_EACH(access, &record->accesses)
		tighten_add_use(draft,
				&(struct use){ access->target, access->op, access->verdict,
					       access->level, access->rule, access->created,
					       access->directory, access->link,
					       record_program(record, access->program)->exe });
	if (tighten_finish(draft, true, &policy, &account, &err) < 0) {
		assert_true(err.text[0]);
		return;
	}
	assert_null(strchr(policy, '\033'));
	assert_null(strchr(account, '\033'));
}

/* Replaces one value somewhere in a JSON document by one of another kind. */
static void mutate(json_t *value, unsigned *seed)
{
	static const char *const oddities[] = {
		"null",
		"-1",
		"0",
		"3",
		"99999999999999",
		"[]",
		"{}",
		"true",
		"\"\"",
		"\"/\"",
		"\"//a/../\"",
		"\"\\u001b[2J\\n\"",
		"\"/\\u001b/x\\n\"",
		"\"a:1\"",
		"\"w9+/ ..\"",
		"\"d1@ \"",
		"\"denied\"",
		"\"write\"",
		"\"rw\"",
		"\"env\"",
		"\"command line\"",
		"\"module git\"",
	};
	size_t count = json_is_array(value) ? json_array_size(value) : json_object_size(value);
	size_t index = count ? (size_t)rand_r(seed) % count : 0;
	void *member = json_object_iter(value);

	for (size_t i = 0; member && i < index; i++)
		member = json_object_iter_next(value, member);

	json_t *child = member ? json_object_iter_value(member) : json_array_get(value, index);

	if ((json_array_size(child) || json_object_size(child)) && rand_r(seed) % 16) {
		mutate(child, seed);
		return;
	}

	json_t *oddity =
		json_loads(oddities[rand_r(seed) % ARRAY_SIZE(oddities)], JSON_DECODE_ANY, NULL);

	if (member)
		json_object_iter_set_new(value, member, oddity);
	else
		json_array_set_new(value, index, oddity);
}

static void write_mutant(int fd, const char *text, unsigned *seed)
{
	for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
		AUTO_JSON json_t *json = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
		json_t *policy = json_object_get(json, "policy");

		for (int i = 0; policy && i < 4; i++)
			mutate(policy, seed);
		if (rand_r(seed) % 3 == 0)
			mutate(json, seed);
		assert_int_equal(json_dumpfd(json, fd, JSON_COMPACT), 0);
		assert_int_equal(file_write_fd(fd, "\n", 1), 0);
	}
}

TEST(odd_values_in_any_field_are_survived)
{
	AUTO_FREE char *text = NULL, *newest = NULL;
	unsigned seed = 1, opened = 0;

	assert_int_equal(file_read_at(AT_FDCWD, FIXTURE, 1 << 20, &text, NULL), 0);
	assert_int_equal(file_read_at(AT_FDCWD, NEWEST_FIXTURE, 1 << 20, &newest, NULL), 0);
	for (int round = 0; round < ROUNDS; round++) {
		AUTO_CLOSE int fd = memfd_create("record", MFD_CLOEXEC);
		AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
		AUTO(record_free_slot) struct record *record = NULL;
		struct error err = { 0 };

		write_mutant(fd, round % 3 ? text : newest, &seed);
		if (record_load(path, RECORD_EVERYTHING, &record, &err) < 0)
			continue;
		opened++;
		check_reports(path);
		check_tighten(record);
	}
	assert_true(opened > ROUNDS / 2);
}

static bool opens_complete(const char *path)
{
	AUTO(record_free_slot) struct record *record = NULL;
	struct error err = { 0 };

	if (record_load(path, RECORD_FINDINGS, &record, &err) < 0)
		return false;
	assert_true(record_is_complete(record) != record_is_altered(record));
	return record_is_complete(record);
}

TEST(the_chain_notices_any_changed_byte)
{
	AUTO_FREE char *text = NULL;
	AUTO_CLOSE int fd = memfd_create("record", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	size_t size;

	assert_int_equal(file_read_at(AT_FDCWD, FIXTURE, 1 << 20, &text, &size), 0);
	assert_int_equal(file_write_fd(fd, text, size), 0);
	/* Every byte of the last seal, which nothing else covers, and a sample of the rest. */
	for (size_t at = 0; at < size; at += at + 200 < size ? 97 : 1) {
		char changed = text[at] ^ 1;

		assert_int_equal(pwrite(fd, &changed, 1, at), 1);
		assert_false(opens_complete(path));
		assert_int_equal(pwrite(fd, &text[at], 1, at), 1);
	}
	assert_true(opens_complete(path));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(odd_values_in_any_field_are_survived),
		cmocka_unit_test(the_chain_notices_any_changed_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
