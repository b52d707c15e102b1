/* What a run does inside git folders, summed up as commits and branches. */
#pragma once

#include "common/base/table.h"
#include "supervisor/record/audit.h"
#include "supervisor/record/record.h"

struct watched_repository;

/* Zeroed, it is empty. */
struct branches {
	VEC(struct watched_repository *) repositories;
	bool overflowed;
};

/* If path is inside a git folder, the length of that folder's name; else 0. */
size_t branches_folder_length(const struct plan *plan, const char *path);

/* A call is about to change path, whose git folder is its first length bytes. If the refs must be
 * read first, returns the argument for branches_read_before(), which is slow. */
void *branches_will_change(struct branches *branches, int root, const char *path, size_t length,
			   enum record_fate fate);
void branches_read_before(void *repository);

/* A command has changed such a path. */
void branches_note(struct branches *branches, const char *path, size_t length, command_id command);

/* Once nothing runs inside: appends a line for each branch that differs. launch is the run's. */
void branches_write(struct branches *branches, const struct plan *launch, struct audit *audit);

void branches_clear(struct branches *branches);
