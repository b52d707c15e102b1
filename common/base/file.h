/* Whole-file reads and writes. Each returns 0 or -errno. */
#pragma once

#include <sys/types.h>

#include "common/base/alloc.h"

/* Reads to the end, or fails with -EFBIG past limit. The caller frees *ret, which ends in an
 * added NUL. size may be NULL. */
MUST_CHECK int file_read_fd(int fd, size_t limit, char **ret, size_t *size);
MUST_CHECK int file_read_at(int dir_fd, const char *path, size_t limit, char **ret, size_t *size);

MUST_CHECK int file_write_fd(int fd, const void *data, size_t size);

/* Writes to one of the kernel's files. Returns whether it could. */
PRINTF(2, 3) bool file_set(const char *path, const char *format, ...);

/* Replaces path in one step, so that a failure leaves the old contents. */
MUST_CHECK int file_replace(const char *path, const void *data, size_t size, mode_t mode);

/* Like mkdir -p. */
MUST_CHECK int file_make_dirs(const char *path, mode_t mode);

/* readdir() without . and .., and with d_type filled in on every file system. NULL at the end. */
const struct dirent *folder_next(DIR *dir);

/* The mode of folder/name, not following a link there; 0 if it is missing. */
mode_t file_mode(const char *folder, const char *name);
