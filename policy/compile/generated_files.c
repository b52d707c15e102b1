/* What limen itself puts into a sandbox so that everyday tools work. Files and links in a fresh
 * folder need no mount, so they cost next to nothing. */
#include <fcntl.h>
#include <glob.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"
#include "policy/host/dirs.h"

#define SSH_INCLUDES "/etc/ssh/ssh_config.d/*.conf"
#define MOST_SSH_CONFIG_BYTES (1 << 20)

/* In a user namespace root's files look like nobody's, and ssh refuses to include those. */
void claims_add_ssh_includes(struct compiler *compiler)
{
	glob_t found;

	if (geteuid() == 0 || glob(SSH_INCLUDES, 0, NULL, &found) != 0)
		return;
	for (char **path = found.gl_pathv; *path; path++) {
		AUTO_FREE char *text = NULL;
		struct stat status;

		if (compiler_shows(compiler, *path) && stat(*path, &status) == 0 &&
		    S_ISREG(status.st_mode) && status.st_uid == 0 &&
		    file_read_at(AT_FDCWD, *path, MOST_SSH_CONFIG_BYTES, &text, NULL) == 0)
			claims_replace_file(compiler, *path, text);
	}
	globfree(&found);
}

void mounts_insert(struct plan *plan, enum mount_kind kind, const char *source, const char *path)
{
	struct mount *slot = VEC_PUSH(&plan->mounts, { 0 });

	for (; slot > plan->mounts.items && slot[-1].kind == MOUNT_SEAL; slot--)
		slot[0] = slot[-1];
	*slot = (struct mount){ .kind = kind,
				.source = source ? xstrdup(source) : NULL,
				.path = xstrdup(path),
				.mode = kind == MOUNT_DIR ? 0755 : 0644,
				.rule = plan_region(plan, path)->rule };
}

/* Whether the path lies in a fresh folder, where nothing else is in its way. */
static bool has_room(const struct plan *plan, const char *path)
{
	enum right right = plan_region(plan, path)->right;

	if (right_is_visible(right) || right == RIGHT_MASKED || tree_find(plan->index, path) ||
	    path_within(path, "/dev"))
		return false;
	VEC_EACH(mount, &plan->mounts)
		if (path_within(mount->path, path) ||
		    ((mount->kind == MOUNT_SYMLINK || mount->kind == MOUNT_FILE) &&
		     path_within(path, mount->path)))
			return false;
	return true;
}

/* Only where the home is a throwaway one, and has no file of that name. */
static void add_to_home(struct plan *plan, const char *name, const char *text)
{
	AUTO_FREE char *path = path_join(plan->home, name);

	if (text && plan_region(plan, path)->right == RIGHT_THROWAWAY && has_room(plan, path))
		mounts_insert(plan, MOUNT_FILE, text, path);
}

static struct mount *mount_at(const struct plan *plan, enum mount_kind kind, const char *path)
{
	VEC_EACH(mount, &plan->mounts)
		if (mount->kind == kind && strcmp(mount->path, path) == 0)
			return mount;
	return NULL;
}

/* Where a path leads inside, which has only some of the host's links. NULL if that is unclear. */
static char *place_inside(const struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = { 0 };

	/* limen may itself run in a sandbox, whose links here are not the new one's. */
	if (path_within(path, INSIDE_DIR))
		return xstrdup(path);
	target = compiler_resolve(compiler, path);
	VEC_EACH(link, &target.links) {
		if (compiler_shows(compiler, link->path) ||
		    mount_at(compiler->plan, MOUNT_SYMLINK, link->path))
			continue;
		if (strstr(link->rest, ".."))
			return NULL;

		char *place = path_join(link->path, link->rest + strspn(link->rest, "/"));

		while (text_ends_with(place, "/"))
			place[strlen(place) - 1] = '\0';
		return place;
	}
	return TAKE(target.path);
}

static void add_carried(const struct compiler *compiler, const struct mount *file)
{
	AUTO_FREE char *path = place_inside(compiler, file->path);
	struct mount *begun = path ? mount_at(compiler->plan, MOUNT_FILE, path) : NULL;

	if (begun && file->kind == MOUNT_FILE && !strstr(begun->source, file->source)) {
		AUTO_FREE char *start = begun->source;

		begun->source = xasprintf("%s%s", start, file->source);
	} else if (path && has_room(compiler->plan, path)) {
		mounts_insert(compiler->plan, file->kind, file->source, path);
	}
}

/* Rules name ~/.config/NAME, and a program that gets XDG_CONFIG_HOME looks elsewhere. */
static void link_moved_folder(const struct compiler *compiler, enum limen_dir dir)
{
	struct plan *plan = compiler->plan;
	AUTO_FREE char *named = path_join(plan->home, dirs_bases[dir].fallback);
	AUTO_FREE char *base = dirs_base(dir, plan->home);
	AUTO_FREE char *usual = place_inside(compiler, named);
	AUTO_FREE char *moved = place_inside(compiler, base);

	for (size_t i = 0, count = plan->mounts.count; usual && moved && i < count; i++) {
		const char *rest = path_below(plan->mounts.items[i].path, usual) ?: "";
		AUTO_FREE char *name = xstrndup(rest, strcspn(rest, "/"));
		AUTO_FREE char *link = path_join(moved, name);
		AUTO_FREE char *target = path_join(usual, name);

		if (*name && has_room(plan, link))
			mounts_insert(plan, MOUNT_SYMLINK, target, link);
	}
}

/* Debian's /etc/profile resets PATH, and outside the user's own profile puts it back. */
static char *login_profile(const struct compiler *compiler)
{
	VEC_EACH(variable, &compiler->plan->environment) {
		if (!text_starts_with(*variable, "PATH=") ||
		    !compiler_shows(compiler, "/etc/profile"))
			continue;

		AUTO_FREE char *path = secrets_conceal(*variable + strlen("PATH="),
						       &compiler->plan->proxy.withheld,
						       &compiler->plan->environment);
		AUTO_FREE char *word = text_shell_word(path);

		return xasprintf("# Written by limen; the host's file is hidden.\nexport PATH=%s\n",
				 word);
	}
	return NULL;
}

static void add_state_link(const struct compiler *compiler)
{
	struct plan *plan = compiler->plan;
	AUTO_FREE char *named = dirs_path(DIR_STATE, plan->home, plan->agent);
	AUTO_RESOLUTION struct resolution state = compiler_resolve(compiler, named);
	const struct region *region = plan_region(plan, state.path);

	if (strcmp(region->path, state.path) == 0 && region->right == RIGHT_WRITE)
		mounts_insert(plan, MOUNT_SYMLINK, state.path, INSIDE_STATE);
	else
		mounts_insert(plan, MOUNT_DIR, NULL, INSIDE_STATE);
}

void mounts_add_generated(struct compiler *compiler)
{
	AUTO_FREE char *profile = login_profile(compiler);

	add_state_link(compiler);
	add_to_home(compiler->plan, ".profile", profile);
	add_to_home(compiler->plan, ".gitconfig", compiler->git_settings);
	VEC_EACH(file, &compiler->files)
		add_carried(compiler, file);
	for (enum limen_dir dir = DIR_CONFIG; dir <= DIR_CACHE; dir++)
		if (compiler->xdg_passed[dir])
			link_moved_folder(compiler, dir);
}
