/* Trusts PATH and the variables, but no link or file that a run could have written, in this project
 * or another. Such a lead shows at most the parts of a runtime, and a part that is a link is never
 * followed. */
#include "policy/compile/installations.h"

#include <elf.h>
#include <fcntl.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/recognise.h"
#include "policy/compile/search_path.h"
#include "policy/compile/showing.h"
#include "policy/compile/written.h"
#include "policy/data/shipped.h"
#include "policy/host/glob.h"

#define MODULE "installations"

enum {
	MOST_HOPS = 4,	     /* from an environment to its interpreter, and so on */
	MOST_PROGRAMS = 500, /* looked at in one folder on PATH */
	MOST_CONFIG_BYTES = 1 << 16,
};

struct finder {
	struct compiler *compiler;
	struct recognisers recognisers;
	struct showing showing;
	struct node *taken;	/* the installations found so far */
	struct strings refused; /* what a dropped module would have shown, and limen's state */
	size_t first;		/* of the compiler's installations, the first that it found */
	int hops;
};

static bool follow(struct finder *finder, const char *path, enum lead lead);

static bool is_writable(const struct compiler *compiler, const char *path)
{
	return tree_inherited(tree_descend(compiler->writable, path));
}

/* Nothing here leads into a home, and there is too much to look at. */
static bool is_of_system(const char *path)
{
	static const char *const folders[] = { "/usr", "/bin", "/sbin",	 "/etc",
					       "/nix", "/gnu", "/mnt/c", "/run/current-system" };

	ARRAY_EACH(folder, folders)
		if (path_within(path, *folder))
			return true;
	return false;
}

static bool is_refused(const struct finder *finder, const char *path)
{
	return folder_among(&finder->refused, path) ||
	       claim_at(finder->compiler, path)->right == RIGHT_MASKED;
}

static void note(struct finder *finder, const char *path, const char *kind)
{
	AUTO_FREE char *brief = path_abbreviate(path, finder->compiler->policy->home);
	AUTO_FREE char *option = compiler_path_option(finder->compiler, D_HIDE, path);
	const struct node *wanted = tree_find(finder->showing.wanted, path);

	if (finder->showing.module && !compiler_shows(finder->compiler, path) &&
	    !(wanted && wanted->value))
		compiler_note(finder->compiler, SETUP_CARRIED, option, "%s: %s", brief, kind);
}

static void want_parts(struct finder *finder, const struct recogniser *row, const char *root)
{
	if (row->parts[0] == '.')
		return showing_want(&finder->showing, root);

	AUTO_CLOSEDIR DIR *dir = compiler_shows(finder->compiler, root) ? NULL : opendir(root);

	for (const struct dirent *entry; dir && (entry = folder_next(dir));) {
		AUTO_FREE char *path = path_join(root, entry->d_name);

		if (!recogniser_shows(row, entry->d_name) ||
		    folder_is_common(finder->compiler, path))
			continue;
		if (entry->d_type == DT_LNK)
			strings_add(&finder->showing.links, path);
		else
			showing_want(&finder->showing, path);
	}
}

/* An environment made with --copies names its interpreter's folder only in pyvenv.cfg. */
static void follow_home(struct finder *finder, const char *config)
{
	AUTO_FREE char *text = compiler_read(finder->compiler, config, MOST_CONFIG_BYTES, NULL);

	PARTS_EACH(line, text ?: "", "\r\n") {
		const char *value = line + strspn(line, "home =");

		if (text_starts_with(line, "home") && value[0] == '/')
			return (void)follow(finder, value, LEAD_ANY);
	}
}

/* They show with the tree around them, and are listed so that their token files do not. */
static void list_inner(struct compiler *compiler, const char *root, const char *pattern)
{
	struct glob_search search = { .glob = glob_compile(pattern), .base = xstrdup(root) };

	glob_walk(&search, 1);
	VEC_EACH(path, &search.matches) {
		struct stat status;

		if (lstat(*path, &status) == 0 && S_ISDIR(status.st_mode))
			strings_add(&compiler->installations, *path);
	}
	glob_search_clear(&search);
}

static void take(struct finder *finder, const struct recogniser *row, const char *root)
{
	struct node *node = tree_insert(&finder->taken, root);

	if (node->value == row)
		return;
	node->value = (void *)row;
	strings_add(&finder->compiler->installations, root);
	note(finder, root, row->kind);
	want_parts(finder, row, root);
	PARTS_EACH(part, row->parts, " ") {
		AUTO_FREE char *path = path_join(root, part + 1);

		if (part[0] == '+')
			list_inner(finder->compiler, root, part + 1);
		else if (part[0] == '>' && text_ends_with(part, ".cfg"))
			follow_home(finder, path);
		else if (part[0] == '>')
			follow(finder, path, LEAD_ANY);
	}
}

/* Whether a run in another project could have dressed the folder up as an environment. */
static bool may_be_project(struct compiler *compiler, const char *root)
{
	const char *name = path_name(root);

	if (compiler_shows(compiler, root) || !strcmp(name + (name[0] == '.'), "venv") ||
	    !strcmp(name, "node_modules") || !written_earlier(compiler, root) ||
	    !strcmp(getenv("VIRTUAL_ENV") ?: "", root) ||
	    !strcmp(getenv("CONDA_PREFIX") ?: "", root))
		return false;

	AUTO_FREE char *brief = path_abbreviate(root, compiler->policy->home);
	AUTO_FREE char *option = compiler_path_option(compiler, D_RO, root);

	compiler_note(compiler, SETUP_MISSED, option,
		      "%s, since an earlier run could have made it look like an installation",
		      brief);
	return true;
}

/* Returns whether path is now among what is shown. */
static bool visit(struct finder *finder, const char *path, enum lead lead)
{
	AUTO_FREE char *root = NULL;
	const struct recogniser *row = is_of_system(path) || is_refused(finder, path)
					       ? NULL
					       : recognise(&finder->recognisers, path, lead, &root);

	/* A checkout's lib is source, whatever lies beside it. */
	if (!row || ((lead == LEAD_ANY || row->lead == LEAD_COMPILED) &&
		     compiler_exists(finder->compiler, root, ".git")))
		return false;
	if ((lead == LEAD_ANY || finder->showing.module) &&
	    !tree_inherited(tree_descend(finder->taken, root)) &&
	    may_be_project(finder->compiler, root)) {
		strings_add(&finder->refused, root);
		return false;
	}
	take(finder, row, root);
	return row->lead <= LEAD_USER || row->parts[0] == '.';
}

static bool is_compiled(const struct resolution *target)
{
	if (!S_ISREG(target->status.st_mode) || !(target->status.st_mode & S_IXUSR))
		return false;

	AUTO_CLOSE int fd = open(target->path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	char magic[SELFMAG];

	return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

/* The links that lie on the way, from the last that a run could have written. A detour by .. could
 * bring any link of the home along. */
static void want_links(struct finder *finder, const struct resolution *target, enum lead lead)
{
	const struct link *first = NULL;

	VEC_EACH(link, &target->links) {
		if (is_writable(finder->compiler, link->path) ||
		    (lead == LEAD_ANY && strstr(link->rest, "..")))
			first = NULL;
		else if (!first)
			first = link;
	}
	if (first)
		strings_addf(&finder->showing.links, "%s%s%s", first->path,
			     first->rest[0] ? "/" : "", first->rest);
}

/* Returns whether path leads into an installation. */
static bool follow(struct finder *finder, const char *path, enum lead lead)
{
	struct compiler *compiler = finder->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (target.error || finder->hops == MOST_HOPS)
		return false;
	if (compiler_suspect_link(compiler, &target) || is_writable(compiler, target.path))
		lead = LEAD_ANY;
	VEC_EACH(link, &target.links)
		if (lead == LEAD_USER && !is_of_system(link->path) &&
		    written_earlier(compiler, link->path))
			lead = LEAD_ANY;

	bool program = S_ISREG(target.status.st_mode),
	     shown = compiler_shows(compiler, target.path);
	AUTO_FREE char *folder = program ? path_parent(target.path) : xstrdup(target.path);

	finder->hops++;
	/* A virtual environment's python is a link, and finds its packages by where the link is. */
	VEC_EACH(link, &target.links) {
		AUTO_FREE char *parent = path_parent(link->path);

		if (!link->rest[0])
			visit(finder, parent, lead == LEAD_ANY ? LEAD_ANY : LEAD_USER);
	}

	bool found = visit(finder, folder, lead == LEAD_ANY ? LEAD_ANY : LEAD_USER);
	bool alone = !found && !shown && program && !is_refused(finder, target.path) &&
		     (lead == LEAD_COMMAND || (lead == LEAD_USER && is_compiled(&target)));

	if (alone && !visit(finder, target.path, lead == LEAD_USER ? LEAD_COMPILED : lead)) {
		note(finder, target.path, "compiled program");
		showing_want(&finder->showing, target.path);
	}
	finder->hops--;
	if (found || alone || (shown && (lead != LEAD_ANY || is_of_system(target.path))))
		want_links(finder, &target, lead);
	return found;
}

/* A folder such as ~/.local/bin. In one that is shown anyway, only links can lead further. */
static void follow_programs(struct finder *finder, const char *named)
{
	struct compiler *compiler = finder->compiler;
	AUTO_RESOLUTION struct resolution folder = compiler_resolve(compiler, named);
	const struct statement *rule = claim_at(compiler, folder.path)->statement;
	bool shown = compiler_shows(compiler, folder.path);

	if (folder.error || compiler_suspect_link(compiler, &folder) ||
	    is_writable(compiler, folder.path) || is_refused(finder, folder.path) ||
	    (is_of_system(folder.path) && strcmp(folder.path, "/usr/local/bin") != 0) ||
	    (shown && rule && rule->origin == ORIGIN_SHIPPED_MODULE))
		return;

	/* `host minimal` asks for less of the system, and gets only whole installations of it. */
	if (claim_at(compiler, folder.path)->right == RIGHT_ABSENT)
		return;

	AUTO_CLOSEDIR DIR *dir = opendir(folder.path);
	const struct dirent *entry;

	for (int seen = 0; dir && seen < MOST_PROGRAMS && (entry = folder_next(dir)); seen++) {
		AUTO_FREE char *path = path_join(named, entry->d_name);
		struct stat status;

		if (entry->d_type == DT_LNK ? stat(path, &status) == 0 && S_ISREG(status.st_mode)
					    : entry->d_type == DT_REG && !shown)
			follow(finder, path, LEAD_USER);
	}
}

static void follow_list(struct finder *finder, const char *list, bool with_programs)
{
	AUTO(strings_clear) struct strings paths = search_path_split(list);

	VEC_EACH(path, &paths)
		if (!text_starts_with(*path, "/mnt/c/") && !follow(finder, *path, LEAD_USER) &&
		    with_programs)
			follow_programs(finder, *path);
}

static void follow_catalogue(struct finder *finder, bool only_shown)
{
	const struct policy *policy = finder->compiler->policy;

	SHIPPED_EACH(columns, 1, "catalogue", "leads") {
		const char *row = columns[0];
		AUTO(strings_clear) struct strings paths = { 0 };

		if (only_shown && row[0] != '+')
			continue;
		if (row[0] == '$') {
			const char *value = getenv(row + 1) ?: "";

			if (value[0] == '/')
				strings_addf(&paths, "%.*s", (int)strcspn(value, " "), value);
		} else if (strchr("~+", row[0])) {
			paths = compiler_expand(finder->compiler, strchr(row, '~'));
		} else {
			strings_addf(&paths, "%s/%s", policy->project, row);
			if (strcmp(policy->cwd, policy->project) != 0)
				strings_addf(&paths, "%s/%s", policy->cwd, row);
		}
		VEC_EACH(path, &paths)
			if (row[0] != '+' || compiler_shows(finder->compiler, *path))
				follow(finder, *path, strchr("$~+", row[0]) ? LEAD_USER : LEAD_ANY);
	}
}

/* `drop rust` withholds ~/.cargo/bin, though PATH leads there. */
static void refuse_dropped(struct finder *finder, const char *module)
{
	SHIPPED_EACH(line, 2, "modules", module) {
		AUTO(strings_clear) struct strings paths = { 0 };

		if (strcmp(line[0], "ro") == 0)
			paths = compiler_expand(finder->compiler, line[1]);
		VEC_EACH(path, &paths) {
			AUTO_RESOLUTION struct resolution target =
				compiler_resolve(finder->compiler, *path);

			strings_add(&finder->refused, target.path);
		}
	}
}

static void blank(struct compiler *compiler, const char *root, const char *name, const char *text)
{
	if (!compiler_exists(compiler, root, name))
		return;

	AUTO_FREE char *path = path_join(root, name);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, path);
	const struct statement *rule = now->statement;
	AUTO_FREE char *option = compiler_path_option(compiler, D_RO, path);
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);

	if (target.error || target.links.count || now->right != RIGHT_READ || now->data ||
	    (rule && rule->id != D_HOME && rule->origin != ORIGIN_SHIPPED_MODULE))
		return;
	claims_replace_file(compiler, path, text);
	compiler_note(compiler, SETUP_WITHHELD, option, "%s, which may hold a token", brief);
}

static struct finder finder_new(struct compiler *compiler, const char *module)
{
	return (struct finder){ .compiler = compiler,
				.recognisers = recognisers_load(compiler),
				.first = compiler->installations.count,
				.showing = { .compiler = compiler, .module = module } };
}

static void finder_finish(struct finder *finder)
{
	/* Where people keep tokens, and what shows instead. */
	static const char *const token_files[][2] = {
		{ "bin/postactivate", "" },
		{ "conda-meta/state", "{}" },
		{ "etc/conda/activate.d/env_vars.sh", "" },
		{ "pkgs/urls.txt", "" },
	};
	const struct strings *roots = &finder->compiler->installations;

	showing_finish(&finder->showing);
	for (size_t i = finder->first; i < roots->count; i++)
		ARRAY_EACH(file, token_files)
			blank(finder->compiler, roots->items[i], (*file)[0], (*file)[1]);
	recognisers_clear(&finder->recognisers);
	tree_free(finder->taken, NULL);
	strings_clear(&finder->refused);
}

void installations_add_program(struct compiler *compiler, const char *path)
{
	struct finder finder = finder_new(compiler, NULL);

	follow(&finder, path, LEAD_COMMAND);
	finder_finish(&finder);
}

void installations_add_environment(struct compiler *compiler, const char *folder)
{
	struct finder finder = finder_new(compiler, MODULE);

	if (policy_uses(compiler->policy, MODULE))
		follow(&finder, folder, LEAD_ANY);
	finder_finish(&finder);
}

bool installations_hold(const struct compiler *compiler, const char *folder)
{
	AUTO(recognisers_clear) struct recognisers all = recognisers_load(compiler);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, folder);
	AUTO_FREE char *root = NULL;

	return !target.error && !is_of_system(target.path) &&
	       recognise(&all, target.path, LEAD_USER, &root);
}

void claims_add_installations(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	struct finder finder = finder_new(compiler, policy_uses(policy, MODULE) ? MODULE : NULL);

	written_note(compiler);
	/* What toolchains' modules show still has its token files covered. */
	if (!finder.showing.module) {
		follow_catalogue(&finder, true);
		showing_clear(&finder.showing);
		return finder_finish(&finder);
	}
	strings_addf(&finder.refused, "%s/limen", compiler->xdg[DIR_STATE]);
	VEC_EACH(statement, &policy->statements)
		if (statement->id == D_DROP && !policy_uses(policy, statement->operand))
			refuse_dropped(&finder, statement->operand);
	/* The caller's, since a project's file may set the sandbox's. */
	follow_list(&finder, getenv("PATH") ?: "", !policy->hermetic);
	VEC_EACH(statement, &policy->statements) {
		const char *value = strchr(statement->operand, '=');

		if (statement->id == D_ENV && value && statement->source.kind == SOURCE_MODULE &&
		    strcmp(statement->source.name, MODULE) == 0 && !statement->untrusted)
			follow_list(&finder, value + 1, false);
	}
	follow_catalogue(&finder, false);
	finder_finish(&finder);
}
