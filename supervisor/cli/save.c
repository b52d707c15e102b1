/* Unless the project had its folder when the run began, the sandbox can write there. So no link is
 * followed, and a request is approved for what it says, not for the line that it stands on. */
#include "supervisor/cli/save.h"

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/advice/permit.h"
#include "policy/compile/compile.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/plan/approval.h"

struct saving {
	const char *project;
	char *home;
	int folder;
	char *old; /* NULL if there was no file */
	char *new;
	mode_t mode;
	struct strings requests; /* the texts to approve */
	struct strings targets;	 /* where the paths led when they were granted */
	size_t paths;		 /* how many of them have been used */
};

static void saving_clear(struct saving *saving)
{
	free(saving->home);
	close_slot(&saving->folder);
	free(saving->old);
	free(saving->new);
	strings_clear(&saving->requests);
	strings_clear(&saving->targets);
}

static int read_config(struct saving *saving)
{
	AUTO_CLOSE int top = open(saving->project, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0 || (mkdirat(top, PROJECT_FOLDER, 0777) < 0 && errno != EEXIST))
		return -errno;
	saving->folder = folder_open(top, PROJECT_FOLDER, O_PATH | O_DIRECTORY);

	AUTO_CLOSE int fd = saving->folder < 0 ? saving->folder
					       : folder_open(saving->folder, "config", O_RDONLY);
	struct stat status;
	size_t size;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return -EINVAL;
	saving->mode = status.st_mode & 0777;
	return file_read_fd(fd, POLICY_FILE_LIMIT, &saving->old, &size)
		       ?: strlen(saving->old) == size ? 0
						      : -EILSEQ;
}

static int write_config(const struct saving *saving, const char *text)
{
	if (!text)
		return unlinkat(saving->folder, "config", 0) < 0 ? -errno : 0;

	AUTO_FREE char *draft = xasprintf("config.%d", getpid());
	AUTO_CLOSE int fd =
		openat(saving->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int r = fd < 0 ? -errno : file_write_fd(fd, text, strlen(text));

	if (r == 0 && ((saving->old && fchmod(fd, saving->mode) < 0) || fsync(fd) < 0 ||
		       renameat(saving->folder, draft, saving->folder, "config") < 0))
		r = -errno;
	if (r < 0 && fd >= 0)
		unlinkat(saving->folder, draft, 0);
	return r;
}

/* Where line stands in text, or NULL. */
static char *find_line(char *text, const char *line)
{
	for (char *at = text; (at = strstr(at, line)); at++)
		if ((at == text || at[-1] == '\n') && strchr("\r\n", at[strlen(line)]))
			return at;
	return NULL;
}

static int add_line(struct saving *saving, const json_t *grant)
{
	AUTO_FREE char *name = json_text_at(grant, "name");
	AUTO_FREE char *operand = json_text_at(grant, "operand");
	AUTO_RESOLUTION struct resolution target = { 0 };
	bool is_path = operand[0] == '/';

	if (is_path)
		target = resolve_path(operand, NULL);
	if (is_path && (saving->paths == saving->targets.count ||
			strcmp(target.path, saving->targets.items[saving->paths++]) != 0))
		return -ESTALE;

	/* The name as given, if it leads through a link: programs inside will use that. */
	AUTO_FREE char *word =
		is_path ? permit_path_operand(target.links.count ? operand : target.path,
					      saving->home, saving->project)
			: text_policy_word(operand);
	AUTO_FREE char *line = xasprintf("%s %s", name, word);
	AUTO_FREE char *weaker = xasprintf("ro %s", word);
	char *upgraded = strcmp(name, "rw") == 0 ? find_line(saving->new, weaker) : NULL;

	strings_addf(&saving->requests, "%s %s", name, is_path ? target.path : operand);
	if (upgraded)
		upgraded[1] = 'w';
	if (find_line(saving->new, line))
		return 0;

	AUTO_FREE char *before = saving->new;

	saving->new = xasprintf("%s%s%s\n", before,
				!before[0] || text_ends_with(before, "\n") ? "" : "\n", line);
	return 0;
}

static int approve(const struct saving *saving, struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = NULL;
	AUTO(plan_free_slot) const struct plan *plan = NULL;
	AUTO(approval_clear) struct approval approval = { 0 };
	int r = policy_load(&(struct policy_request){ .workdir = saving->project }, &policy, err)
			?: plan_compile(policy, &plan, err);

	r = r ?: approval_load(plan->home, plan->configured, &approval, err);
	if (r != 0)
		return r;
	VEC_EACH(request, &plan->requests)
		VEC_EACH(text, &saving->requests)
			if (strcmp(*text, request->text) == 0 &&
			    !approval_covers(&approval, request))
				approval_add(&approval, request);
	return approval_save(&approval, err);
}

int save_grants(const char *project, const json_t *grants, const json_t *granted, struct error *err)
{
	AUTO(saving_clear)
	struct saving saving = { project, dirs_home() ?: xstrdup("/"), .folder = -1 };
	int r = read_config(&saving);
	const json_t *grant;
	size_t i;

	saving.new = xstrdup(saving.old ?: "");
	json_to_words(json_object_get(granted, "targets"), &saving.targets);
	json_array_foreach(grants, i, grant)
		r = r ?: add_line(&saving, grant);
	r = r ?: write_config(&saving, saving.new);
	if (r == -ESTALE)
		error_add(err, 0, "a link has been put into a path since it was granted");
	else if (r == -ELOOP || r == -ENOTDIR || r == -EINVAL)
		error_add(err, 0, "%s/" SAVED_FILE " is not a plain file in a plain folder",
			  project);
	else if (r < 0)
		error_add(err, -r, "cannot change %s/" SAVED_FILE, project);
	else if ((r = approve(&saving, err)) < 0)
		write_config(&saving, saving.old);
	return r < 0 ? fail(err, -r, "the grant holds for this run, but is not saved") : 0;
}
