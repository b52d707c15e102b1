#include "supervisor/cli/announce.h"

#include <fcntl.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"

/* An empty file stands for each line that was said. If none can be made, it is said again. */
static bool is_news(const struct plan *plan, const char *line)
{
	AUTO_FREE char *folder = dirs_path(DIR_STATE, plan->home, STATE_ANNOUNCED);
	AUTO_FREE char *subject = xasprintf("%s\n%s\n%s", plan->agent, line, plan->project);
	char name[SHA256_HEX_SIZE];
	AUTO_FREE char *path = path_join(folder, sha256_of(subject, strlen(subject), name));

	if (access(path, F_OK) == 0)
		return false;

	AUTO_CLOSE int fd = file_make_dirs(folder, 0700) < 0
				    ? -1
				    : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd >= 0 || errno != EEXIST;
}

void announce_withheld(const struct plan *plan)
{
	VEC_EACH(item, &plan->setup) {
		if (item->fate != SETUP_MISSED)
			continue;

		AUTO_FREE char *what = text_escape(item->what);
		AUTO_FREE char *line =
			xasprintf("withheld: %s; to bring it in: %s", what, item->option);

		if (is_news(plan, line))
			fprintf(stderr, "limen: %s\n", line);
	}
}
