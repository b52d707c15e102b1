/* Which sensor a run gets. */
#pragma once

#include "policy/plan/plan.h"

struct sensor_choice {
	enum sensor sensor; /* never SENSOR_AUTO */
	bool listener;	    /* whether the filter can trap calls */
};

/* The best one that looks available, without starting anything. tracer is limen-trace's path, or
 * NULL if it has been tried and failed. Fails if the plan needs what cannot be had. */
MUST_CHECK int sensor_choose(const struct plan *plan, const char *tracer, struct sensor_choice *ret,
			     struct error *err);
