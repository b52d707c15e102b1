/* limen init: starts a project's policy file, and keeps its key folders out of git. */
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/project.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/options.h"
#include "supervisor/cli/output.h"

#define IGNORED "/ssh*"

static const char usage[] = "usage: limen init [--workdir DIR]\n\n"
			    "Writes a commented .limen/config, unless there is one, and a\n"
			    ".limen/.gitignore that keeps .limen/ssh* out of git.\n";

/* These return 1 if they wrote something, 0 if it was there already, or -errno. */
static int write_config(int folder)
{
	const char *text = shipped_text("", "template");
	AUTO_CLOSE int fd = openat(folder, "config", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return errno == EEXIST ? 0 : -errno;
	return file_write_fd(fd, text, strlen(text)) ?: 1;
}

static int write_ignore_list(int folder)
{
	AUTO_CLOSE int fd =
		openat(folder, ".gitignore",
		       O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
	AUTO_FREE char *old = NULL;
	int r = fd < 0 ? -errno : file_read_fd(fd, POLICY_FILE_LIMIT, &old, NULL);

	if (r < 0 || !old)
		return r;

	AUTO_FREE char *lines = xasprintf("\n%s\n", old);
	const char *text = old[0] && !text_ends_with(old, "\n") ? "\n" IGNORED "\n" : IGNORED "\n";

	if (strstr(lines, "\n" IGNORED "\n") || strstr(lines, "\n" IGNORED "\r\n"))
		return 0;
	return file_write_fd(fd, text, strlen(text)) ?: 1;
}

static int initialise(const char *project, struct error *err)
{
	AUTO_FREE char *path = path_join(project, PROJECT_FOLDER);
	AUTO_FREE char *shown = text_escape(path);

	if (mkdir(path, 0777) < 0 && errno != EEXIST)
		return fail_errno(err, errno, "cannot create %s", path);

	AUTO_CLOSE int folder = open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0)
		return fail_errno(err, errno, "cannot use %s, which must be a folder and no link",
				  path);

	int r = write_config(folder);

	if (r < 0)
		return fail_errno(err, -r, "cannot write %s/config", path);
	printf(r ? "Wrote %s/config.\n" : "Left %s/config as it is.\n", shown);
	r = write_ignore_list(folder);
	if (r < 0)
		return fail_errno(err, -r, "cannot write %s/.gitignore", path);
	if (r)
		printf("Listed ssh* in %s/.gitignore.\n", shown);
	return output_finish_stdout(0, err);
}

int command_init(char **argv, struct error *err)
{
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO(policy_free_slot) struct policy *places = xcalloc(1, sizeof(*places));
	int r = options_parse(argv, NULL, NULL, &options, err);

	if (r < 0 || options->help)
		return r ?: output_print(usage, err);
	if (options->command[0] || options->dry_run || options->request.arguments.count ||
	    options->request.presets.count)
		return fail(err, EINVAL, "usage: limen init [--workdir DIR]");
	r = project_locate(places, options->request.workdir, err);
	if (r < 0)
		return r;
	if (path_within(places->home, places->project))
		return fail(err, EINVAL,
			    "%s cannot be a project; start in a project's folder, or put settings "
			    "for all projects in ~/.config/limen/config",
			    places->project);
	return initialise(places->project, err);
}
