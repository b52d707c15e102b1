#include "common/base/alloc.h"

#include <string.h>

void *must_alloc(void *memory)
{
	if (!memory) {
		fputs("limen: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return must_alloc(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return must_alloc(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return must_alloc(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return must_alloc(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	return FORMAT_ARGUMENTS(format);
}

void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count < 4 ? 8 : count * 2;
	return must_alloc(reallocarray(items, *capacity, item_size));
}

static void strings_adopt(struct strings *list, char *text)
{
	list->items = vec_grow(list->items, list->count + 1, &list->capacity, sizeof(char *));
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
	strings_adopt(list, xstrdup(text));
}

void strings_addf(struct strings *list, const char *format, ...)
{
	strings_adopt(list, FORMAT_ARGUMENTS(format));
}

bool strings_has(const struct strings *list, const char *text)
{
	VEC_EACH(item, list)
		if (text && strcmp(*item, text) == 0)
			return true;
	return false;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), by_text);
}

void strings_clear(struct strings *list)
{
	VEC_EACH(text, list)
		free(*text);
	free(list->items);
	*list = (struct strings){ 0 };
}
