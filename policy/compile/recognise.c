#include "policy/compile/recognise.h"

#include <fnmatch.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/host/glob.h"

enum {
	PACKAGE_DEPTH = 3, /* as in PACKAGE/dist/bin/cli.js */
};

struct recognisers recognisers_load(const struct compiler *compiler)
{
	static const char *const leads[] = { "any", "user", "compiled", "command" };
	struct recognisers all = { .compiler = compiler,
				   .table = xstrdup(shipped_text("catalogue", "installations")) };
	char *rest = all.table;

	for (const char *row[5]; shipped_next_row(&rest, row, ARRAY_SIZE(row));)
		VEC_PUSH(&all.rows, { row[0], row[2], row[3], row[4],
				      name_index(leads, ARRAY_SIZE(leads), row[1]) });
	return all;
}

void recognisers_clear(struct recognisers *all)
{
	ARRAY_EACH(tree, all->seen)
		tree_free(*tree, NULL);
	free(all->rows.items);
	free(all->table);
}

bool folder_is_common(const struct compiler *compiler, const char *folder)
{
	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		AUTO_FREE char *usual = path_join(compiler->policy->home, dirs_bases[dir].fallback);

		if (path_within(usual, folder) || path_within(compiler->xdg[dir], folder))
			return true;
	}
	return !compiler_may_imply(compiler, folder);
}

static bool holds(const struct compiler *compiler, const char *folder, const char *mark)
{
	if (!glob_find_wildcard(mark))
		return compiler_exists(compiler, folder, mark);

	struct glob_search search = { .glob = glob_compile(mark), .base = xstrdup(folder) };

	glob_walk(&search, 1);

	bool found = search.matches.count;

	glob_search_clear(&search);
	return found;
}

static bool fits(const struct compiler *compiler, const struct recogniser *row, const char *folder)
{
	if (row->path[1] && fnmatch(row->path, folder, 0) != 0)
		return false;

	PARTS_EACH(mark, row->marks, " ")
		if (!holds(compiler, folder, mark))
			return false;
	return true;
}

bool recogniser_shows(const struct recogniser *row, const char *name)
{
	PARTS_EACH(part, row->parts, " ")
		if (strcmp(part, ".") == 0 || (!strchr(">+", part[0]) && !fnmatch(part, name, 0)))
			return true;
	return false;
}

static const struct recogniser *row_of(struct recognisers *all, const char *folder, enum lead lead)
{
	struct node *node = tree_insert(&all->seen[lead], folder);

	if (node->value)
		return node->value;
	node->value = &all->none;
	if (folder_is_common(all->compiler, folder))
		return node->value;

	/* Most rows need it, and most folders on the way lack it. */
	bool has_bin = holds(all->compiler, folder, "bin");

	VEC_EACH(row, &all->rows) {
		if (row->lead <= lead && (has_bin || !text_starts_with(row->marks, "bin")) &&
		    fits(all->compiler, row, folder)) {
			node->value = strcmp(row->parts, "-") == 0 ? &all->none : row;
			break;
		}
	}
	return node->value;
}

static const struct recogniser *outermost(struct recognisers *all, const char *path, enum lead lead,
					  char **root)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		AUTO_FREE char *folder = xstrndup(path, (size_t)(end - path));
		AUTO_FREE char *next = xstrndup(end + !!*end, strcspn(end + !!*end, "/"));
		const struct recogniser *row = row_of(all, folder, lead);

		if (row != &all->none && (!*end || recogniser_shows(row, next))) {
			*root = TAKE(folder);
			return row;
		}
	}
	return NULL;
}

/* A row with a list of parts is for what `make install` puts beside bin. */
static const struct recogniser *around_program(struct recognisers *all, const char *program,
					       enum lead lead, char **root)
{
	VEC_EACH(row, &all->rows) {
		AUTO_FREE char *folder = path_parent(program);

		for (int depth = 0;
		     row->lead > LEAD_USER && row->lead <= lead && depth < PACKAGE_DEPTH &&
		     !folder_is_common(all->compiler, folder);
		     depth++) {
			bool in_bin = depth == 1 && path_within(path_below(program, folder), "bin");

			if ((in_bin || strcmp(row->parts, ".") == 0) &&
			    fits(all->compiler, row, folder)) {
				*root = TAKE(folder);
				return row;
			}
			path_climb(&folder);
		}
	}
	return NULL;
}

const struct recogniser *recognise(struct recognisers *all, const char *path, enum lead lead,
				   char **root)
{
	AUTO_FREE char *folder = lead > LEAD_USER ? path_parent(path) : xstrdup(path);

	return outermost(all, folder, lead == LEAD_ANY ? LEAD_ANY : LEAD_USER, root)
		       ?: around_program(all, path, lead, root);
}
