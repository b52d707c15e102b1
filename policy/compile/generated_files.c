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

static void add(struct plan *plan, enum mount_kind kind, const char *source, const char *path)
{
	VEC_PUSH(&plan->mounts, { .kind = kind,
				  .source = source ? xstrdup(source) : NULL,
				  .path = xstrdup(path),
				  .mode = kind == MOUNT_DIR ? 0755 : 0644,
				  .rule = plan_region(plan, path)->rule });
}

/* Only where the home is a throwaway one, and has no file of that name. */
static void add_to_home(struct plan *plan, const char *name, const char *text)
{
	AUTO_FREE char *path = path_join(plan->home, name);

	if (!text || plan_region(plan, path)->right != RIGHT_THROWAWAY ||
	    tree_find(plan->index, path))
		return;
	VEC_EACH(mount, &plan->mounts)
		if (path_within(mount->path, path))
			return;
	add(plan, MOUNT_FILE, text, path);
}

/* Debian's /etc/profile resets PATH, and outside the user's own profile puts it back. */
static char *login_profile(const struct compiler *compiler)
{
	VEC_EACH(variable, &compiler->plan->environment) {
		if (!text_starts_with(*variable, "PATH=") ||
		    !compiler_shows(compiler, "/etc/profile"))
			continue;

		AUTO_FREE char *word = text_shell_word(*variable + strlen("PATH="));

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
		add(plan, MOUNT_SYMLINK, state.path, INSIDE_STATE);
	else
		add(plan, MOUNT_DIR, NULL, INSIDE_STATE);
}

void mounts_add_generated(struct compiler *compiler)
{
	AUTO_FREE char *profile = login_profile(compiler);

	add_state_link(compiler);
	add_to_home(compiler->plan, ".profile", profile);
	add_to_home(compiler->plan, ".gitconfig", compiler->git_settings);
}
