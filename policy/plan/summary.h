/* What a person who reviews a plan wants to know, for both forms of the dry run. Callers free. */
#pragma once

#include "policy/plan/plan.h"

const char *network_mode_name(enum network_mode mode);

/* For each mount, the number (from 1) of the mount that it lies on, or 0. */
NEVER_NULL size_t *plan_covered_mounts(const struct plan *plan);

struct strings plan_variable_names(const struct plan *plan);

/* The command, with *** where it holds the value of a variable that is passed. */
struct strings plan_public_command(const struct plan *plan);

/* Sentences on the ways in and out that the plan leaves open. Not yet escaped. */
struct strings plan_exposure(const struct plan *plan);
