/* The part of plan_amend() that is about files. */
#pragma once

#include "common/base/path.h"
#include "common/base/tree.h"
#include "policy/compile/amend.h"

static inline bool statement_grants_files(const struct statement *statement)
{
	return statement->id == D_RO || statement->id == D_RW;
}

/* Fills in the new plan's regions and mounts, and the amendment's account of what differs. */
MUST_CHECK int amend_files(const struct amendment_request *request, struct amendment *amendment,
			   struct error *err);
