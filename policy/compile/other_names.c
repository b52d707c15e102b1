/* Looks for the links that give other names to files that are run outside the sandbox, and on the
 * way for the pid files of what runs there now. */
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/program.h"
#include "policy/compile/compiler.h"
#include "policy/host/pid_file.h"
#include "policy/plan/executed.h"

#define OWN_PROGRAM "a program that limen runs outside the sandbox"

/* The search must not make the start grow with the project. The threat model states these. */
enum {
	MOST_FOLDERS = 256,
	MOST_ENTRIES = 8192,
	MOST_PID_FILES = 32,
	DEEPEST = 3,
};

struct folder {
	char *name;    /* as a tool on the host would reach it */
	int depth;     /* how many more levels to search */
	bool searched; /* tools look for their files in it, so each entry may be one */
};

struct search {
	struct compiler *compiler;
	VEC(struct folder) folders; /* a queue, so that the nearest come first */
	struct node *seen;
	size_t entries, pid_files;
};

static void enqueue(struct search *search, const char *name, int depth, bool searched)
{
	if (depth < 0 || search->folders.count >= MOST_FOLDERS)
		return;

	struct node *node = tree_insert(&search->seen, name);

	if (!node->value)
		node->value = VEC_PUSH(&search->folders, { xstrdup(name), depth, searched });
}

static void add_other_name(struct compiler *compiler, const char *path, const char *name)
{
	if (strcmp(path, name) != 0 && claim_is_writable(claim_at(compiler, path)))
		marks_add(&compiler->plan->other_names, path, "", name);
}

/* name is a file that the host runs, or a folder with such files. */
static void follow(struct search *search, const char *name, int depth)
{
	struct compiler *compiler = search->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, name);
	const struct stat *status = &target.status;

	add_other_name(compiler, target.path, name);
	VEC_EACH(link, &target.links) {
		AUTO_FREE char *midway = path_join(link->path, link->rest);

		add_other_name(compiler, midway, name);
	}
	if (!target.error && S_ISDIR(status->st_mode))
		enqueue(search, name, depth, true);

	const struct mark *mark = !target.error && S_ISREG(status->st_mode) && status->st_nlink > 1
					  ? executed_by_name(compiler->plan, name, false)
					  : NULL;

	if (mark)
		VEC_PUSH(&compiler->plan->hard_links, { status->st_dev, status->st_ino, mark });
}

static void keep_if_live(struct search *search, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);

	if (search->pid_files++ < MOST_PID_FILES && pid_file_is_live(path))
		claims_keep_from_change(search->compiler, path, LIVE_PID_FILE);
}

/* Most files have one name, which is quicker to see than whether the host runs them. */
static bool has_one_name(const struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution file = compiler_resolve(compiler, path);

	return !file.error && !file.links.count && file.status.st_nlink == 1;
}

static void search_folder(struct search *search, struct folder folder)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder.name);
	const struct dirent *entry;

	while (dir && search->entries++ < MOST_ENTRIES && (entry = folder_next(dir))) {
		bool dotted = entry->d_name[0] == '.';

		if (entry->d_type == DT_REG && pid_file_by_name(entry->d_name))
			keep_if_live(search, folder.name, entry->d_name);
		if ((entry->d_type == DT_REG && !dotted && !folder.searched) ||
		    strcmp(entry->d_name, ".git") == 0 ||
		    strcmp(entry->d_name, "node_modules") == 0)
			continue;

		AUTO_FREE char *name = path_join(folder.name, entry->d_name);
		bool plain_folder = entry->d_type == DT_DIR && !dotted && !folder.searched;

		if (entry->d_type == DT_REG && has_one_name(search->compiler, name))
			continue;
		if (!plain_folder &&
		    executed_by_name(search->compiler->plan, name, entry->d_type != DT_REG))
			follow(search, name, folder.searched ? folder.depth - 1 : DEEPEST);
		else if (entry->d_type == DT_DIR && !folder.searched)
			enqueue(search, name, folder.depth - 1, false);
	}
}

/* The marks that name one place, rather than a name in any folder. Nobody links the system's files
 * to their own, and /etc/systemd has hundreds of links. */
static void follow_marks(struct search *search, const struct node *node)
{
	if (strcmp(node->path, "/etc") == 0 || strcmp(node->path, "/usr") == 0)
		return;
	if (node->value && node->parent)
		follow(search, node->path, 1);
	TREE_EACH_CHILD(child, node)
		follow_marks(search, child);
}

static void mark_own_programs(struct plan *plan)
{
	static const char *const tools[] = { "bwrap", "diff" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *folder = self ? path_parent(self) : NULL;

	if (self) {
		marks_add(&plan->executed, self, "", OWN_PROGRAM);
		marks_add(&plan->executed, folder, "limen-*", OWN_PROGRAM);
	}
	ARRAY_EACH(name, tools) {
		AUTO_FREE char *path = program_find(*name);

		if (path)
			marks_add(&plan->executed, path, "", OWN_PROGRAM);
	}
}

void executed_find_other_names(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	struct search search = { .compiler = compiler };

	mark_own_programs(compiler->plan);
	if (claim_is_writable(claim_at(compiler, policy->project))) {
		enqueue(&search, policy->project, DEEPEST, false);
		if (path_within(policy->cwd, policy->project))
			enqueue(&search, policy->cwd, DEEPEST, false);
		if (compiler->repository->top)
			enqueue(&search, compiler->repository->top, 0, false);
	}
	follow_marks(&search, compiler->plan->executed);
	VEC_EACH(claim, &compiler->claims)
		if ((*claim)->statement && (*claim)->statement->id == D_RW)
			enqueue(&search, (*claim)->path, 1, false);
	for (size_t i = 0; i < search.folders.count; i++)
		search_folder(&search, search.folders.items[i]);
	VEC_EACH(folder, &search.folders)
		free(folder->name);
	free(search.folders.items);
	tree_free(search.seen, NULL);
}
