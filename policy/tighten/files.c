/* Narrows `ro`, `rw`, `home read` and `host read` to the paths that the runs needed. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/tighten/draft.h"

/* With the frame and the headings, these keep a policy within 40 lines where that can be done. */
enum {
	LINE_BUDGET = 22,
	FEWEST_READ_LINES = 8,
	WRITE_LINES = 6,
	SYSFS_DEPTH = 3,
};

struct narrowing {
	struct draft *draft;
	VEC(struct area) areas;
	struct strings moved_in;      /* the roots of areas in which a name was removed */
	struct strings wide_listings; /* who listed each folder of unlisted */
	struct strings unlisted, unmade, unentered; /* what cannot be granted, for the notes */
};

static struct area *find_area(struct narrowing *work, const char *root, bool named, bool write)
{
	VEC_EACH(area, &work->areas) {
		if (area->write == write && strcmp(area->root, root) == 0) {
			area->named |= named;
			return area;
		}
	}
	return VEC_PUSH(&work->areas, { .root = xstrdup(root), .named = named, .write = write });
}

/* NULL unless the path was reached through a rule that is being narrowed. */
static struct area *area_of(struct narrowing *work, const struct pending *pending, bool write)
{
	const struct past_run *run = pending->run;
	const struct region *region = plan_region(run->plan, pending->use.target);
	const struct rule *rule = &run->plan->rules.items[region->rule];
	bool named = (stated_as(rule) == D_RO || stated_as(rule) == D_RW) && rule_was_chosen(rule);

	if ((!named && stated_as(rule) != D_HOME && stated_as(rule) != D_HOST) ||
	    (write && !judge_allows(run->plan, region, OP_WRITE)))
		return NULL;
	/* Pinned folders are regions of their own, and so are second names for part of a grant. */
	for (;;) {
		AUTO_FREE char *parent = path_parent(region->path);
		const struct region *outer = plan_region(run->plan, parent);
		const struct rule *around = &run->plan->rules.items[outer->rule];
		bool second_name = region->alias && rule_was_chosen(around) &&
				   stated_as(around) == stated_as(rule);

		if (outer == region || (outer->rule != region->rule && !second_name))
			return find_area(work, region->path, named, write);
		region = outer;
	}
}

/* A file is granted with its folder: the next run may create it where this one overwrote it. */
static void add_write(struct narrowing *work, struct area *area, const struct use *use)
{
	const struct draft *draft = work->draft;
	AUTO_FREE char *path = xstrdup(use->target);
	bool is_folder = false;

	while (!is_folder || path_set_has(&draft->created, path)) {
		AUTO_FREE char *parent = path_parent(path);

		if (!cover_may_grant(area, parent, draft->home))
			break;
		free(path);
		path = TAKE(parent);
		is_folder = true;
	}
	if (strcmp(path, area->root) != 0 &&
	    (path_set_has(&draft->created, path) || (!is_folder && use->op == OP_DELETE)))
		strings_add(&work->unmade, path);
	if (use->op == OP_DELETE && !strings_has(&work->moved_in, area->root))
		strings_add(&work->moved_in, area->root);
	if (!path_within(draft->home, path) && (is_folder || access(path, F_OK) == 0))
		strings_add(&area->needs, path);
}

/* A record shows a rename as a delete and a write, and a rename cannot cross two grants. */
static void join_needs(struct area *area, const char *home)
{
	if (area->needs.count == 0)
		return;

	AUTO_FREE char *common = xstrdup(area->needs.items[0]);

	VEC_EACH(need, &area->needs) {
		while (!path_within(*need, common)) {
			path_climb(&common);
		}
	}
	if (cover_may_grant(area, common, home))
		strings_add(&area->needs, common);
}

static void choose(struct narrowing *work, bool write, size_t budget, struct strings *grants)
{
	cover_choose(work->areas.items, work->areas.count, write, work->draft->home, budget);
	VEC_EACH(area, &work->areas)
		if (area->write == write)
			VEC_EACH(grant, &area->grants)
				strings_add(grants, *grant);
	path_set_sort(grants);
}

static void narrow_writes(struct narrowing *work)
{
	VEC_EACH(pending, &work->draft->files) {
		struct area *area =
			op_changes(pending->use.op) ? area_of(work, pending, true) : NULL;

		if (area)
			add_write(work, area, &pending->use);
	}
	VEC_EACH(area, &work->areas)
		if (strings_has(&work->moved_in, area->root))
			join_needs(area, work->draft->home);
	choose(work, true, WRITE_LINES, &work->draft->writable);
}

static bool is_empty(const char *folder)
{
	AUTO(strings_clear) struct strings entries = { 0 };

	return path_set_find_others(&(struct strings){ 0 }, folder, &entries) && entries.count == 0;
}

/* Names deep in sysfs differ between machines and between logins, and an npm package loads its
 * parts as the need arises. Both are granted from further up. */
static char *generalise(const char *path)
{
	static const char packages[] = "/node_modules";
	const char *end = strstr(path, "/node_modules/");
	int depth = 0;

	if (path_within(path, "/sys")) {
		end = path;
		depth = SYSFS_DEPTH;
	} else if (end) {
		end += strlen(packages);
		depth = end[1] == '@' ? 2 : 1;
	}
	for (; depth > 0 && *end; depth--)
		end = strchrnul(end + 1, '/');
	return end ? xstrndup(path, (size_t)(end - path)) : xstrdup(path);
}

static char *name_listing(const struct use *use, const char *folder)
{
	return xasprintf("%s:%s", use->exe ?: "", folder);
}

/* `ls -l` or a glob looks at whatever a folder holds, and has no need of what it does not find.
 * Another program that looks at the same entry has asked for it by name. */
static bool was_come_across(const struct narrowing *work, const struct use *use)
{
	AUTO_FREE char *parent = path_parent(use->target);
	AUTO_FREE char *listing = name_listing(use, parent);

	return use->op == OP_PROBE && !use->link && path_set_has(&work->wide_listings, listing);
}

static void add_read(struct narrowing *work, struct area *area, const struct use *use)
{
	const struct draft *draft = work->draft;
	const char *path = use->target;
	struct stat file;
	bool is_folder = !use->link && (use->directory || use->op == OP_LIST ||
					(lstat(path, &file) == 0 && S_ISDIR(file.st_mode)));
	bool is_root = area->named && strcmp(path, area->root) == 0;
	bool may_grant = cover_may_grant(area, path, draft->home) &&
			 (is_root || !path_within(draft->project, path));
	AUTO_FREE char *general = generalise(path);

	if (strcmp(general, path) != 0 && cover_may_grant(area, general, draft->home)) {
		strings_add(&area->needs, general);
	} else if (is_folder && use->op == OP_PROBE) {
		/* A folder on the way to something else is there anyway. */
		if (path_within(draft->project, path) || path_within(draft->home, path) ||
		    path_set_has_below(&draft->touched, path) ||
		    path_set_has_below(&draft->minimal, path))
			return;
		if (may_grant && (is_root || (is_empty(path) && !was_come_across(work, use))))
			strings_add(&area->needs, path);
		else
			strings_add(&work->unentered, path);
	} else if (!is_root && was_come_across(work, use)) {
		strings_add(&work->unentered, path);
	} else if (is_folder && !may_grant) {
		AUTO_FREE char *listing = name_listing(use, path);

		strings_add(&work->wide_listings, listing);
		strings_add(&work->unlisted, path);
	} else {
		strings_add(&area->needs, path);
	}
}

/* An `ro` inside something writable is a restriction, and stays whether or not it was read. */
static void keep_restrictions(struct narrowing *work)
{
	const struct draft *draft = work->draft;

	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(region, &(*run)->plan->regions) {
			const struct rule *rule = &(*run)->plan->rules.items[region->rule];
			bool in_project = draft->cwd_mode < CWD_READ &&
					  path_within(region->path, draft->project);

			if ((stated_as(rule) != D_RO && stated_as(rule) != D_OVERLAY) ||
			    !rule_was_chosen(rule) ||
			    path_set_has(&draft->writable, region->path) ||
			    (!in_project && !path_set_holder(&draft->writable, region->path)))
				continue;
			if (stated_as(rule) == D_RO || !past_run_used(*run, rule))
				strings_add(&find_area(work, region->path, true, false)->needs,
					    region->path);
		}
	}
}

/* Whether a grant that is already chosen, and does not reach past the area, shows the path. */
static bool is_covered(const struct area *area, const struct strings *grants, const char *path)
{
	const char *holder = path_set_holder(grants, path);

	return holder && path_within(holder, area->root);
}

static void add_reads(struct narrowing *work, bool probes)
{
	const struct draft *draft = work->draft;

	VEC_EACH(pending, &draft->files) {
		const struct use *use = &pending->use;
		bool wanted = !op_changes(use->op) && (use->op == OP_PROBE) == probes;
		struct area *area = wanted ? area_of(work, pending, false) : NULL;

		if (area && !is_covered(area, &draft->writable, use->target))
			add_read(work, area, use);
	}
}

static void narrow_reads(struct narrowing *work)
{
	struct draft *draft = work->draft;
	size_t spent = draft->writable.count + draft->lines[SECTION_MODULES].count +
		       draft->lines[SECTION_KEPT].count + draft->endpoints.count;

	add_reads(work, false);
	path_set_sort(&work->wide_listings);
	add_reads(work, true);
	keep_restrictions(work);
	choose(work, false,
	       spent + FEWEST_READ_LINES < LINE_BUDGET ? LINE_BUDGET - spent : FEWEST_READ_LINES,
	       &draft->readable);
}

static void note_hidden_paths(struct narrowing *work)
{
	struct draft *draft = work->draft;
	AUTO(strings_clear) struct strings gone = { 0 };

	VEC_EACH(path, &work->unentered)
		if (!path_set_holder(&draft->readable, *path))
			strings_add(&gone, *path);
	draft_note_list(draft, "Only looked at, and hidden from now on", &gone);
	draft_note_list(draft, "Listed, but too wide to grant, so the listing will be shorter",
			&work->unlisted);
	draft_note_list(draft,
			"Created or removed in a folder too wide to grant; such a path is kept "
			"only while it exists, and cannot be replaced or removed",
			&work->unmade);
}

void draft_files(struct draft *draft)
{
	struct narrowing work = { .draft = draft };

	narrow_writes(&work);
	narrow_reads(&work);
	note_hidden_paths(&work);

	VEC_EACH(area, &work.areas) {
		free(area->root);
		strings_clear(&area->needs);
		strings_clear(&area->grants);
	}
	free(work.areas.items);
	strings_clear(&work.moved_in);
	strings_clear(&work.wide_listings);
	strings_clear(&work.unlisted);
	strings_clear(&work.unmade);
	strings_clear(&work.unentered);
}

void draft_grants(struct draft *draft)
{
	VEC_EACH(path, &draft->writable)
		draft_add(draft, SECTION_WRITTEN, D_RW, *path);
	VEC_EACH(path, &draft->readable)
		draft_add(draft, SECTION_READ, D_RO, *path);
}
