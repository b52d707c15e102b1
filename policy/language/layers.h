/* Layers while they are being gathered: each file, preset or module is one. */
#pragma once

#include "policy/language/policy.h"

struct layers {
	struct statements *items;
	size_t count, capacity;
};

void layers_clear(struct layers *layers);

/* Appends list as a layer, with what its `profile` stands for, and leaves it empty. */
MUST_CHECK int layers_add(struct layers *layers, struct statements *list, struct error *err);

/* Reads a file of the user's or the project's and appends its layers. reader->name is set here.
 * A missing file gives -ENOENT and no message. */
MUST_CHECK int layers_add_file(struct layers *layers, struct policy *policy, struct reader reader,
			       const char *path, struct error *err);

/* Appends a file of policy/data to list. */
MUST_CHECK int layers_read_shipped(struct statements *list, const struct reader *reader,
				   const char *folder, const char *name, struct error *err);

/* The last statement of a kind, or NULL. */
const struct statement *layers_last(const struct layers *layers, enum directive_id id);

/* Moves the layers of from into layers, in front of the one at index. */
void layers_insert(struct layers *layers, size_t index, struct layers *from);
