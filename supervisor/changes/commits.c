#include "supervisor/changes/commits.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

#define MOST_ASKED 16

const char *ref_short_name(const char *ref)
{
	return path_below(ref, "refs/heads")
		       ?: path_below(ref, "refs/tags")
		       ?: path_below(ref, "refs") ?: ref;
}

static bool is_branch(const char *ref)
{
	return path_within(ref, "refs/heads") || strcmp(ref, "HEAD") == 0;
}

/* A new branch is measured against all that the repository had. */
static void count_commits(struct git_objects objects, json_t *known, struct ref_move *move)
{
	AUTO_FREE char *range = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&range, &size));
	const char *name;
	json_t *id;

	fprintf(out, "%s%s%s\n", move->old, move->old[0] ? "..." : "", move->new);
	json_object_foreach(move->old[0] ? NULL : known, name, id)
		fprintf(out, "^%s\n", json_string_value(id));
	fclose(out);
	objects.long_ids = strlen(move->new) == 64;

	const char *const words[] = { "log",	       "--topo-order",
				      "--format=%m%s", "--ignore-missing",
				      "--stdin",       NULL };
	AUTO_FREE char *log = git_objects_ask(&objects, words, range, NULL);

	for (char *line, *rest = log; (line = strsep(&rest, "\n"));) {
		move->dropped += line[0] == '<';
		if (line[0] == '>' && !move->added++)
			move->subject = xstrndup(line + 1, 200);
	}
}

static char *describe(const struct ref_move *move)
{
	const char *name =
		strcmp(move->ref, "HEAD") ? ref_short_name(move->ref) : "a detached HEAD";
	const char *kind = is_branch(move->ref)			 ? "branch"
			   : path_within(move->ref, "refs/tags") ? "tag"
								 : "ref";
	AUTO_FREE char *instead = xasprintf(", in place of %zu", move->dropped);

	if (move->added)
		return xasprintf("%zu commit%s on %s%s: %s", move->added,
				 move->added == 1 ? "" : "s", name, move->dropped ? instead : "",
				 move->subject);
	if (move->dropped)
		return xasprintf("%zu commit%s taken off %s", move->dropped,
				 move->dropped == 1 ? "" : "s", name);
	if (strcmp(move->ref, "HEAD") == 0)
		return xasprintf("detached HEAD at %.12s", move->new);
	if (strcmp(move->ref, "refs/stash") == 0)
		return xstrdup(move->new[0] ? "changed the stash" : "emptied the stash");
	return xasprintf("%s %s %s",
			 !move->old[0]	? "new"
			 : move->new[0] ? "moved"
					: "deleted",
			 kind, name);
}

static void add_move(struct git_objects objects, json_t *known, const char *ref, const char *new,
		     struct ref_moves *moves)
{
	const char *old = git_state_at(known, ref);

	if (strcmp(old, new) == 0 || path_within(ref, "refs/remotes") ||
	    path_within(ref, "refs/prefetch"))
		return;

	struct ref_move *move =
		VEC_PUSH(moves, { xstrdup(ref), xstrdup(old), .new = xstrdup(new) });

	if (new[0] && is_branch(ref) && moves->count <= MOST_ASKED)
		count_commits(objects, known, move);
	move->text = describe(move);
}

void ref_moves_find(struct git_objects objects, const json_t *before, const json_t *after,
		    struct ref_moves *moves)
{
	AUTO_JSON json_t *old = git_state_refs(before), *new = git_state_refs(after);
	const char *was = git_state_branch(before, "HEAD"), *now = git_state_branch(after, "HEAD");
	const char *ref;
	json_t *id;

	json_object_foreach(new, ref, id)
		if (strcmp(ref, "HEAD") != 0)
			add_move(objects, old, ref, json_string_value(id), moves);
	json_object_foreach(old, ref, id)
		if (strcmp(ref, "HEAD") != 0 && !json_object_get(new, ref))
			add_move(objects, old, ref, "", moves);
	if (!now && json_object_get(new, "HEAD"))
		add_move(objects, old, "HEAD", git_state_at(new, "HEAD"), moves);
	else if (now && json_object_get(before, "HEAD") && strcmp(was ?: "", now) != 0)
		VEC_PUSH(moves, { xstrdup("HEAD"), xstrdup(was ?: ""), xstrdup(now),
				  .text = xasprintf("switched to %s", ref_short_name(now)) });
}

void ref_moves_clear(struct ref_moves *moves)
{
	VEC_EACH(move, moves) {
		free(move->ref);
		free(move->old);
		free(move->new);
		free(move->subject);
		free(move->text);
	}
	free(moves->items);
	*moves = (struct ref_moves){ 0 };
}
