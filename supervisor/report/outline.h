/* What a report says in words: its answer, and a digest of each topic. The text and the page only
 * lay this out, with the groups of group.h, so they cannot disagree. All of it is safe to print. */
#pragma once

#include "supervisor/report/effects.h"

enum topic {
	TOPIC_REFUSED, /* the text spells these two out instead */
	TOPIC_SENSITIVE,
	TOPIC_KNOWN,
	TOPIC_CHANGED,
	TOPIC_REACHED,
	TOPIC_FAILED,
	TOPIC_ROUTINE,
	TOPIC_COUNT,
};

/* Reads as "Changed  2 added in the project: a, b". */
struct digest {
	enum topic topic;
	const char *label;
	char *figure;
	const char *where; /* may be empty */
	struct strings examples;
	size_t count; /* of which those are examples; with 0, the figure is "not known" */
};

struct outline {
	char *headline;
	enum level level;	    /* of the worst that the headline counts */
	size_t counts[LEVEL_COUNT]; /* of the rows that stand out */
	bool complete, blind;
	struct effects changes;
	VEC(struct digest) digests; /* by topic; one with nothing to say is left out */
	struct strings caveats;	    /* about commands and changes */
};

/* Borrows from the report until outline_clear(). */
void outline_build(const struct report *report, struct outline *outline);
void outline_clear(struct outline *outline);

/* Whether the digest of a topic counts this row. */
bool outline_counts(enum topic topic, const struct row *row);
