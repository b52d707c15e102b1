#include "supervisor/sense/handoff.h"

#include "tests/unit/unit.h"

/* Threads take turns, each making `burst` calls. */
static bool is_on_after(struct handoff *handoff, int threads, int burst)
{
	for (int call = 0; call < 200; call++)
		handoff_note_call(handoff, -1, 100 + call / burst % threads);
	return handoff->on;
}

TEST(follows_the_callers)
{
	struct handoff handoff = { 0 };

	handoff_start(&handoff, -1);
	assert_true(handoff.on);
	assert_false(is_on_after(&handoff, 8, 1));
	assert_true(is_on_after(&handoff, 1, 1));
	assert_false(is_on_after(&handoff, 2, 2));
	assert_true(is_on_after(&handoff, 20, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(follows_the_callers) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
