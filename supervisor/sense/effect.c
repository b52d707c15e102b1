#include "supervisor/sense/effect.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/sense/branches.h"
#include "supervisor/sense/touched.h"

struct effect_watch {
	struct run_context *run;
	char *state; /* the agent's own folder, which holds its caches; or NULL */
	struct touched touched;
	struct branches branches;

	/* The call at hand, which is the worker's if it is slow. */
	const struct changing_call *call;
	struct touched_path *unread[2];
	bool moves_folder;
};

struct effect_watch *effect_watch_new(struct run_context *run)
{
	struct effect_watch *effect = xcalloc(1, sizeof(*effect));

	effect->run = run;
	VEC_EACH(mount, &run->plan->mounts)
		if (!effect->state && mount->kind == MOUNT_SYMLINK &&
		    strcmp(mount->path, INSIDE_STATE) == 0)
			effect->state = xstrdup(mount->source);
	effect->touched.root = run->sandbox->fds[READY_ROOT];
	effect->touched.began_ns = clock_ns(CLOCK_REALTIME_COARSE);
	return effect;
}

void effect_watch_free(struct effect_watch *effect)
{
	if (!effect)
		return;
	touched_clear(&effect->touched);
	branches_clear(&effect->branches);
	free(effect->state);
	free(effect);
}

/* RECORD_FATES if the path is not the user's: a temporary file, or the agent's own state. */
static enum record_fate fate_of(const struct effect_watch *effect, const char *path)
{
	const struct run_context *run = effect->run;
	const struct plan *plan = run->plan;
	const struct region *region = path[0] ? plan_region(plan, path) : NULL;

	if (!region || region->host ||
	    (effect->state && strcmp(region->path, effect->state) == 0) ||
	    (region->right != RIGHT_WRITE && region->right != RIGHT_OVERLAY))
		return RECORD_FATES;
	if (run->replay)
		return RECORD_DISCARDED;
	if (region->right == RIGHT_WRITE)
		return RECORD_APPLIED;
	return plan->cwd_mode == CWD_OVERLAY && !plan->hermetic &&
			       path_within(path, plan->project) &&
			       plan->rules.items[region->rule].directive != D_OVERLAY
		       ? RECORD_HELD
		       : RECORD_DISCARDED;
}

static void look_slowly(void *state)
{
	struct effect_watch *effect = state;
	const struct changing_call *call = effect->call;

	ARRAY_EACH(entry, effect->unread)
		if (*entry)
			touched_hash(&effect->touched, *entry);
	if (effect->moves_folder)
		touched_add_moving(&effect->touched, call->from, call->to);
	if (effect->moves_folder && call->swaps)
		touched_add_moving(&effect->touched, call->to, call->from);
}

/* Sets *unread if the worker should read the file first. */
static struct touched_path *will_change(struct effect_watch *effect, struct run_context *run,
					const char *path, struct touched_path **unread)
{
	enum record_fate fate = fate_of(effect, path);
	size_t git_length = branches_folder_length(run->plan, path);
	bool is_new;

	*unread = NULL;
	if (fate == RECORD_FATES)
		return NULL;
	if (git_length) {
		void *repository = branches_will_change(&effect->branches, effect->touched.root,
							path, git_length, fate);

		if (repository)
			worker_add(&run->worker, branches_read_before, repository);
		return NULL;
	}

	struct touched_path *entry = touched_add(&effect->touched, path, &is_new);

	if (is_new && touched_wants_hash(&effect->touched, entry))
		*unread = entry;
	return entry;
}

static bool is_folder(const struct effect_watch *effect, const char *path)
{
	struct stat status;

	return folder_stat(effect->touched.root, path + 1, &status) == 0 && S_ISDIR(status.st_mode);
}

void effect_will_change(struct effect_watch *effect, const struct changing_call *call)
{
	struct run_context *run = effect->run;
	struct touched_path *from = will_change(effect, run, call->from, &effect->unread[0]);
	struct touched_path *to = will_change(effect, run, call->to, &effect->unread[1]);
	bool moves = from && to && call->kind == KIND_RENAME;

	effect->call = call;
	if (from)
		from->is_written |= call->kind == KIND_OPEN;
	if (to && to != from && call->kind == KIND_LINK)
		to->linked = from;
	if (moves && !call->swaps)
		to->origin = from->origin;
	effect->moves_folder = moves && !path_within(call->to, call->from) &&
			       !path_within(call->from, call->to) &&
			       (call->swaps || is_folder(effect, call->from));
	if (effect->moves_folder)
		from->is_moved = to->is_moved = true;
	if (effect->moves_folder || effect->unread[0] || effect->unread[1])
		worker_add(&run->worker, look_slowly, effect);
}

void effect_note(struct effect_watch *effect, const struct access *access, bool is_nested)
{
	const struct run_context *run = effect->run;

	if (access->judgement.verdict != VERDICT_ALLOWED ||
	    fate_of(effect, access->target) == RECORD_FATES)
		return;

	command_id command = audit_command(run->audit, access->program);
	size_t git_length = branches_folder_length(run->plan, access->target);
	bool is_new = false;

	if (git_length)
		return branches_note(&effect->branches, access->target, git_length, command);

	struct touched_path *entry =
		is_nested ? touched_add(&effect->touched, access->target, &is_new)
			  : touched_find(&effect->touched, access->target);

	if (is_new) {
		entry->is_late = true;
		entry->before =
			(struct glimpse){ .mode = access->traits & TRAIT_CREATED ? 0 : S_IFREG };
	}
	if (entry && !command)
		entry->by_itself = true;
	else if (entry && !command_ids_has_lately(&entry->commands, command))
		command_ids_add(&entry->commands, command);
}

static void write_change(const struct effect_watch *effect, struct touched_path *entry)
{
	audit_append(effect->run->audit,
		     json_pack("{ss so ss so* ss so so*}", "type", "change", "path",
			       json_from_bytes(entry->path), "change",
			       record_change_names[entry->change], "from",
			       entry->change == RECORD_RENAMED
				       ? json_from_bytes(entry->origin->path)
				       : NULL,
			       "fate", record_fate_names[fate_of(effect, entry->path)], "commands",
			       command_ids_to_json(&entry->commands), "itself",
			       entry->by_itself && entry->commands.count ? json_true() : NULL));
}

void effect_write(struct effect_watch *effect)
{
	struct run_context *run = effect->run;

	if (effect->touched.overflowed)
		return audit_blind_spot(run->audit,
					"the net effect: too many paths were changed or moved");
	touched_compare(&effect->touched);
	TOUCHED_EACH(entry, &effect->touched)
		if (entry->is_listed && fate_of(effect, entry->path) != RECORD_FATES)
			write_change(effect, entry);
	branches_write(&effect->branches, run->launch, run->audit);
	audit_append(run->audit, json_pack("{ss}", "type", "compared"));
}
