/* Scope-bound ownership, and the attributes that let the compiler check our calls. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

#define AUTO(destructor) __attribute__((cleanup(destructor)))
#define AUTO_FREE AUTO(free_slot)
#define AUTO_CLOSE AUTO(close_slot)
#define AUTO_FCLOSE AUTO(fclose_slot)
#define AUTO_CLOSEDIR AUTO(closedir_slot)

/* Defines DESTRUCTOR_slot, for use as AUTO(DESTRUCTOR_slot). The destructor accepts NULL. */
#define DEFINE_SLOT(type, destructor)                                                              \
	static inline void destructor##_slot(__typeof__(type) *slot)                               \
	{                                                                                          \
		destructor(*slot);                                                                 \
	}

/* Yields a pointer and leaves NULL, so that its cleanup does nothing. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline int take_fd(int *slot)
{
	int fd = *slot;

	*slot = -1;
	return fd;
}

static inline void free_slot(void *slot)
{
	free(*(void **)slot);
}

static inline void close_slot(int *slot)
{
	int saved = errno;

	if (*slot >= 0)
		close(take_fd(slot));
	errno = saved;
}

static inline void fclose_slot(FILE **slot)
{
	if (*slot)
		fclose(*slot);
}

static inline void closedir_slot(DIR **slot)
{
	if (*slot)
		closedir(*slot);
}

/* For a parameter that a callback has no use for. */
#define UNUSED __attribute__((unused))
