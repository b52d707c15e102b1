/* Why bwrap got no usable user namespace. Distributions withhold them in several ways. */
#pragma once

#include "common/base/error.h"

/* Adds the likeliest cause and its fix, and yields -EPERM. */
int userns_explain(struct error *err);

/* The same, where a sandbox starts but none can start inside it. */
int userns_explain_nesting(struct error *err);
