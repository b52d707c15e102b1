/* --add-denied: the narrowest grants for what the runs were refused. A job chooses what it asks
 * for, so whatever could do harm is listed for the user instead. */
#include <string.h>

#include "common/base/path.h"
#include "policy/advice/permit.h"
#include "policy/host/resolve.h"
#include "policy/tighten/draft.h"

struct proposals {
	struct draft *draft;
	struct strings alerts; /* their targets */
	struct area reads, writes;
};

static const char *doubt_about_path(const struct proposals *all, const struct use *use,
				    const char *path)
{
	AUTO_RESOLUTION struct resolution target = resolve_path(path, NULL);

	if (path_set_has(&all->alerts, path) || path_set_has_below(&all->alerts, path))
		return "it holds the target of an alert";
	if (cover_is_crossroads(path, all->draft->home))
		return "the grant would be too wide";
	if (target.links.count)
		return "it leads through a link";
	if (use->op == OP_PROBE && !target.error && S_ISDIR(target.status.st_mode))
		return "the folder was only looked at";
	return NULL;
}

/* Why a permit is not proposed, or NULL. */
static const char *doubt(const struct proposals *all, const struct pending *pending,
			 const struct permit *permit)
{
	enum directive_id id = permit->directive;
	const struct use *use = &pending->use;
	const struct rule *rule = &pending->run->plan->rules.items[use->rule];

	if (use->level == LEVEL_ALERT || path_set_has(&all->alerts, use->target))
		return "an alert";
	if (stated_as(rule) == D_HIDE || stated_as(rule) == D_NET_DENY ||
	    stated_as(rule) == D_GIT_CONFIG)
		return "a rule forbids it";
	if (id == D_RO || id == D_RW)
		return doubt_about_path(all, use, permit->operand)
			       ?: permit->maker ? "it has to exist first"
						: NULL;
	if (id == D_NET)
		return strchr(permit->operand, '*') ? "not a host's name" : NULL;
	return id == D_CWD || id == D_PERSIST || id == D_HOST_PORT
		       ? NULL
		       : "the grant would be far-reaching";
}

static void leave_to_user(struct draft *draft, const struct refusal *refusal, const char *why)
{
	AUTO_FREE char *target = draft_show(draft, refusal->target);
	AUTO_FREE char *option = permit_option(refusal);

	strings_addf(&draft->undecided, "%s %s: %s%s%s", op_names[refusal->op], target, why,
		     option ? "; it takes " : "", option ? option : "");
}

static void propose(struct proposals *all, const struct pending *pending)
{
	struct draft *draft = all->draft;
	const struct use *use = &pending->use;
	const struct refusal refusal = {
		.op = use->op,
		.target = use->target,
		.rule = &pending->run->plan->rules.items[use->rule],
		.home = draft->home,
		.project = draft->project,
		.missing = use->created,
		.directory = use->directory,
		.diverted = use->verdict == VERDICT_DIVERTED,
	};
	struct permit permit = permit_for(&refusal);
	AUTO_FREE char *operand = permit.operand;
	enum directive_id id = permit.directive;
	const char *why = doubt(all, pending, &permit);

	if (id == D_NONE && use->target[0] == '/')
		return;
	draft->proposes_host |= id == D_NET && !why;
	if (why)
		leave_to_user(draft, &refusal, why);
	else if (id == D_RO || id == D_RW)
		strings_add(id == D_RO ? &all->reads.needs : &all->writes.needs, operand);
	else if (id == D_CWD)
		draft->cwd_mode = CWD_WRITE;
	else if (id != D_NET || !draft->used_host_network)
		draft_add(draft, SECTION_PROPOSED, id, operand);
}

/* Drops the paths that a proposed `rw` holds, which would otherwise stay read-only within it. */
static void yield_to(struct strings *grants, const struct strings *proposed)
{
	struct strings kept = { 0 };

	VEC_EACH(path, grants)
		if (!path_set_holder(proposed, *path))
			strings_add(&kept, *path);
	strings_clear(grants);
	*grants = kept;
}

void draft_proposals(struct draft *draft)
{
	char root[] = "/";
	struct proposals all = { draft, .reads = { .root = root },
				 .writes = { .root = root, .write = true } };

	VEC_EACH(pending, &draft->refused)
		if (pending->use.level == LEVEL_ALERT)
			strings_add(&all.alerts, pending->use.target);
	path_set_sort(&all.alerts);
	VEC_EACH(pending, &draft->refused)
		if (pending->use.level >= LEVEL_NOTICE)
			propose(&all, pending);
	path_set_sort(&draft->undecided);

	cover_choose(&all.writes, 1, true, draft->home, SIZE_MAX);
	cover_choose(&all.reads, 1, false, draft->home, SIZE_MAX);
	yield_to(&all.reads.grants, &all.writes.grants);
	yield_to(&draft->readable, &all.writes.grants);
	yield_to(&draft->writable, &all.writes.grants);
	VEC_EACH(path, &all.writes.grants)
		draft_add(draft, SECTION_PROPOSED, D_RW, *path);
	VEC_EACH(path, &all.reads.grants)
		draft_add(draft, SECTION_PROPOSED, D_RO, *path);

	draft->proposed_writable = all.writes.grants;
	draft->proposed_readable = all.reads.grants;
	strings_clear(&all.alerts);
	strings_clear(&all.reads.needs);
	strings_clear(&all.writes.needs);
}
