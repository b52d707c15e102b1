#pragma once

#include <stdio.h>

/* The one screen that `limen --help` shows. Returns an exit status. */
int help_print(FILE *out);
