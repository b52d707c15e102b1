/* What Agent Safehouse's users type and export, beyond the rows of options.c. */
#pragma once

#include "supervisor/cli/options.h"

/* Takes in the SAFEHOUSE_ variables, below what the command line has said. */
MUST_CHECK int safehouse_read_variables(struct options *options, struct error *err);

/* 1 or 0 for a word such as "true" or "off", else -EINVAL. name is for the message. */
MUST_CHECK int safehouse_truth(const char *name, const char *word, struct error *err);

/* Catches an --env that was meant as Safehouse's. operand is NULL if it has none. */
MUST_CHECK int safehouse_check_env(struct options *options, const char *operand, struct error *err);

/* Loads the policy, with the project's .safehouse if that is trusted or was approved. */
MUST_CHECK int safehouse_load_policy(struct options *options, struct policy **ret,
				     struct error *err);
