#include "policy/plan/marks.h"

#include "policy/base/path.h"
#include "policy/shipped.h"

struct mark *marks_add(struct node **tree, const char *base, const char *pattern, const char *note)
{
	struct node *node = tree_insert(tree, base);
	struct mark *mark = xcalloc(1, sizeof(*mark));

	if (pattern[0])
		mark->glob = glob_compile(pattern);
	mark->note = note[0] ? xstrdup(note) : NULL;
	mark->next = node->value;
	node->value = mark;
	return mark;
}

static void free_list(void *first)
{
	for (struct mark *next, *mark = first; mark; mark = next) {
		next = mark->next;
		glob_clear(&mark->glob);
		free(mark->note);
		free(mark);
	}
}

void marks_free(struct node *tree)
{
	tree_free(tree, free_list);
}

size_t mark_match(const struct mark *mark, const struct node *node, const char *path)
{
	if (!mark->glob.parts.count)
		return node->length;

	size_t start = node->length + (path[node->length] == '/');
	ssize_t matched = glob_match(&mark->glob, path + start);

	return matched > 0 ? start + (size_t)matched : 0;
}

const struct mark *marks_find(struct node *tree, const char *path, size_t *length)
{
	const struct mark *best = NULL;
	size_t longest = 0;

	for (const struct node *node = tree_descend(tree, path); node; node = node->parent) {
		for (const struct mark *mark = node->value; mark; mark = mark->next) {
			size_t matched = mark_match(mark, node, path);

			if (matched > longest) {
				longest = matched;
				best = mark;
			}
		}
	}
	if (length)
		*length = longest;
	return best;
}

/* The folder in which a row's path starts. XDG variables may move it, and then both count. */
static const struct {
	const char *prefix, *variable;
} movable[] = {
	{ "~/.config", "XDG_CONFIG_HOME" },
	{ "~/.local/share", "XDG_DATA_HOME" },
	{ "~/.cache", "XDG_CACHE_HOME" },
};

struct row {
	struct node **tree;
	const char *note;
	struct mark traits;
	struct strings *paths; /* or NULL */
};

static void add_beneath(const struct row *row, const char *folder, const char *rest)
{
	const char *pattern = glob_find_wildcard(rest) ?: strchr(rest, '\0');
	size_t length = (size_t)(pattern - rest);
	AUTO_FREE char *literal = xstrndup(rest, length - (length && *pattern));
	AUTO_FREE char *base = path_join(folder, literal);
	struct mark *mark = marks_add(row->tree, base, pattern, row->note);

	mark->rule = row->traits.rule;
	mark->occasion = row->traits.occasion;
	mark->catalogued = true;
	if (row->paths)
		strings_add(row->paths, base);
}

static void add_row(const struct plan *plan, const struct row *row, const char *path)
{
	if (path[0] != '~') {
		add_beneath(row, "/", path + (path[0] == '/'));
		return;
	}
	add_beneath(row, plan->home, path + strlen("~/"));
	ARRAY_EACH(folder, movable) {
		const char *rest = path_below(path, folder->prefix);
		const char *value = rest ? getenv(folder->variable) : NULL;
		AUTO_FREE char *moved = value && value[0] == '/' ? realpath(value, NULL) : NULL;

		if (moved)
			add_beneath(row, moved, rest);
	}
}

static void load_described(const struct plan *plan, const char *name, struct row row)
{
	AUTO_FREE char *table = xstrdup(shipped_text("catalogue", name));
	char *rest = table;

	for (const char *columns[2]; shipped_next_row(&rest, columns, ARRAY_SIZE(columns));) {
		row.note = columns[1];
		add_row(plan, &row, columns[0]);
	}
}

static void load_routine(struct plan *plan)
{
	static const char *const occasions[] = { "lookup", "read", "any" };
	AUTO_FREE char *table = xstrdup(shipped_text("catalogue", "routine"));
	char *rest = table;

	for (const char *columns[3]; shipped_next_row(&rest, columns, ARRAY_SIZE(columns));) {
		struct row row = { .tree = &plan->routine, .note = columns[2] };

		row.traits.occasion = name_index(occasions, ARRAY_SIZE(occasions), columns[1]);
		add_row(plan, &row, columns[0]);
	}
}

void marks_load_catalogue(struct plan *plan, unsigned secret_rule, struct strings *secrets)
{
	load_described(plan, "secrets",
		       (struct row){ .tree = &plan->secrets,
				     .traits.rule = secret_rule,
				     .paths = secrets });
	load_described(plan, "executed", (struct row){ .tree = &plan->executed });
	load_routine(plan);
}
