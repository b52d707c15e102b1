#include <fcntl.h>
#include <string.h>

#include "common/base/alloc.h"
#include "supervisor/sense/tracer_decode.h"
#include "tests/unit/unit.h"

struct bytes {
	const char *data;
	size_t size;
};

#define NAME(text) ((struct bytes){ text, sizeof(text) })
#define RAW(text) ((struct bytes){ text, sizeof(text) - 1 })

struct sample {
	struct message header;
	struct bytes pieces[PIECE_COUNT];
};

static char wire[MESSAGE_MAX];
static struct tracer_event event;

static size_t encode(struct sample sample)
{
	size_t size = sizeof(sample.header);

	for (int i = 0; i < PIECE_COUNT; i++) {
		memcpy(wire + size, sample.pieces[i].data ?: "", sample.pieces[i].size);
		sample.header.lengths[i] = sample.pieces[i].size;
		size += sample.pieces[i].size;
	}
	sample.header.size = size;
	memcpy(wire, &sample.header, sizeof(sample.header));
	return size;
}

static void accept_sample(struct sample sample)
{
	size_t size = encode(sample);

	assert_int_equal(tracer_decode(wire, sizeof(wire), &event), size);
}

static struct sample call_of(enum call_kind kind, struct bytes name, struct bytes base)
{
	return (struct sample){ { .type = MESSAGE_CALL, .kind = kind }, { name, base } };
}

static struct sample rename_sample(void)
{
	struct sample sample = call_of(KIND_RENAME, NAME("old"), RAW("me\0home\0/"));

	sample.pieces[PIECE_NAME2] = NAME("new");
	sample.pieces[PIECE_BASE2] = RAW("b\0a\0.");
	return sample;
}

TEST(trails_become_paths)
{
	struct sample sample = call_of(KIND_OPEN, NAME("etc"), RAW("/"));

	accept_sample(rename_sample());
	assert_string_equal(event.call.path.base, "/home/me");
	assert_string_equal(event.call.path2.base, "/home/me/a/b");
	assert_string_equal(event.call.path2.name, "new");
	assert_null(event.call.opened);

	sample.pieces[PIECE_OPENED] = RAW("etc\0.");
	accept_sample(sample);
	assert_string_equal(event.call.path.base, "/");
	assert_string_equal(event.call.opened, "/etc");
}

TEST(a_trail_too_long_for_a_path_is_unknown)
{
	static char trail[MESSAGE_PATH_MAX + 1];

	for (size_t length = MESSAGE_PATH_MAX - 1; length <= MESSAGE_PATH_MAX; length++) {
		memset(trail, 'x', length);
		trail[length - 1] = '\0';
		trail[length] = TRAIL_FROM_ROOT;
		accept_sample(call_of(KIND_STAT, NAME("a"), (struct bytes){ trail, length + 1 }));
		assert_int_equal(strlen(event.call.path.base ?: ""),
				 length < MESSAGE_PATH_MAX ? length : 0);
	}
}

TEST(a_descriptor_link_gives_way_to_its_target_unless_the_call_is_about_it)
{
	const struct {
		enum call_kind kind;
		unsigned flags;
		struct bytes name, base;
		const char *expected;
	} cases[] = {
		{ KIND_OPEN, 0, NAME("/dev/fd/3"), RAW("d\0/"), "" },
		{ KIND_LSTAT, 0, NAME("/dev/fd/3//x"), RAW("d\0/"), "x" },
		{ KIND_OPEN, O_NOFOLLOW, NAME("/dev/fd/3"), RAW("d\0/"), "/dev/fd/3" },
		{ KIND_READLINK, 0, NAME("/dev/fd/3"), RAW("d\0/"), "/dev/fd/3" },
		{ KIND_OPEN, 0, NAME("/dev/fd/3/x"), RAW(""), "/dev/fd/3/x" },
	};

	ARRAY_EACH(each, cases) {
		struct sample sample = call_of(each->kind, each->name, each->base);

		sample.header.flags = each->flags;
		sample.header.link_lengths[0] = strlen("/dev/fd/3");
		accept_sample(sample);
		assert_string_equal(event.call.path.name, each->expected);
	}
}

TEST(a_relative_chdir_is_not_applied_twice)
{
	struct sample sample = call_of(KIND_CHDIR, NAME("src"), RAW("src\0/"));

	sample.pieces[PIECE_OPENED] = RAW(".");
	accept_sample(sample);
	assert_string_equal(event.call.path.base, "/src");
	assert_string_equal(event.call.path.name, "");
}

TEST(a_script_keeps_its_name_and_cut_arguments_are_terminated)
{
	accept_sample((struct sample){
		{ .type = MESSAGE_SCRIPT, .kind = KIND_EXEC },
		{ NAME("/run.sh"), [PIECE_NAME2] = RAW("sh\0long"), [PIECE_OPENED] = RAW("sh\0/") },
	});
	assert_int_equal(event.type, MESSAGE_EXEC);
	assert_string_equal(event.image.exe, "/sh");
	assert_null(event.call.opened);
	assert_int_equal(event.image.arguments_size, 7);
	assert_memory_equal(event.image.arguments, "sh\0lon", 7);
}

TEST(a_partial_message_waits_for_the_rest)
{
	size_t size = encode(rename_sample());

	for (size_t part = 0; part < size; part++)
		assert_int_equal(tracer_decode(wire, part, &event), 0);
	assert_int_equal(tracer_decode(wire, size, &event), size);
}

TEST(malformed_messages_are_refused)
{
	const struct sample samples[] = {
		{ .header.type = MESSAGE_SCRIPT + 1 },
		{ .header = { .type = MESSAGE_FAILED, .error = EPERM } },
		{ { .type = MESSAGE_CALL, .link_lengths = { 2 } }, { NAME("a") } },
		call_of(KIND_COUNT, NAME("a"), RAW("")),
		call_of(KIND_CREAT, NAME("a"), RAW("")),
		call_of(KIND_RENAME, NAME("a"), RAW("")),
		call_of(KIND_OPEN, RAW("a"), RAW("")),
		call_of(KIND_OPEN, NAME("a"), RAW("d/")),
		call_of(KIND_OPEN, NAME("a"), RAW("d\0\0/")),
		call_of(KIND_OPEN, NAME("a"), RAW("d\0.")),
		call_of(KIND_CONNECT, RAW("a"), RAW("")),
	};

	ARRAY_EACH(sample, samples)
		assert_int_equal(tracer_decode(wire, encode(*sample), &event), -EBADMSG);
}

/* In an allocation of the exact size, so that the sanitizer sees any read past the end. */
TEST(no_changed_byte_leads_outside_the_message)
{
	size_t size = encode(rename_sample());
	AUTO_FREE char *copy = xcalloc(1, size);

	for (size_t i = 0; i < size * 256; i++) {
		memcpy(copy, wire, size);
		copy[i / 256] = (char)i;

		int result = tracer_decode(copy, size, &event);

		assert_true(result == 0 || result == -EBADMSG || result == (int)size);
		if (result > 0 && event.type == MESSAGE_CALL)
			assert_in_range(strlen(event.call.path.name), 0, size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trails_become_paths),
		cmocka_unit_test(a_trail_too_long_for_a_path_is_unknown),
		cmocka_unit_test(
			a_descriptor_link_gives_way_to_its_target_unless_the_call_is_about_it),
		cmocka_unit_test(a_relative_chdir_is_not_applied_twice),
		cmocka_unit_test(a_script_keeps_its_name_and_cut_arguments_are_terminated),
		cmocka_unit_test(a_partial_message_waits_for_the_rest),
		cmocka_unit_test(malformed_messages_are_refused),
		cmocka_unit_test(no_changed_byte_leads_outside_the_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
