/* Permits must work together. Beside `--rw PATH` an `--ro PATH` is an error, and one for a file
 * that is to be removed keeps it there. So such a refused look takes the permit of the refused
 * change. And a grant makes the folders that lead to it appear, so a probe of one takes the permit
 * of what the same program was refused inside it. */
#pragma once

#include "supervisor/report/report.h"

/* Sets each row's `writer` and `inner`, once the rows are in their final order. */
void writers_find(struct report *report);
