/* Why bwrap got no usable user namespace. Distributions withhold them in several ways. */
#pragma once

#include "common/base/error.h"

/* Adds the likeliest cause and its fix, and yields -EPERM. */
int userns_explain(struct error *err);
