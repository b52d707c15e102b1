/* Before and after, for people: what went, what stays, and what that still exposes. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/resolve.h"
#include "policy/plan/summary.h"
#include "policy/tighten/draft.h"

#define NAMES_SHOWN 8
#define UNDECIDED_SHOWN 40

static void put_entry(FILE *out, const char *line, const char *remark)
{
	if (remark)
		fprintf(out, "  %-32s %s\n", line, remark);
	else
		fprintf(out, "  %s\n", line);
}

static bool is_worth_listing(const struct past_run *run, const struct rule *rule)
{
	enum directive_id id = stated_as(rule);

	if (id == D_CWD || id == D_HOST || rule_is(rule, D_HOME, "read"))
		return id != D_NONE && rule == past_run_setting(run, id);
	return rule_was_chosen(rule) &&
	       (id == D_RO || id == D_RW || id == D_NET || directives[id].tighten == KEPT_IF_USED);
}

static const char *fate(const struct draft *draft, const struct rule *rule, const char *line)
{
	if (draft_has(draft, line) || rule_is(rule, D_HOST, "minimal"))
		return "kept";
	if (stated_as(rule) == D_CWD)
		return draft->cwd_mode == CWD_READ ? "nothing was written" : "changed";
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(other, &(*run)->plan->rules)
			if (past_run_used(*run, other) && stated_as(other) == stated_as(rule) &&
			    strcmp(other->operand, rule->operand) == 0)
				return "narrowed";
	return "dropped: never used";
}

static void put_once(FILE *out, struct strings *seen, const char *line, const char *remark)
{
	if (strings_has(seen, line))
		return;
	strings_add(seen, line);
	put_entry(out, line, remark);
}

static void put_before(const struct draft *draft, FILE *out)
{
	AUTO(strings_clear) struct strings seen = { 0 };

	fputs("Before\n", out);
	VEC_EACH(slot, &draft->past_runs) {
		const struct past_run *run = *slot;
		AUTO_FREE char *mode =
			draft_line(draft, D_NETWORK, network_mode_name(run->plan->net.mode));

		VEC_EACH(rule, &run->plan->rules) {
			if (!is_worth_listing(run, rule))
				continue;

			AUTO_FREE char *line = draft_line(draft, stated_as(rule), rule->operand);

			put_once(out, &seen, line, fate(draft, rule, line));
		}
		VEC_EACH(region, &run->plan->regions) {
			const char *module = module_of(&run->plan->rules.items[region->rule]);
			AUTO_FREE char *line = module ? draft_line(draft, D_USE, module) : NULL;

			if (line)
				put_once(out, &seen, line,
					 strings_has(&draft->modules, module) ? "kept" : "dropped");
		}
		put_once(out, &seen, mode, draft_has(draft, mode) ? "kept" : "changed");
	}
}

/* What a grant of a folder shows that no run used; NULL for a file. The caller frees. */
static char *exposure(const struct draft *draft, const struct strings *used, const char *path)
{
	AUTO_RESOLUTION struct resolution folder = resolve_path(path, NULL);
	AUTO(strings_clear) struct strings others = { 0 };
	char *text;
	size_t size;

	if (folder.error)
		return xstrdup("not on this machine, so it may hold anything");
	if (!S_ISDIR(folder.status.st_mode))
		return NULL;
	if (!path_set_find_others(used, folder.path, &others))
		return xstrdup("cannot be listed, so it may hold anything");

	FILE *out = must_alloc(open_memstream(&text, &size));
	size_t count = 0;

	VEC_EACH(other, &others) {
		AUTO_FREE char *name = text_escape(path_below(*other, folder.path));
		AUTO_FREE char *entry =
			xstrndup(*other, strlen(*other) - text_ends_with(*other, "/"));

		/* What was hidden within the folder still is. */
		if (plan_region(draft->past_runs.items[0]->plan, entry)->right != RIGHT_MASKED &&
		    count++ < NAMES_SHOWN)
			fprintf(out, "%s%s", count == 1 ? "also exposes " : ", ", name);
	}
	if (count == 0)
		fputs("all of it was used", out);
	if (count > NAMES_SHOWN)
		fprintf(out, " and %zu more", count - NAMES_SHOWN);
	fclose(out);
	return must_alloc(text);
}

static void put_grants(const struct draft *draft, const struct strings *used, FILE *out,
		       enum directive_id id, const struct strings *paths)
{
	VEC_EACH(path, paths) {
		AUTO_FREE char *line = draft_line(draft, id, *path);
		AUTO_FREE char *remark = exposure(draft, used, *path);

		put_entry(out, line, remark);
	}
}

/* Overlays, and the grants of the modules that stay. */
static void put_whole_grants(const struct draft *draft, const struct strings *used, FILE *out)
{
	AUTO(strings_clear) struct strings seen = { 0 };

	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(region, &(*run)->plan->regions) {
			const struct rule *rule = &(*run)->plan->rules.items[region->rule];
			bool in_module = strings_has(&draft->modules, module_of(rule));

			if (stated_as(rule) != D_RO && stated_as(rule) != D_RW &&
			    stated_as(rule) != D_OVERLAY)
				continue;

			AUTO_FREE char *line = draft_line(draft, stated_as(rule), rule->operand);

			if (!in_module && !strings_has(&draft->lines[SECTION_KEPT], line))
				continue;

			AUTO_FREE char *label =
				in_module ? xasprintf("%s (%s)", line, module_of(rule))
					  : xstrdup(line);
			AUTO_FREE char *remark = exposure(draft, used, region->path);

			put_once(out, &seen, label, remark);
		}
	}
}

static void put_after(const struct draft *draft, FILE *out)
{
	const struct strings *used = &draft->touched;
	AUTO_FREE char *project = exposure(draft, used, draft->project);

	fputs("After\n", out);
	put_entry(out, "profile strict", "exposes /usr and what else programs need to run");
	put_entry(out, draft->lines[SECTION_PROJECT].items[0],
		  draft->cwd_mode == CWD_NONE ? NULL : project);
	VEC_EACH(line, &draft->lines[SECTION_FRAME])
		put_entry(out, *line, NULL);
	put_grants(draft, used, out, D_RW, &draft->writable);
	put_grants(draft, used, out, D_RW, &draft->proposed_writable);
	put_grants(draft, used, out, D_RO, &draft->readable);
	put_grants(draft, used, out, D_RO, &draft->proposed_readable);
	put_whole_grants(draft, used, out);
	VEC_EACH(line, &draft->lines[SECTION_NETWORK])
		put_entry(out, *line, NULL);
}

char *draft_account(const struct draft *draft)
{
	char *text;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	put_before(draft, out);
	put_after(draft, out);
	if (draft->undecided.count)
		fputs("Not proposed; these are for you to decide\n", out);
	for (size_t i = 0; i < draft->undecided.count && i < UNDECIDED_SHOWN; i++)
		put_entry(out, draft->undecided.items[i], NULL);
	if (draft->undecided.count > UNDECIDED_SHOWN)
		fprintf(out, "  and %zu more; `limen report` has them all\n",
			draft->undecided.count - UNDECIDED_SHOWN);
	if (draft->notes.count)
		fputs("Notes\n", out);
	VEC_EACH(note, &draft->notes)
		put_entry(out, *note, NULL);
	fclose(out);
	return must_alloc(text);
}
