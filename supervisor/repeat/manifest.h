/* The manifest of a hermetic run: a hash of each file that it took in, and of each that it left. */
#pragma once

#include "supervisor/record/audit.h"

struct manifest;

/* Borrows plan, and root, which is the sandbox's. */
NEVER_NULL struct manifest *manifest_new(const struct plan *plan, int root);
void manifest_note(struct manifest *manifest, const struct access *access);

/* Once nothing runs inside: appends the `input` and `output` lines. */
void manifest_write(struct manifest *manifest, struct audit *audit);
void manifest_free(struct manifest *manifest);
