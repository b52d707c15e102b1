/* cmocka, after the headers it expects. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's fail() would shadow ours; tests use fail_msg(). */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Compares a string that the test owns, and frees it. */
#define assert_owned_string(actual, expected)                                                      \
	do {                                                                                       \
		char *actual_ = (actual);                                                          \
		assert_string_equal(actual_, expected);                                            \
		free(actual_);                                                                     \
	} while (0)
