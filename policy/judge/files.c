#include "policy/judge/files.h"

#include <fnmatch.h>

#include "common/base/path.h"
#include "policy/plan/executed.h"

struct trial {
	const struct plan *plan;
	const struct region *region;
	const struct attempt *attempt;
};

static enum intent intent_of(const struct attempt *attempt)
{
	if (attempt->op == OP_LISTEN)
		return INTENT_EXCLUSIVE;
	return attempt->op == OP_WRITE ? attempt->intent : INTENT_USE;
}

/* Whether the call has something to act on, given what one side holds. */
static bool takes_effect(const struct attempt *attempt, enum presence presence)
{
	if (exists(presence))
		return intent_of(attempt) != INTENT_EXCLUSIVE;
	return presence == PRESENCE_MISSING && intent_of(attempt) != INTENT_USE;
}

static struct judgement verdict(const struct trial *trial, enum verdict verdict)
{
	return (struct judgement){ .verdict = verdict, .rule = trial->region->rule };
}

static struct judgement alert(struct judgement judgement, const char *reason)
{
	judgement.level = LEVEL_ALERT;
	judgement.reason = reason;
	return judgement;
}

static bool suits(const struct mark *mark, size_t matched, const struct attempt *attempt)
{
	if (mark->note &&
	    (!attempt->program || fnmatch(mark->note, path_name(attempt->program), 0) != 0))
		return false;
	/* mkdir -p passes through ~/.config on the way to what matters. */
	if (mark->occasion == OCCASION_LOOKUP && attempt->op == OP_WRITE)
		return !attempt->path[matched] && attempt->intent == INTENT_EXCLUSIVE &&
		       !mark->glob.parts.count;
	if (mark->occasion == OCCASION_LOOKUP)
		return !attempt->path[matched] && !op_changes(attempt->op) &&
		       attempt->op != OP_EXEC && (attempt->op != OP_READ || mark->glob.deep);
	return mark->occasion == OCCASION_ANY ||
	       (!op_changes(attempt->op) && attempt->op != OP_CONNECT);
}

/* With alarming set, the user's own `routine` rules do not count, and the catalogue's only where
 * they name the program or where nothing is at stake. */
static bool is_routine(const struct trial *trial, bool alarming)
{
	const struct attempt *attempt = trial->attempt;
	bool harmless = attempt->op == OP_CONNECT ||
			(!op_changes(attempt->op) && !exists(attempt->on_host));

	for (const struct node *node = tree_descend(trial->plan->routine, attempt->path); node;
	     node = node->parent) {
		for (const struct mark *mark = node->value; mark; mark = mark->next) {
			size_t matched = mark_match(mark, node, attempt->path);

			if (!matched || !suits(mark, matched, attempt))
				continue;
			if (!alarming || mark->lowers_alert || mark->note ||
			    (mark->catalogued && harmless))
				return true;
		}
	}
	return false;
}

/* What says that this change is to something that runs outside the sandbox, or NULL. */
static const struct mark *executed_mark(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;

	if (!op_changes(attempt->op) && !attempt->gains_name)
		return NULL;
	VEC_EACH(link, &trial->plan->hard_links)
		if (attempt->op == OP_WRITE && link->inode == attempt->inode &&
		    link->device == attempt->device)
			return link->mark;
	return executed_find(trial->plan, attempt->path, attempt->brings_folder);
}

/* What would make a denial an alert, or NULL. */
static const char *alarm_for(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	const struct mark *mark = executed_mark(trial);

	if (attempt->op == OP_CONNECT)
		return "a socket of the host";
	if (!mark || mark->level != LEVEL_ALERT)
		mark = marks_find(trial->plan->secrets, attempt->path, NULL);
	return mark ? mark->note : NULL;
}

/* Many tools ask whether ~/.docker is there before they decide that they do not need it. */
static bool only_glances_at_secret(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	size_t length;

	return attempt->op == OP_PROBE && attempt->on_host != PRESENCE_FILE &&
	       marks_find(trial->plan->secrets, attempt->path, &length) && !attempt->path[length];
}

/* Programs look for their scratch files before they make them, and the host has its own. */
static bool only_looks_in_scratch(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;

	return region_is_temporary(trial->region) &&
	       (attempt->op == OP_PROBE || intent_of(attempt) == INTENT_EXCLUSIVE);
}

static struct judgement finding(const struct trial *trial, enum verdict kind)
{
	const struct mark *hide =
		plan_hiding_mark(trial->plan, trial->region, trial->attempt->path);
	struct judgement judgement = verdict(trial, kind);
	const char *alarm = alarm_for(trial);

	if (hide)
		judgement.rule = hide->rule;
	judgement.level = LEVEL_NOTICE;
	if (is_routine(trial, alarm) || only_glances_at_secret(trial) ||
	    (!alarm && !hide && only_looks_in_scratch(trial)))
		judgement.level = LEVEL_ROUTINE;
	else if (alarm)
		judgement = alert(judgement, alarm);
	return judgement;
}

/* The sandbox found nothing. That is a denial if the host has something, or keeps secrets there. */
static struct judgement judge_unseen(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	/* Tools look for a file in their own ~/.ssh before they write it. */
	bool own_business =
		trial->region->host && (attempt->op == OP_PROBE || op_changes(attempt->op));
	bool same_name_only = attempt->in_own_folder && attempt->op != OP_CONNECT;

	if (!same_name_only &&
	    (exists(attempt->on_host) || takes_effect(attempt, attempt->on_host)))
		return finding(trial, VERDICT_DENIED);
	if (!own_business && attempt->op != OP_CONNECT &&
	    marks_find(trial->plan->secrets, attempt->path, NULL))
		return finding(trial, VERDICT_DENIED);
	return verdict(trial, VERDICT_NONE);
}

/* A call that reaches a file of the host. */
static struct judgement judge_reached(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	struct judgement allowed = verdict(trial, VERDICT_ALLOWED);

	if (attempt->op == OP_PROBE)
		return allowed;

	const struct mark *mark = plan_hiding_mark(trial->plan, trial->region, attempt->path);

	if (mark && !mark->dormant) {
		allowed.rule = mark->rule;
		return alert(allowed, "meant to be hidden, but it did not exist at the start");
	}
	if (attempt->op == OP_DELETE && plan_is_vital_to_git(trial->plan, attempt->path))
		return alert(allowed, "the git repository cannot do without it");
	mark = executed_mark(trial);
	if (mark && (mark->kept || !trial->region->host)) {
		allowed.level = mark->level;
		allowed.reason = mark->note;
	}
	return allowed;
}

static struct judgement judge_visible(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	bool read_only = trial->region->right == RIGHT_READ;
	/* A recursive mkdir tries the deepest folder first, and may then make the parents. */
	bool too_early = !read_only && intent_of(attempt) == INTENT_EXCLUSIVE;

	if (!takes_effect(attempt, attempt->inside))
		return trial->region->host && !exists(attempt->inside) && !too_early
			       ? judge_unseen(trial)
			       : verdict(trial, VERDICT_NONE);
	if (read_only && attempt->op == OP_CONNECT)
		return attempt->inside == PRESENCE_SPECIAL ? finding(trial, VERDICT_DENIED)
							   : verdict(trial, VERDICT_NONE);
	if (read_only && op_changes(attempt->op) &&
	    (attempt->inside != PRESENCE_SPECIAL || attempt->op == OP_DELETE))
		return finding(trial, VERDICT_DENIED);
	return attempt->refused_by_mode ? verdict(trial, VERDICT_NONE) : judge_reached(trial);
}

static struct judgement judge_fresh(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	enum right right = trial->region->right;

	if (!takes_effect(attempt, attempt->inside))
		return exists(attempt->inside) ? verdict(trial, VERDICT_NONE) : judge_unseen(trial);
	if (op_changes(attempt->op) && right == RIGHT_ABSENT)
		return finding(trial, VERDICT_DENIED);
	if (attempt->refused_by_mode)
		return verdict(trial, VERDICT_NONE);
	if (attempt->op == OP_WRITE && right == RIGHT_THROWAWAY)
		return finding(trial, VERDICT_DIVERTED);
	return verdict(trial, VERDICT_ALLOWED);
}

static struct judgement judge_masked(const struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	bool is_mask = !attempt->path[strlen(trial->region->path)];

	if (attempt->unmasked)
		return alert(verdict(trial, VERDICT_ALLOWED),
			     "hidden, but the host replaced it and its mask fell off");
	/* The mask itself and the folders on the way to a grant can be seen, though not opened. */
	if (is_mask || exists(attempt->inside)) {
		if (attempt->op == OP_PROBE)
			return verdict(trial, VERDICT_ALLOWED);
		return intent_of(attempt) == INTENT_EXCLUSIVE ? verdict(trial, VERDICT_NONE)
							      : finding(trial, VERDICT_DENIED);
	}
	return intent_of(attempt) != INTENT_USE ? finding(trial, VERDICT_DENIED)
						: judge_unseen(trial);
}

bool judge_needs_host(const struct region *region, const struct attempt *attempt)
{
	if (region->right == RIGHT_MASKED)
		return true;
	if (right_is_visible(region->right) && !region->host)
		return false;
	return !exists(attempt->inside) && !takes_effect(attempt, attempt->inside);
}

struct judgement judge_path(const struct plan *plan, const struct region *region,
			    const struct attempt *attempt)
{
	struct trial trial = { plan, region, attempt };

	switch (region->right) {
	case RIGHT_WRITE:
	case RIGHT_READ:
	case RIGHT_OVERLAY:
		return judge_visible(&trial);
	case RIGHT_SCRATCH:
	case RIGHT_THROWAWAY:
	case RIGHT_ABSENT:
		return judge_fresh(&trial);
	case RIGHT_MASKED:
		return judge_masked(&trial);
	default:
		return verdict(&trial, exists(attempt->inside) && !attempt->refused_by_mode
					       ? VERDICT_ALLOWED
					       : VERDICT_NONE);
	}
}

bool judge_allows(const struct plan *plan, const struct region *region, enum op op)
{
	bool shown = right_is_visible(region->right) && !region->host;
	struct attempt attempt = { .op = op,
				   .intent = op == OP_WRITE ? INTENT_CREATE : INTENT_USE,
				   .path = region->path,
				   .inside = shown ? PRESENCE_FILE : PRESENCE_MISSING,
				   .on_host = PRESENCE_FILE };

	return judge_path(plan, region, &attempt).verdict == VERDICT_ALLOWED;
}
