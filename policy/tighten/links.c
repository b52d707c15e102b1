/* Granting a link grants what it points to, which may be more than the runs used, or something that
 * they were refused. So a link only ever becomes another name for what is granted already. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/host/resolve.h"
#include "policy/tighten/draft.h"

struct naming {
	struct draft *draft;
	struct strings readable, writable; /* the new names */
	struct strings renamed;		   /* the grants that they stand for */
	struct strings granted;		   /* the names that the old policies gave */
	struct strings stranded;
};

/* Takes the links out of the grants. They were only there so that a folder could stand for many. */
static void remove_links(struct draft *draft, struct strings *grants)
{
	struct strings kept = { 0 };
	struct stat file;

	VEC_EACH(path, grants) {
		bool is_link = lstat(*path, &file) == 0 && S_ISLNK(file.st_mode);

		strings_add(is_link ? &draft->links : &kept, *path);
	}
	strings_clear(grants);
	*grants = kept;
}

/* Whether the new policy shows a path without a line for it. What limen finds at launch depends on
 * the command, so it counts only if asked. */
static bool is_shown(const struct draft *draft, const char *path, bool count_found)
{
	if (path_set_holder(&draft->minimal, path) || path_set_holder(&draft->readable, path) ||
	    path_set_holder(&draft->writable, path) ||
	    (draft->cwd_mode != CWD_NONE && path_within(path, draft->project)))
		return true;
	VEC_EACH(run, &draft->past_runs) {
		const struct region *region = plan_region((*run)->plan, path);
		const struct rule *rule = &(*run)->plan->rules.items[region->rule];
		enum directive_id id = stated_as(rule);

		if (region->host || id == D_OVERLAY || id == D_AGENT ||
		    (strings_has(&draft->modules, module_of(rule)) && id != D_HOME &&
		     id != D_HOST) ||
		    (count_found && id == D_NONE && judge_allows((*run)->plan, region, OP_READ)))
			return true;
	}
	return false;
}

/* Names target, which lies at or beneath where link leads, by way of the link. */
static bool add_name(struct naming *naming, const char *link, const char *leads_to,
		     const char *target)
{
	const struct draft *draft = naming->draft;
	AUTO_FREE char *name = path_join(link, path_below(target, leads_to));
	bool write = false;

	VEC_EACH(run, &draft->past_runs) {
		const struct region *region = plan_region((*run)->plan, target);

		/* A grant by another name would take the place of an overlay or a device. */
		if (!judge_allows((*run)->plan, region, OP_READ) || region->right >= RIGHT_OVERLAY)
			return false;
		write |= judge_allows((*run)->plan, region, OP_WRITE);
	}
	write &= path_set_holder(&draft->writable, target) ||
		 (draft->cwd_mode == CWD_WRITE && path_within(target, draft->project));
	strings_add(write ? &naming->writable : &naming->readable, name);
	strings_add(&naming->renamed, target);
	return true;
}

static void name_by_link(struct naming *naming, const char *link)
{
	const struct draft *draft = naming->draft;
	const struct strings *sets[] = { &draft->readable, &draft->writable };
	AUTO_RESOLUTION struct resolution target = resolve_path(link, NULL);
	bool all_shown = true, named = false;

	VEC_EACH(step, &target.links)
		all_shown = all_shown &&
			    is_shown(draft, step->path, !path_set_has(&naming->granted, link));
	if (all_shown || target.error ||
	    (!path_set_has(&draft->touched, target.path) &&
	     !path_set_has_below(&draft->touched, target.path)))
		return;
	if (is_shown(draft, target.path, true)) {
		named = add_name(naming, link, target.path, target.path);
	} else if (path_within(draft->project, target.path)) {
		named = add_name(naming, link, target.path, draft->project);
	} else {
		ARRAY_EACH(set, sets)
			VEC_EACH(grant, *set)
				if (path_within(*grant, target.path))
					named |= add_name(naming, link, target.path, *grant);
	}
	if (!named)
		strings_add(&naming->stranded, link);
}

/* Replaces each grant that has other names by those. */
static void rename_grants(const struct naming *naming, struct strings *grants,
			  struct strings *names)
{
	VEC_EACH(path, grants)
		if (!path_set_has(&naming->renamed, *path))
			strings_add(names, *path);
	strings_clear(grants);
	*grants = *names;
	path_set_sort(grants);
}

void draft_links(struct draft *draft)
{
	struct naming naming = { .draft = draft };

	remove_links(draft, &draft->readable);
	remove_links(draft, &draft->writable);
	/* The links that a granted name leads through. */
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if ((stated_as(rule) == D_RO || stated_as(rule) == D_RW) &&
			    rule_was_chosen(rule) && rule->operand[0] == '/')
				strings_add(&naming.granted, rule->operand);
	path_set_sort(&naming.granted);
	VEC_EACH(name, &naming.granted)
		strings_add(&draft->links, *name);
	path_set_sort(&draft->links);
	VEC_EACH(link, &draft->links)
		name_by_link(&naming, *link);

	path_set_sort(&naming.renamed);
	rename_grants(&naming, &draft->readable, &naming.readable);
	rename_grants(&naming, &draft->writable, &naming.writable);
	draft_note_list(draft, "Links that are left out, as a grant of them would reach further",
			&naming.stranded);
	strings_clear(&naming.renamed);
	strings_clear(&naming.granted);
	strings_clear(&naming.stranded);
}
