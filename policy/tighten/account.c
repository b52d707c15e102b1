/* Before and after, for people: what went, what stays, and what that still exposes. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/resolve.h"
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

static bool is_worth_listing(const struct past_run *run, const struct past_rule *rule)
{
	switch (rule->id) {
	case D_CWD:
	case D_HOST:
		return rule == past_run_setting(run, rule->id);
	case D_HOME:
		return rule == past_run_setting(run, D_HOME) && strcmp(rule->operand, "read") == 0;
	case D_RO:
	case D_RW:
	case D_OVERLAY:
	case D_PERSIST:
	case D_SOCKET:
	case D_DEVICE:
	case D_NET:
	case D_HOST_PORT:
	case D_PUBLISH:
		return rule->chosen;
	default:
		return false;
	}
}

static const char *fate(const struct draft *draft, const struct past_rule *rule, const char *line)
{
	if (draft_has(draft, line) || strcmp(line, "host minimal") == 0)
		return "kept";
	if (rule->id == D_CWD)
		return draft->cwd_mode == CWD_READ ? "nothing was written" : "changed";
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(other, &(*run)->rules)
			if (other->used && other->id == rule->id &&
			    strcmp(other->operand, rule->operand) == 0)
				return "narrowed";
	return "dropped: never used";
}

static void put_once(FILE *out, struct strings *seen, const char *line, const char *remark)
{
	if (draft_list_has(seen, line))
		return;
	strings_add(seen, line);
	put_entry(out, line, remark);
}

static void put_before(const struct draft *draft, FILE *out)
{
	static const char *const modes[] = { "network on", "network off", "network filter" };
	AUTO(strings_clear) struct strings seen = { 0 };

	fputs("Before\n", out);
	VEC_EACH(slot, &draft->past_runs) {
		const struct past_run *run = *slot;
		const char *mode = modes[past_run_network(run)];

		VEC_EACH(rule, &run->rules) {
			if (!is_worth_listing(run, rule))
				continue;

			AUTO_FREE char *line = draft_line(draft, rule->id, rule->operand);

			put_once(out, &seen, line, fate(draft, rule, line));
		}
		VEC_EACH(region, &run->regions) {
			const char *module = run->rules.items[region->rule].module;
			AUTO_FREE char *line = module ? draft_line(draft, D_USE, module) : NULL;

			if (line)
				put_once(out, &seen, line,
					 draft_list_has(&draft->modules, module) ? "kept"
										 : "dropped");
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
		if (past_run_region(draft->past_runs.items[0], entry)->right != RIGHT_MASKED &&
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
		VEC_EACH(region, &(*run)->regions) {
			const struct past_rule *rule = &(*run)->rules.items[region->rule];
			bool in_module =
				rule->module && draft_list_has(&draft->modules, rule->module);

			if (rule->id != D_RO && rule->id != D_RW && rule->id != D_OVERLAY)
				continue;

			AUTO_FREE char *line = draft_line(draft, rule->id, rule->operand);

			if (!in_module && !draft_list_has(&draft->lines[SECTION_KEPT], line))
				continue;

			AUTO_FREE char *label = in_module ? xasprintf("%s (%s)", line, rule->module)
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
	VEC_EACH(line, &draft->lines[SECTION_FRAME])
		if (!text_starts_with(*line, "profile "))
			put_entry(out, *line,
				  text_starts_with(*line, "cwd ") && draft->cwd_mode != CWD_NONE
					  ? project
					  : NULL);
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
