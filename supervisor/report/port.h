/* A refused lookup comes before its connection, so no event has the port. The command line of the
 * program that asked often does. */
#pragma once

#include "supervisor/record/record.h"

/* The port that a refused lookup was for; 0 unless every program that may have made it names that
 * one alone. */
unsigned port_wanted(const struct record *record, const struct record_access *access);
