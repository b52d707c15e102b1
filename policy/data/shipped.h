/* The files under policy/data, as they were at build time. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* The text of FOLDER/NAME, or of NAME if folder is empty. NULL if there is no such file. */
const char *shipped_text(const char *folder, const char *name);

/* Appends the names of a folder's files, sorted. */
void shipped_names(const char *folder, struct strings *names);

/* Splits the next row of a table off *rest, in place, skipping comments. Tabs separate the
 * columns, or spaces in a row without tabs. The last takes the rest; missing ones are empty. */
bool shipped_next_row(char **rest, const char **columns, size_t count);

/* Runs the next statement for each row of a file, with its columns in row[]. They last as long as
 * the loop. A missing file has no rows. */
#define SHIPPED_EACH(row, count, folder, name)                                                     \
	for (char *table_ AUTO_FREE = xstrdup(shipped_text(folder, name) ?: ""), *rest_ = table_;  \
	     rest_; rest_ = NULL)                                                                  \
		for (const char *(row)[count]; shipped_next_row(&rest_, row, count);)
