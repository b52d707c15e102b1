/* Allocation and growable arrays. Running out of memory aborts, which also ends the sandbox. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/base/cleanup.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Returns its argument, or aborts if an allocating library call gave NULL. */
NEVER_NULL void *must_alloc(void *memory);

/* The caller frees each result. */
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF(1, 0) char *xvasprintf(const char *format, va_list arguments);

/* In a function whose last named parameter is format: its text, which the caller frees. */
#define FORMAT_ARGUMENTS(format)                                                                   \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		char *text_ = xvasprintf(format, arguments_);                                      \
		va_end(arguments_);                                                                \
		text_;                                                                             \
	})

/* Runs the next statement for each part of a text, empty ones too. A part lasts as the loop does.
 */
#define PARTS_EACH(part, text, separators)                                                         \
	for (char *part##_copy AUTO_FREE = xstrdup(text), *part##_rest = part##_copy, *(part);     \
	     ((part) = strsep(&part##_rest, separators));)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ARRAY_EACH(item, array)                                                                    \
	for (__typeof__ (&(array)[0])(item) = (array); (item) < (array) + ARRAY_SIZE(array);       \
	     (item)++)

/* A zeroed vector is empty. Release it with free(vector.items). A push may move the items. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

#define VEC_PUSH(vec, ...)                                                                         \
	({                                                                                         \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                   \
		(vec)->items =                                                                     \
			vec_grow((vec)->items, (vec)->count, &(vec)->capacity, sizeof(pushed_));   \
		(vec)->items[(vec)->count] = pushed_;                                              \
		&(vec)->items[(vec)->count++];                                                     \
	})

#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__ (&*(vec)->items)(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

NEVER_NULL void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* A list that owns its strings. Once it has any, items is NULL-terminated, as execve wants. */
struct strings {
	char **items;
	size_t count, capacity;
};

void strings_add(struct strings *list, const char *text);
PRINTF(2, 3) void strings_addf(struct strings *list, const char *format, ...);
/* False for NULL. */
bool strings_has(const struct strings *list, const char *text);
void strings_sort(struct strings *list);
void strings_clear(struct strings *list);
