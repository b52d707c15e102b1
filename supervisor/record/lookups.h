/* The host name that each program last looked up for an address. The program itself says so. */
#pragma once

#include "supervisor/record/starts.h"

struct lookup;

/* target is ADDRESS:PORT, whose port does not count. *table starts as NULL. */
void lookups_add(struct lookup **table, program_id program, const char *target, const char *name);

/* NULL if there is none. Valid until the next is added. */
const char *lookups_find(struct lookup *table, program_id program, const char *target);

void lookups_clear(struct lookup **table);
