#include "policy/plan/agent_files.h"

#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/language/words.h"

enum {
	AGENT,
	KIND,
	NAMES,
	MORE,
	COLUMNS,
};

void agent_files_agents(struct strings *names)
{
	SHIPPED_EACH(row, COLUMNS, "catalogue", "agent-files")
		if (!names->count || strcmp(row[AGENT], names->items[names->count - 1]) != 0)
			strings_add(names, row[AGENT]);
}

static char *first_place(const char *places, const char *home)
{
	struct error unset = { 0 };

	PARTS_EACH(place, places, " ") {
		AUTO_FREE char *value = NULL;

		if (words_operand(place, home, &value, NULL, &unset) < 0)
			continue;

		AUTO_FREE char *path = words_expand_home(value, home);

		/* A relative one would lie in the project, where a run writes. */
		if (path[0] == '/')
			return TAKE(path);
	}
	return xstrdup(home);
}

struct agent_files agent_files_find(const char *agent, const char *home)
{
	AUTO_FREE char *folder = NULL;
	struct agent_files files = { 0 };
	const char *kept = "";

	SHIPPED_EACH(row, COLUMNS, "catalogue", "agent-files") {
		if (strcmp(row[AGENT], agent) != 0)
			continue;
		if (strcmp(row[KIND], "in") == 0) {
			free(folder);
			folder = first_place(row[MORE], home);
			kept = row[NAMES];
			continue;
		}

		AUTO_FREE char *names = xstrdup(row[NAMES]);
		char *next = names;

		for (const char *name; folder && (name = strsep(&next, " "));) {
			AUTO_FREE char *host = path_join(folder, name);
			struct stat status;

			if (lstat(host, &status) == 0)
				VEC_PUSH(&files, { xstrdup(row[KIND]), TAKE(host),
						   path_join(kept, name), xstrdup(row[MORE]) });
		}
	}
	return files;
}

void agent_files_clear(struct agent_files *files)
{
	VEC_EACH(file, files) {
		free(file->kind);
		free(file->host);
		free(file->state);
		free(file->keys);
	}
	free(files->items);
	*files = (struct agent_files){ 0 };
}

bool agent_file_is_login(const struct agent_file *file)
{
	return strcmp(file->kind, "login") == 0 || strcmp(file->kind, "account") == 0;
}

bool agent_file_is_shared(const struct agent_file *file, const struct plan *plan)
{
	AUTO_FREE char *inside = path_join(plan->home, file->state);
	const struct region *region = plan_region(plan, inside);
	AUTO_RESOLUTION struct resolution host = resolve_path(file->host, NULL);
	AUTO_FREE char *shown =
		path_join(region->host ?: region->path, path_below(inside, region->path));

	return right_is_visible(region->right) && strcmp(shown, host.path) == 0;
}

char *agent_files_stamp(const char *agent, const char *home)
{
	AUTO_FREE char *folder = dirs_path(DIR_STATE, home, STATE_IMPORTS);

	return path_join(folder, agent);
}
