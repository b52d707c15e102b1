/* The command runs outside the sandbox, so nothing that a run can write may decide what it does:
 * not the program, not PATH, and not the folder that it starts in. It keeps the terminal, where a
 * password manager may want to ask. */
#include "supervisor/secrets/value.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/program.h"
#include "common/base/variables.h"
#include "policy/host/resolve.h"

/* The project counts even where this run may only read it. */
static bool in_reach(const struct plan *plan, const char *path)
{
	const struct region *region = plan_region(plan, path);

	return (path_within(path, plan->project) && !path_within(plan->home, plan->project)) ||
	       (region->right == RIGHT_WRITE && !region->host);
}

static bool a_run_could_change(const struct plan *plan, const char *path)
{
	AUTO_RESOLUTION struct resolution target = resolve_path(path, NULL);

	VEC_EACH(link, &target.links)
		if (in_reach(plan, link->path))
			return true;
	return in_reach(plan, target.path);
}

static char *safe_search_path(const struct plan *plan)
{
	AUTO_FREE char *copy = xstrdup(getenv("PATH") ?: "");
	char *rest = copy, *safe;
	size_t size;
	FILE *out = must_alloc(open_memstream(&safe, &size));

	for (const char *folder; (folder = strsep(&rest, ":"));)
		if (folder[0] == '/' && !a_run_could_change(plan, folder))
			fprintf(out, "%s:", folder);
	fputs(PROGRAM_PATH, out);
	fclose(out);
	return safe;
}

static int spawn(const struct plan *plan, char *const *words, int output, pid_t *ret,
		 struct error *err)
{
	AUTO_FREE char *folders = safe_search_path(plan);
	AUTO_FREE char *program = strchr(words[0], '/') ? path_join(plan->cwd, words[0])
							: program_search(folders, words[0]);
	AUTO(strings_clear) struct strings variables = { 0 };
	posix_spawn_file_actions_t actions;

	if (!program)
		return fail(err, ENOENT,
			    "there is no %s in those folders of PATH that no run can write",
			    words[0]);
	if (a_run_could_change(plan, program))
		return fail(err, EPERM, "a run could have changed %s; move it elsewhere", program);
	for (char **variable = environ; *variable; variable++)
		strings_add(&variables, *variable);
	variables_set(&variables, "PATH", folders);
	variables_set(&variables, "PWD", "/");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addchdir_np(&actions, "/");
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	/* What is piped in is for the sandbox. */
	if (!isatty(STDIN_FILENO))
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int error = posix_spawn(ret, program, &actions, NULL, words, variables.items);

	posix_spawn_file_actions_destroy(&actions);
	return error ? fail_errno(err, error, "cannot run %s", program) : 0;
}

static int run_command(const struct plan *plan, char *const *words, char **ret, struct error *err)
{
	AUTO_FREE char *text = NULL;
	int ends[2], status = 0;
	size_t size;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, errno, "cannot make a pipe");

	AUTO_CLOSE int input = ends[0];
	int r = spawn(plan, words, ends[1], &pid, err);

	close(ends[1]);
	if (r < 0)
		return r;
	r = file_read_fd(input, SECRET_SIZE_LIMIT + strlen("\r\n"), &text, &size);
	if (r < 0)
		kill(pid, SIGKILL);
	waitpid(pid, &status, 0);
	if (r < 0)
		return fail(err, -r, "%s printed more than %d bytes", words[0], SECRET_SIZE_LIMIT);
	if (status)
		return fail(err, EIO, "%s failed with status %d", words[0],
			    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	while (size && (text[size - 1] == '\n' || text[size - 1] == '\r'))
		text[--size] = '\0';
	if (!size || strlen(text) != size)
		return fail(err, EINVAL, "%s printed %s", words[0],
			    size ? "a NUL byte" : "nothing");
	*ret = TAKE(text);
	return 0;
}

static int check(const char *value, struct error *err)
{
	if (strlen(value) > SECRET_SIZE_LIMIT)
		return fail(err, E2BIG, "it is longer than %d bytes", SECRET_SIZE_LIMIT);
	for (; *value; value++)
		if ((unsigned char)*value < ' ' || *value == 0x7f)
			return fail(err, EINVAL,
				    "it holds a line break or another control character, which no "
				    "header can");
	return 0;
}

int secret_value(const struct plan *plan, const struct secret *secret, char **ret,
		 struct error *err)
{
	AUTO_FREE char *value = secret->command.count ? NULL : xstrdup(secret->value);
	struct error cause = { 0 };
	int r = value ? 0 : run_command(plan, secret->command.items, &value, &cause);

	r = r ?: check(value, &cause);
	if (r < 0)
		return fail(err, -r, "%s: no value for the secret %s: %s",
			    plan->rules.items[secret->rule].source.text, secret->name, cause.text);
	*ret = TAKE(value);
	return 0;
}
