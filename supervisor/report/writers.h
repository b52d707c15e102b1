/* Permits must work together. Beside `--rw PATH` an `--ro PATH` is an error, and one for a file
 * that is to be removed keeps it there. So such a refused look takes the permit of the refused
 * change. */
#pragma once

#include "supervisor/report/report.h"

/* Sets each row's `writer`, once the rows are in their final order. */
void writers_find(struct report *report);
