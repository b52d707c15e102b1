/* The directives in a record's header, checked for form. */
#pragma once

#include "policy/language/statement.h"
#include "supervisor/record/record.h"

struct recorded {
	enum directive_id id;
	char *operand;
	const char *source; /* borrowed from the record */
	unsigned layer;
	enum strength strength;
	enum manner manner;
};

struct recorded_policy {
	VEC(struct recorded) directives;
	bool hermetic, minimal_host;
	unsigned bundle_layer; /* the one that named --hermetic */
};

/* Release *ret with recorded_clear(), also after a failure. */
MUST_CHECK int recorded_read(const struct record *record, struct recorded_policy *ret,
			     struct error *err);
void recorded_clear(struct recorded_policy *policy);
