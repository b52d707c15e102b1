/* Reading a `grant` line. */
#pragma once

#include "supervisor/record/record.h"

/* False if the line is damaged. */
bool grant_take(struct record *record, json_t *line);
