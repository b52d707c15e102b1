/* One path of one call: resolves it, gathers the facts, and asks the judge. */
#pragma once

#include "supervisor/call/trap.h"
#include "supervisor/record/audit.h"
#include "supervisor/resolve/walk.h"
#include "supervisor/sense/agent_settings.h"
#include "supervisor/sense/effect.h"
#include "supervisor/sense/repositories.h"

/* A call, who made it, and the means to look into it. */
struct call_context {
	const struct plan *plan;
	struct audit *audit;
	struct files *files;
	struct repositories *repositories;
	struct agent_settings *agent_settings;
	struct effect_watch *effect; /* or NULL */
	struct node **own_scratch;   /* the names in /tmp that the run made and the host has too */
	const struct view *view;     /* as in struct walk_request */
	const struct trap *caller;   /* if it is stopped */
	program_id program;
	const struct call *call;
};

struct question {
	enum op op;
	enum intent intent;
	enum walk_end end;
	struct call_path path;
	bool finished; /* the call's error says something about this path */
	int error;
	bool brings_folder, gains_name; /* as in struct attempt */
};

struct answer {
	enum walk_outcome outcome;
	struct access access; /* VERDICT_NONE if there is nothing to record */
	struct walk_result walk;
};

void examine(const struct call_context *cx, const struct question *question, struct answer *answer);

/* Puts the answer in the audit, if it holds anything. */
void answer_record(const struct call_context *cx, const struct answer *answer);
