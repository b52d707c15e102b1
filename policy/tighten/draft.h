/* What the steps of tightening share: first what the runs did, then the lines that follow from it.
 */
#pragma once

#include "policy/tighten/cover.h"
#include "policy/tighten/past_run.h"
#include "policy/tighten/path_set.h"
#include "policy/tighten/tighten.h"

/* In the order of the file. */
enum section {
	SECTION_PROFILE,
	SECTION_PROJECT,
	SECTION_FRAME,
	SECTION_MODULES,
	SECTION_WRITTEN,
	SECTION_READ,
	SECTION_NETWORK,
	SECTION_KEPT,
	SECTION_PROPOSED,
	SECTION_COUNT,
};

/* An access that can only be dealt with once all are known. */
struct pending {
	const struct past_run *run;
	struct use use; /* owns its target */
};

struct draft {
	char *home, *project;
	VEC(struct past_run *) past_runs;

	/* What the runs did. Lists of paths become path sets when the runs are in. */
	VEC(struct pending) files, refused;
	struct strings touched; /* allowed paths whose contents were used */
	struct strings created, links;
	struct strings endpoints, names, ports; /* reached by a rule; looked up; listened on */
	bool used_host_network, read_resolver, read_git_settings, wrote_git_config;
	enum cwd_mode cwd_mode;

	/* The new policy. */
	struct strings minimal;		   /* what `host minimal` shows */
	struct strings writable, readable; /* the paths of its `rw` and `ro` lines */
	struct strings proposed_writable, proposed_readable;
	bool proposes_host;
	struct strings modules; /* the names of those that stay */
	struct strings lines[SECTION_COUNT];
	struct strings notes;	  /* safe to print */
	struct strings undecided; /* denials that are left to the user; safe to print */
};

/* The steps, in order. */
void draft_modules(struct draft *draft);
void draft_carry_over(struct draft *draft);
void draft_files(struct draft *draft);
void draft_links(struct draft *draft);
void draft_proposals(struct draft *draft);
void draft_grants(struct draft *draft);
void draft_hides(struct draft *draft);
void draft_network(struct draft *draft);
void draft_keys(struct draft *draft);
NEVER_NULL char *draft_account(const struct draft *draft);

/* A directive as a line of policy. An absolute operand is taken for a path. The caller frees. */
NEVER_NULL char *draft_line(const struct draft *draft, enum directive_id id, const char *operand);

/* Adds that line. The policy will have it only once. */
void draft_add(struct draft *draft, enum section section, enum directive_id id,
	       const char *operand);
bool draft_has(const struct draft *draft, const char *line);

/* A path or host as people read it. The caller frees. */
NEVER_NULL char *draft_show(const struct draft *draft, const char *target);

/* Adds a note that names the first few targets after its words, unless there are none. */
void draft_note_list(struct draft *draft, const char *words, struct strings *targets);
