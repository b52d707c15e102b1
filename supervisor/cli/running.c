#include "supervisor/cli/running.h"

#include <poll.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/plan/plan.h"

#define PATIENCE_MS 3000
#define STALE_SECONDS 10 /* a younger socket may be about to be listened on */

struct found {
	struct running *items; /* oldest first; not greeted yet */
	size_t count, capacity;
};

void running_clear(struct running *running)
{
	close_slot(&running->link);
	free(TAKE(running->id));
	free(TAKE(running->project));
	free(TAKE(running->program));
	json_decref(TAKE(running->hello));
}

static void found_clear(struct found *found)
{
	VEC_EACH(running, found)
		running_clear(running);
	free(found->items);
}

/* A run that was killed leaves its socket behind. */
static int connect_or_sweep(const char *path)
{
	int link = link_connect(path);
	struct stat status;

	if (link == -ECONNREFUSED && lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) &&
	    status.st_mtime + STALE_SECONDS < time(NULL))
		unlink(path);
	return link;
}

/* Those whose ids start with prefix, in project unless that is NULL. */
static struct found find_all(const char *prefix, const char *project)
{
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *folder = dirs_path(DIR_STATE, home ?: "/", STATE_LIVE);
	AUTO_FREE struct dirent **entries = NULL;
	struct found found = { 0 };
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *id = xstrndup(entry->d_name, strcspn(entry->d_name, "."));
		AUTO_FREE char *path = path_join(folder, entry->d_name);
		AUTO_FREE char *ours = link_path(home ?: "/", id, project ?: "");
		bool wanted = id[0] && text_starts_with(id, prefix) &&
			      (!project || strcmp(path, ours) == 0);
		int link = wanted ? connect_or_sweep(path) : -1;

		if (link >= 0)
			VEC_PUSH(&found, { link, .id = TAKE(id) });
	}
	return found;
}

int running_failed(const json_t *message, struct error *err)
{
	AUTO_FREE char *text = json_text_at(message, "text");

	for (char *line, *rest = text; (line = strsep(&rest, "\n"));)
		error_add(err, 0, "%s", line);
	return -EINVAL;
}

static int hear(const struct running *running, bool first, json_t **ret, int *fd, struct error *err)
{
	AUTO_JSON json_t *message = NULL;
	int fds[LINK_FDS], r = link_receive(running->link, first, &message, fd ? fds : NULL);

	if (r == -EPERM)
		return fail(err, EPERM, "refused: " LINK_STRANGER);
	if (r == -EPIPE)
		return fail(err, EPIPE, "the run %s has ended", running->id);
	if (r < 0)
		return fail_errno(err, -r, "cannot hear from the run %s", running->id);
	if (link_is(message, "error"))
		return running_failed(message, err);
	if (fd)
		*fd = fds[0];
	if (ret)
		*ret = TAKE(message);
	return 0;
}

static int greet(struct running *running, int patience_ms, struct error *err)
{
	if (poll(&(struct pollfd){ running->link, POLLIN, 0 }, 1, patience_ms) == 0)
		return fail(err, ETIMEDOUT,
			    "the run %s does not answer; if it is stopped, resume it with 'fg'",
			    running->id);

	int r = hear(running, true, &running->hello, NULL, err);

	if (r < 0)
		return r;
	if (json_integer_value(json_object_get(running->hello, "version")) != LINK_VERSION)
		return fail(err, EPROTO,
			    "the run %s is from another version of limen; start it again",
			    running->id);
	running->project = json_text_at(running->hello, "project");
	running->program = json_text_at(running->hello, "program");
	return 0;
}

static void list(struct found *found, struct error *err)
{
	struct error ignored = { 0 };

	VEC_EACH(running, found) {
		if (greet(running, PATIENCE_MS / 10, &ignored) < 0)
			error_add(err, 0, "  %s  (no answer)", running->id);
		else
			error_add(err, 0, "  %s  %s  in %s", running->id, running->program,
				  running->project);
	}
}

static int explain_none(const char *run, struct error *err)
{
	AUTO(found_clear) struct found others = find_all("", NULL);
	const char *advice = others.count ? "; these are:"
					  : "; nor is any other, hermetic runs and replays aside";

	if (run)
		error_add(err, 0, "no run '%s' is going on%s", run, advice);
	else
		error_add(err, 0, "no run of this project is going on%s", advice);
	list(&others, err);
	return -ESRCH;
}

int running_find(const char *run, const char *project, struct running *ret, struct error *err)
{
	if (access(INSIDE_PLAN, F_OK) == 0)
		return fail(err, EPERM,
			    "only the user can do that, in a terminal outside the sandbox");

	bool last = run && strcmp(run, "last") == 0, named = run && !last;
	AUTO(found_clear) struct found found = find_all(named ? run : "", named ? NULL : project);

	if (!found.count)
		return explain_none(named ? run : NULL, err);
	if (found.count > 1 && !last) {
		error_add(err, 0, "%zu runs are going on; name one:", found.count);
		list(&found, err);
		return -ENOTUNIQ;
	}

	int r = greet(&found.items[found.count - 1], PATIENCE_MS, err);

	if (r == 0)
		*ret = found.items[--found.count];
	return r;
}

int running_ask(const struct running *running, json_t *request, const int *streams, json_t **reply,
		int *fd, struct error *err)
{
	int r = link_send(running->link, request, streams, streams ? LINK_FDS : 0);

	if (r == -EMSGSIZE)
		return fail(err, E2BIG, "a request to a run can have at most %d KiB",
			    LINK_MESSAGE_LIMIT >> 10);
	if (r < 0 && r != -EPIPE)
		return fail_errno(err, -r, "cannot reach the run %s", running->id);
	return hear(running, false, reply, fd, err);
}
