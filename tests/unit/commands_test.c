/* Where commands begin, what they are called, and the batches that hold their accesses. */
#include <sys/mman.h>

#include "common/base/file.h"
#include "supervisor/record/batch.h"
#include "supervisor/record/commands.h"
#include "supervisor/record/shell_text.h"
#include "tests/unit/unit.h"

#define WORDS(...)                                                                                 \
	&(struct strings)                                                                          \
	{                                                                                          \
		(char **)(const char *[]){ __VA_ARGS__, NULL },                                    \
			.count = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *)          \
	}

TEST(a_shells_text_is_found_among_its_options)
{
	assert_string_equal(shell_text_find("/bin/bash", WORDS("bash", "-lc", "a")), "a");
	assert_string_equal(shell_text_find("/bin/zsh-5.9", WORDS("zsh", "-c", "-l", "a")), "a");
	assert_string_equal(shell_text_find("/bin/bash", WORDS("sh", "--norc", "-eo", "pipefail",
							       "-c", "--", "-a")),
			    "-a");
	assert_string_equal(shell_text_find("/bin/busybox", WORDS("sh", "-c", "a", "b")), "a");
	assert_null(shell_text_find("/bin/busybox", WORDS("wc", "-c", "a")));
	assert_null(shell_text_find("/bin/bash", WORDS("bash", "script", "-c", "a")));
	assert_null(shell_text_find("/bin/bash", WORDS("bash", "--rcfile", "-c", "a")));
	assert_null(shell_text_find("/bin/bash", WORDS("bash", "-co")));
	assert_null(shell_text_find("/bin/sha1sum", WORDS("sha1sum", "-c", "a")));
}

#define CLAUDE "source ~/.claude/shell-snapshots/snapshot-1.sh && { 'eval' 'x'; } && eval "
#define GEMINI "shopt -u promptvars a; f=1\n(\n  trap 'jobs -p' EXIT\n"

TEST(only_an_agents_own_wrapping_comes_off)
{
	static const char *const kept[] = { CLAUDE "'a'; b", "b && eval 'a' && pwd -P >| f" };
	static const char wrapped[] =
		CLAUDE "'a '\"'\"' && eval '\\!\"\\$\\n\" < /dev/null && pwd -P >| f";

	assert_owned_string(shell_text_unwrap(wrapped, "claude", false), "a ' && eval !$\\n");
	assert_owned_string(shell_text_unwrap(wrapped, "pi", false), wrapped);
	assert_owned_string(shell_text_unwrap(CLAUDE "'a b", "default", true), "a b");
	assert_owned_string(
		shell_text_unwrap(GEMINI "a\n)\n__code=$?\nb\n)\n__code=$?\nexit", "gemini", false),
		"a\n)\n__code=$?\nb");
	ARRAY_EACH(text, kept)
		assert_owned_string(shell_text_unwrap(*text, "claude", false), *text);
	assert_true(shell_text_is_prelude("__CODEX_SNAPSHOT_A=1", "codex"));
	assert_false(shell_text_is_prelude("__CODEX_SNAPSHOT_A=1", "pi"));
}

/* The text of the command that it begins, or "-". */
static char *begun(enum command_role parent, const struct strings *argv, enum command_role expected)
{
	enum command_role role;
	char *text = command_begun_by(&(struct command_candidate){ .parent.role = parent,
								   .exe = argv->items[0],
								   .argv = argv,
								   .started = WORDS("codex", "go"),
								   .agent = "codex" },
				      &role);

	assert_int_equal(role, expected);
	return text ?: xstrdup("-");
}

TEST(launchers_and_sandboxes_are_the_agent_and_only_the_outermost_shell_counts)
{
	assert_owned_string(begun(ROLE_AGENT, WORDS("/lib/codex", "go"), ROLE_AGENT), "-");
	assert_owned_string(begun(ROLE_AGENT, WORDS("codex", "stay"), ROLE_DIRECT), "codex stay");
	assert_owned_string(begun(ROLE_AGENT, WORDS("bwrap", "sh"), ROLE_HELPER), "-");
	assert_owned_string(begun(ROLE_HELPER, WORDS("sh", "-c", "a b"), ROLE_SHELL), "a b");
	assert_owned_string(begun(ROLE_HELPER, WORDS("ls", "a b"), ROLE_DIRECT), "ls 'a b'");
	assert_owned_string(begun(ROLE_DIRECT, WORDS("ls"), ROLE_DIRECT), "-");
	assert_owned_string(begun(ROLE_DIRECT, WORDS("sh", "-c", "a"), ROLE_SHELL), "a");
	assert_owned_string(begun(ROLE_SHELL, WORDS("sh", "-c", "a"), ROLE_SHELL), "-");
	assert_owned_string(begun(ROLE_SHELL, WORDS("bwrap", "sh"), ROLE_SHELL), "-");
}

#define ITEMS 2000

struct comparison {
	struct batch_item items[ITEMS];
	size_t taken;
};

static bool compare_item(void *context, const struct batch_item *item)
{
	struct comparison *comparison = context;
	const struct batch_item *written = &comparison->items[comparison->taken++];

	assert_true(item->id == written->id && item->ms == written->ms &&
		    item->program == written->program && !item->target == !written->target);
	if (item->target) {
		assert_string_equal(item->target, written->target);
		assert_true(item->op == written->op && item->rule == written->rule &&
			    item->traits == written->traits);
	}
	return true;
}

static char *random_path(unsigned *seed)
{
	static const char *const names[] = { "/a",    "/ab", "/ ",   "/\"\\\n",
					     "/\xff", "/é",  "/1+@", "/" };
	char path[64] = "", *end = path;

	for (int left = 1 + rand_r(seed) % 4; left > 0; left--)
		end = stpcpy(end, names[rand_r(seed) % ARRAY_SIZE(names)]);
	return xstrdup(path);
}

TEST(any_batch_reads_back_as_it_was_written)
{
	static struct comparison comparison;
	AUTO_CLOSE int fd = memfd_create("batch", MFD_CLOEXEC);
	struct writer *writer = writer_new(fd);
	AUTO_FREE char *text = NULL;
	struct batch batch = { 0 };
	unsigned seed = 1, id = 0;

	ARRAY_EACH(item, comparison.items) {
		*item = (struct batch_item){ .id = 1 + rand_r(&seed) % 9,
					     .ms = rand_r(&seed) % 2,
					     .program = rand_r(&seed) % 2 };
		if (rand_r(&seed) % 4)
			*item = (struct batch_item){ id += 1 + !(rand_r(&seed) % 9),
						     item->ms,
						     item->program,
						     random_path(&seed),
						     rand_r(&seed) % OP_CONNECT,
						     rand_r(&seed) % 2,
						     rand_r(&seed) % 8 };
		batch_add(&batch, writer, item);
		if (rand_r(&seed) % 50 == 0)
			batch_close(&batch, writer);
	}
	batch_close(&batch, writer);
	assert_int_equal(writer_flush(writer), 0);
	writer_free(writer);
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(file_read_fd(fd, 1 << 20, &text, NULL), 0);
	for (const char *line = text; comparison.taken < ITEMS; line = strchr(line, '\n') + 1) {
		AUTO_JSON json_t *json = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);

		assert_true(batch_read(json, compare_item, &comparison));
	}
	ARRAY_EACH(item, comparison.items)
		free((char *)item->target);
}

static bool take_any(UNUSED void *context, UNUSED const struct batch_item *item)
{
	return true;
}

TEST(a_malformed_item_damages_its_batch)
{
	static const char *const items[] = {
		"\"r0 /a\"", "\"r1 a\"", "\"r0 a\"", "\"q0 /a\"", "\"r /a\"",	"\"r0/a\"",
		"\"\"",	     "0",	 "null",     "[]",	  "{\"id\":0}", "{\"ms\":\"1\"}"
	};

	ARRAY_EACH(item, items) {
		AUTO_FREE char *text = xasprintf("{\"items\":[%s]}", *item);
		AUTO_JSON json_t *line = must_alloc(json_loads(text, 0, NULL));

		assert_int_equal(batch_read(line, take_any, NULL), item == items);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shells_text_is_found_among_its_options),
		cmocka_unit_test(only_an_agents_own_wrapping_comes_off),
		cmocka_unit_test(
			launchers_and_sandboxes_are_the_agent_and_only_the_outermost_shell_counts),
		cmocka_unit_test(any_batch_reads_back_as_it_was_written),
		cmocka_unit_test(a_malformed_item_damages_its_batch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
