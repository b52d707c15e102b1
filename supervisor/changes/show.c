#include "supervisor/changes/show.h"

#include <string.h>
#include <sys/wait.h>

#include "common/base/program.h"
#include "common/base/text.h"

static const char *verb_for(const struct change *change)
{
	return !change->mode ? "deleted" : change_is_addition(change) ? "added" : "modified";
}

static void show_mode(const struct change *change, FILE *out)
{
	mode_t now = change_permissions(change->mode);

	if (change_is_addition(change)) {
		if (S_ISREG(change->mode) && (now & 0111))
			fprintf(out, "  (mode %03o)", now);
	} else if (S_ISLNK(change->old->mode) != S_ISLNK(change->mode)) {
		fprintf(out, "  (was a %s)", S_ISLNK(change->mode) ? "file" : "link");
	} else if (change_permissions(change->old->mode) != now) {
		fprintf(out, "  (mode %03o to %03o)", change->old->mode & 0777, now);
	}
	if (S_ISREG(change->mode) && (change->mode & (S_ISUID | S_ISGID)))
		fputs("  (its set-id bit is dropped)", out);
}

void show_summary(const struct pending *pending, const struct change *change, FILE *out)
{
	AUTO_FREE char *path = text_escape(change->path);
	AUTO_FREE char *link =
		S_ISLNK(change->mode) ? folder_link(pending->written, change->path) : NULL;

	fprintf(out, "%-9s%s%s", verb_for(change), path,
		S_ISDIR(change_subject(change)) ? "/" : "");
	if (link) {
		AUTO_FREE char *text = text_escape(link);

		fprintf(out, " -> %s", text);
	}
	if (change->state == CHANGE_UNFIT)
		fputs("  [never applied: a special file]", out);
	else if (change->state == CHANGE_TOO_DEEP)
		fprintf(out, "  [never applied: its path is over %d bytes]", CHANGE_PATH_MAX);
	else if (change->mode)
		show_mode(change, out);
	if (change->round == ROUND_NEVER)
		fputs(change->of_git ? "  [not needed]" : "  [lands only as part of its commit]",
		      out);
	else if (change->state == CHANGE_CONFLICT && !change->overwrites)
		fputs("  [conflict: changed on the host too]", out);
	if (change->held)
		fputs("  [held back unless named: git would obey it]", out);
	if (change->waits_for) {
		AUTO_FREE char *other = text_escape(change->waits_for->path);

		fprintf(out, "  [waits for %s]", other);
	}
	fputc('\n', out);
}

static void show_landing(const struct reconciliation *one, const struct ref_move *move, FILE *out)
{
	const char *target = git_state_at(one->targets, move->ref);
	const char *branch = git_state_branch(one->repository->ours, "HEAD") ?: "HEAD";
	AUTO_FREE char *name = text_escape(ref_short_name(target));

	if (one->how != RECONCILE_REFS)
		return;
	if (target[0] && strcmp(target, move->ref) != 0)
		fprintf(out, "  [%s as the %s %s: %s]", one->landed ? "landed" : "lands",
			text_starts_with(target, "refs/heads/") ? "branch" : "tag", name,
			one->obstacle && strcmp(move->ref, branch) == 0
				? one->obstacle
				: "the host has moved or used that name");
	else if (!move->new[0])
		fputs("  [left out: git was used on the host too]", out);
	else if (one->obstacle && strcmp(move->ref, "HEAD") == 0)
		fprintf(out, "  [left out: %s]", one->obstacle);
}

void show_commits(const struct reconciliation *one, FILE *out)
{
	const struct held_repository *repository = one->repository;
	AUTO(ref_moves_clear) struct ref_moves moves = { 0 };
	AUTO_FREE char *checkout = held_repository_checkout(one->pending, repository);
	AUTO_FREE char *place = text_escape(checkout ?: repository->folder);
	AUTO_FREE char *lead = xasprintf("%s%s", place, place[0] ? ": " : "");
	bool staged = !json_equal(json_object_get(repository->base, "index"),
				  json_object_get(repository->ours, "index"));

	ref_moves_find(held_repository_objects(one->pending, repository), repository->base,
		       repository->ours, &moves);
	VEC_EACH(move, &moves) {
		AUTO_FREE char *text = text_escape(move->text);

		fprintf(out, "%s%s", lead, text);
		show_landing(one, move, out);
		fputc('\n', out);
	}
	if (!moves.count && staged && one->obstacle)
		fprintf(out, "%schanged what is staged  [left out: %s]\n", lead, one->obstacle);
	else if (!moves.count && staged)
		fprintf(out, "%schanged what is staged\n", lead);
	else if (!moves.count)
		fprintf(out, "%s%zu of git's own files, with no new commit\n", lead,
			repository->own.count);
	if (one->how == RECONCILE_STUCK)
		fprintf(out, "%sthe repository is left as it is  [conflict: %s]\n", lead,
			one->obstacle ?: "git was used on the host too");
}

static int open_side(int top, const char *path)
{
	struct stat status;

	if (folder_stat(top, path, &status) == 0 && S_ISREG(status.st_mode))
		return folder_open(top, path, O_RDONLY);
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* diff gets descriptors, so that it never looks up a name of the sandbox's choosing. */
static int spawn_diff(int old, int new, int output, const char *path, pid_t *ret)
{
	AUTO_FREE char *old_label = xasprintf("--label=a/%s", path);
	AUTO_FREE char *new_label = xasprintf("--label=b/%s", path);
	const char *argv[] = {
		"diff", "-u", old_label, new_label, "/proc/self/fd/3", "/proc/self/fd/4", NULL
	};
	const int fds[] = { -1, output, STDERR_FILENO, old, new };

	return program_start(argv, NULL, fds, ARRAY_SIZE(fds), NULL, ret);
}

/* Tabs and line ends are the only controls that pass. */
static void relay_escaped(FILE *in, FILE *out)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;

	for (ssize_t length; (length = getline(&line, &room, in)) > 0;) {
		for (const char *at = line; at < line + length;) {
			size_t span = strcspn(at, "\t\n");
			AUTO_FREE char *piece = xstrndup(at, span);
			AUTO_FREE char *safe = text_escape(piece);

			fputs(safe, out);
			at += span;
			if (*at)
				fputc(*at, out);
			else if (at < line + length)
				fputs("\\x00", out);
			at++;
		}
	}
}

int show_difference(int old, int top, const char *file, const char *name, FILE *out,
		    struct error *err)
{
	AUTO_CLOSE int new = open_side(top, file);
	AUTO_FREE char *path = text_escape(name);
	int ends[2], status = 0;
	pid_t diff = 0;

	if (old < 0 || new < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, errno, "cannot compare %s", name);

	AUTO_FCLOSE FILE *in = must_alloc(fdopen(ends[0], "r"));
	int r = spawn_diff(old, new, ends[1], path, &diff);

	close(ends[1]);
	if (r < 0)
		return fail(err, -r, "cannot run diff: %s; install diffutils, or pass --summary",
			    strerror(-r));
	relay_escaped(in, out);
	waitpid(diff, &status, 0);
	if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
		return fail(err, EIO, "diff failed on %s", name);
	return 0;
}

int show_diff(const struct pending *pending, const struct change *change, FILE *out,
	      struct error *err)
{
	if (!change_can_land(change) || !S_ISREG(change_subject(change)))
		return 0;

	AUTO_CLOSE int old = open_side(pending->host, change->path);

	return show_difference(old, change->mode ? pending->written : -1, change->path,
			       change->path, out, err);
}
