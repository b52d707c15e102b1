#include "policy/plan/catalogue.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/language/words.h"
#include "policy/plan/marks.h"

#define LOGIN "an agent's login"

struct loader {
	struct plan *plan;
	struct node **tree;
	const char *note;
	struct mark traits;
	struct strings *paths; /* or NULL */
	struct node *survey;   /* NULL in a sandbox, where to look at a hidden path is a finding */
	/* Rows for one variable stand together, so its places are looked up once. */
	char *variable;
	struct strings places;
	char *moved[DIR_CACHE + 1]; /* by XDG variables; the usual folders count too */
};

static void loader_clear(struct loader *loader)
{
	free(loader->variable);
	strings_clear(&loader->places);
	ARRAY_EACH(folder, loader->moved)
		free(*folder);
}

static void add_mark(const struct loader *loader, const char *base, const char *pattern)
{
	struct mark *mark = marks_add(loader->tree, base, pattern, loader->note);

	mark->rule = loader->traits.rule;
	mark->occasion = loader->traits.occasion;
	mark->level = loader->traits.level;
	mark->kept = loader->traits.kept;
	mark->catalogued = true;
	if (loader->paths && !pattern[0])
		strings_add(loader->paths, base);
}

static void add_matches(const struct loader *loader, const char *base, const char *pattern)
{
	struct glob_search search = { .glob = glob_compile(pattern), .base = xstrdup(base) };

	glob_walk(&search, 1);
	VEC_EACH(path, &search.matches)
		add_mark(loader, *path, "");
	glob_search_clear(&search);
}

static void add_beneath(const struct loader *loader, const char *folder, const char *rest)
{
	const char *pattern = glob_find_wildcard(rest) ?: strchr(rest, '\0');
	size_t length = (size_t)(pattern - rest);
	AUTO_FREE char *literal = xstrndup(rest, length - (length && *pattern));
	AUTO_FREE char *base = path_join(folder, literal);

	/* A variable may name more than the tool's own folder. */
	if (!*pattern &&
	    (path_within(loader->plan->home, base) || path_within(loader->plan->project, base)) &&
	    loader->variable)
		return;
	add_mark(loader, base, pattern);
	if (*pattern && loader->paths)
		add_matches(loader, base, pattern);
}

static void add_place(struct loader *loader, const char *word)
{
	/* Inside a sandbox, limen has set the variable. Under WSL, PATH ends in Windows's folders,
	 * where each lookup takes milliseconds. */
	if (!word[0] || path_within(word, INSIDE_DIR) ||
	    (text_starts_with(word, "/mnt/c/") && strcmp(loader->variable, "PATH") == 0))
		return;

	AUTO_FREE char *expanded = words_expand_home(word, loader->plan->home);
	AUTO_FREE char *cwd = expanded[0] == '/' ? NULL : getcwd(NULL, 0);
	AUTO_FREE char *path = path_join(cwd ?: "/", expanded);
	AUTO_RESOLUTION struct resolution target =
		loader->survey ? resolve_path(path, loader->survey)
			       : (struct resolution){ .path = xstrdup(path) };

	if (!path_within(target.path, "/dev") || path_within(target.path, "/dev/shm"))
		strings_add(&loader->places, target.path);
}

/* A value may be a list, as KUBECONFIG's is, or one name with a colon in it. */
static void find_places(struct loader *loader)
{
	const char *value = getenv(loader->variable) ?: "";

	strings_clear(&loader->places);
	if (loader->survey && strchr(value, ':') && access(value, F_OK) == 0)
		return add_place(loader, value);
	PARTS_EACH(word, value, ":")
		add_place(loader, word);
}

static void add_by_variable(struct loader *loader, const char *path)
{
	const char *rest = strchrnul(path, '/');
	AUTO_FREE char *variable = xstrndup(path + 1, (size_t)(rest - path - 1));

	if (!loader->variable || strcmp(loader->variable, variable) != 0) {
		free(loader->variable);
		loader->variable = TAKE(variable);
		find_places(loader);
	}
	VEC_EACH(place, &loader->places)
		add_beneath(loader, *place, rest + (*rest == '/'));
}

static void add_row(struct loader *loader, const char *path)
{
	if (path[0] == '$')
		return add_by_variable(loader, path);
	free(TAKE(loader->variable));
	if (path[0] != '~')
		return add_beneath(loader, "/", path + (path[0] == '/'));
	add_beneath(loader, loader->plan->home, path + strlen("~/"));
	if (loader->plan->account_home)
		add_beneath(loader, loader->plan->account_home, path + strlen("~/"));
	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		const char *rest = path_below(path + strlen("~/"), dirs_bases[dir].fallback);

		if (loader->moved[dir] && rest)
			add_beneath(loader, loader->moved[dir], rest);
	}
}

/* What an agent keeps between runs holds its login. So the host's folder of that name is a secret,
 * unless the catalogue knows which of its files are. */
static void add_logins(struct loader *loader, const char *module)
{
	AUTO_FREE char *text = strstr(module, "\nagent ") ? xstrdup(module) : NULL;
	char *rest = text;

	loader->note = LOGIN;
	for (const char *line[2]; shipped_next_row(&rest, line, ARRAY_SIZE(line));) {
		if (strcmp(line[0], "persist") != 0 || path_within(line[1], ".cache"))
			continue;

		AUTO_FREE char *row = path_join("~", line[1]);
		AUTO_FREE char *path = path_join(loader->plan->home, line[1]);

		if (!tree_find(*loader->tree, path))
			add_row(loader, row);
	}
}

static void load_secrets(struct loader *loader)
{
	AUTO(strings_clear) struct strings modules = { 0 };

	loader->tree = &loader->plan->secrets;
	SHIPPED_EACH(row, 2, "catalogue", "secrets") {
		loader->note = row[1];
		add_row(loader, row[0]);
	}
	shipped_names("modules", &modules);
	VEC_EACH(name, &modules)
		add_logins(loader, shipped_text("modules", *name));
	loader->paths = NULL;
}

static void load_executed(struct loader *loader)
{
	loader->tree = &loader->plan->executed;
	SHIPPED_EACH(row, 3, "catalogue", "executed") {
		loader->traits.level = strcmp(row[1], "notice") == 0 ? LEVEL_NOTICE : LEVEL_ALERT;
		loader->traits.kept = strcmp(row[1], "kept") == 0;
		loader->note = row[2];
		add_row(loader, row[0]);
	}
}

static void load_routine(struct loader *loader)
{
	static const char *const occasions[] = { "lookup", "read", "any" };

	loader->tree = &loader->plan->routine;
	SHIPPED_EACH(row, 3, "catalogue", "routine") {
		loader->traits.occasion = name_index(occasions, ARRAY_SIZE(occasions), row[1]);
		loader->note = row[2];
		add_row(loader, row[0]);
	}
}

void catalogue_load(struct plan *plan, unsigned secret_rule, struct node *survey,
		    struct strings *secrets)
{
	AUTO(loader_clear)
	struct loader loader = { .plan = plan,
				 .traits = { .rule = secret_rule, .level = LEVEL_ALERT },
				 .paths = secrets,
				 .survey = survey };

	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++) {
		const char *value = getenv(dirs_bases[dir].variable);

		loader.moved[dir] = value && value[0] == '/' ? realpath(value, NULL) : NULL;
	}
	load_secrets(&loader);
	load_executed(&loader);
	load_routine(&loader);
}

bool catalogue_is_public(const struct plan *plan, const char *path)
{
	size_t length;
	const struct mark *mark = marks_find(plan->routine, path, &length);

	return mark && !mark->note && mark->occasion == OCCASION_READ && !path[length];
}
