#include "supervisor/sense/file_calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"

static struct question ask(const struct call *call, enum op op, enum intent intent, bool follow)
{
	return (struct question){ .op = op,
				  .intent = intent,
				  .end = follow ? WALK_FOLLOW : WALK_NOFOLLOW,
				  .path = call->path,
				  .finished = call->finished,
				  .error = call->error };
}

static bool succeeded(const struct call *call)
{
	return call->finished && call->error == 0;
}

static bool follows(const struct call *call)
{
	if (call->kind == KIND_LSTAT)
		return call->flags & AT_SYMLINK_FOLLOW;
	return !(call->flags & AT_SYMLINK_NOFOLLOW) && call->kind != KIND_LMODIFY &&
	       call->kind != KIND_READLINK;
}

static void observe(const struct scene *scene, struct question question, struct answer *answer)
{
	examine(scene, &question, answer);
	answer_record(scene, answer);
	if (scene->call->time_ns && question.error == ENOENT && answer->outcome == WALK_RESOLVED)
		files_note_miss(scene->files, answer->walk.path);
}

static void note_change(const struct scene *scene, const struct answer *answer, const char *link)
{
	if (answer->outcome != WALK_RESOLVED)
		return;
	if (!scene->call->finished)
		files_will_change(scene->files, answer->walk.path, false);
	else if (scene->call->error == 0)
		files_changed(scene->files, answer->walk.path, link);
}

static struct question ask_open(const struct call *call)
{
	unsigned flags = call->flags;
	bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
	enum op op = writes ? OP_WRITE : flags & O_DIRECTORY ? OP_LIST : OP_READ;

	if (flags & O_PATH)
		return ask(call, OP_PROBE, INTENT_USE, !(flags & O_NOFOLLOW));
	if ((flags & O_CREAT) && (flags & O_EXCL))
		return ask(call, OP_WRITE, INTENT_EXCLUSIVE, false);
	return ask(call, op, flags & O_CREAT ? INTENT_CREATE : INTENT_USE, !(flags & O_NOFOLLOW));
}

static bool spells(const struct call_path *path, const char *whole)
{
	const char *rest = path->name[0] == '/' ? whole
			   : path->base		? path_below(whole, path->base)
						: NULL;

	return rest && strcmp(rest, path->name) == 0;
}

static void observe_open(const struct scene *scene)
{
	const struct call *call = scene->call;
	struct question question = ask_open(call);
	struct answer answer;

	/* The kernel's name for the file is the truth. If it differs, our walk is still wanted for
	 * the links on the way. */
	if (call->opened && !spells(&call->path, call->opened)) {
		examine(scene, &question, &answer);
		if (answer.outcome != WALK_RESOLVED || answer.walk.reopened)
			return answer_record(scene, &answer);
		question.path = (struct call_path){ .name = call->opened };
	}
	observe(scene, question, &answer);
	if (question.intent != INTENT_USE && answer.walk.presence < PRESENCE_FILE)
		note_change(scene, &answer, NULL);
}

/* How the shim learns the name of a descriptor, which touches no file. */
static bool asks_for_own_descriptor(const struct call *call)
{
	const char *number = path_below(call->path.name, "/proc/thread-self/fd");

	return call->kind == KIND_READLINK && number && !number[strspn(number, "0123456789")];
}

static void observe_probe(const struct scene *scene)
{
	struct question question = ask(scene->call, OP_PROBE, INTENT_USE, follows(scene->call));
	struct answer answer;

	if (asks_for_own_descriptor(scene->call))
		return;
	/* It is there, and it is not a link. */
	if (scene->call->kind == KIND_READLINK && question.error == EINVAL)
		question.error = 0;
	if (question.end == WALK_NOFOLLOW && question.finished &&
	    (question.error == 0 || question.error == ENOENT))
		question.end = WALK_NAME;
	observe(scene, question, &answer);
}

/* The kernel opens a script's interpreter without a system call, so we read the name ourselves. */
static void observe_interpreter(const struct scene *scene, const char *script)
{
	AUTO_CLOSE int fd = files_open(scene->files, script);
	char line[256] = "";
	struct answer answer;

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 3 || line[0] != '#' || line[1] != '!')
		return;

	char *name = line + 2 + strspn(line + 2, " \t");

	name[strcspn(name, " \t\n")] = '\0';
	if (name[0] == '/')
		observe(scene, (struct question){ .op = OP_EXEC, .path = { .name = name } },
			&answer);
}

static void observe_exec(const struct scene *scene)
{
	struct question question = ask(scene->call, OP_EXEC, INTENT_USE, follows(scene->call));
	struct answer answer;

	/* ENOENT may be about the interpreter, and ENOEXEC comes after the file was read. */
	if (question.error == ENOENT || question.error == ENOEXEC)
		question.finished = false;
	observe(scene, question, &answer);
	if (answer.access.judgement.verdict == VERDICT_ALLOWED)
		observe_interpreter(scene, answer.walk.path);
}

static void observe_creation(const struct scene *scene)
{
	const struct call *call = scene->call;
	struct question question = ask(call, OP_WRITE, INTENT_EXCLUSIVE, false);
	struct answer answer;

	question.brings_folder = call->kind == KIND_SYMLINK;
	observe(scene, question, &answer);
	if (call->kind == KIND_MKDIR && succeeded(call) && answer.outcome == WALK_RESOLVED)
		files_made_directory(scene->files, answer.walk.path);
	else if (call->finished || answer.walk.presence == PRESENCE_MISSING)
		note_change(scene, &answer, call->kind == KIND_SYMLINK ? call->path2.name : NULL);
}

static void observe_deletion(const struct scene *scene)
{
	struct answer answer;

	observe(scene, ask(scene->call, OP_DELETE, INTENT_USE, false), &answer);
	if (succeeded(scene->call) && answer.walk.file.missed)
		audit_blind_spot(scene->audit, "links that were removed before they could be read");
	note_change(scene, &answer, NULL);
}

static void observe_modification(const struct scene *scene)
{
	struct answer answer;

	observe(scene, ask(scene->call, OP_WRITE, INTENT_USE, follows(scene->call)), &answer);
}

static bool is_denied(const struct answer *answer)
{
	return answer->access.judgement.verdict == VERDICT_DENIED;
}

/* A call with two paths happens to both or to neither. Its error does not say which was at fault,
 * so after one we go by the files alone. */
static void observe_pair(const struct scene *scene, struct question old, struct question new,
			 struct answer *from, struct answer *to)
{
	new.path = scene->call->path2;
	old.finished = new.finished = succeeded(scene->call);
	old.gains_name = scene->call->kind == KIND_LINK;
	examine(scene, &old, from);
	new.brings_folder = !S_ISREG(from->walk.file.mode);
	examine(scene, &new, to);
	/* After EBUSY the source was there, though a lock file is gone by the time we look. */
	if (from->access.judgement.verdict == VERDICT_NONE && !from->walk.reopened &&
	    scene->call->error != EBUSY)
		return;

	bool happens =
		!is_denied(from) && to->access.judgement.verdict != VERDICT_NONE && !is_denied(to);

	if (happens || is_denied(from))
		answer_record(scene, from);
	if (happens || is_denied(to))
		answer_record(scene, to);
}

static void observe_link(const struct scene *scene)
{
	const struct call *call = scene->call;
	struct answer from, to;

	observe_pair(scene, ask(call, OP_READ, INTENT_USE, call->flags & AT_SYMLINK_FOLLOW),
		     ask(call, OP_WRITE, INTENT_EXCLUSIVE, false), &from, &to);

	/* A hard link to a symbolic link is another one. */
	char *text =
		from.outcome == WALK_RESOLVED && S_ISLNK(from.walk.file.mode)
			? files_get(scene->files, from.walk.path, strlen(from.walk.path), 0, false)
				  ->link
			: NULL;
	AUTO_FREE char *link = text ? xstrdup(text) : NULL;

	note_change(scene, &to, link);
}

static void observe_rename(const struct scene *scene)
{
	const struct call *call = scene->call;
	enum intent intent = call->flags & RENAME_NOREPLACE ? INTENT_EXCLUSIVE : INTENT_CREATE;
	bool swaps = call->flags & RENAME_EXCHANGE;
	struct answer from, to;

	observe_pair(scene, ask(call, swaps ? OP_WRITE : OP_DELETE, INTENT_USE, false),
		     ask(call, OP_WRITE, swaps ? INTENT_USE : intent, false), &from, &to);
	if (from.outcome != WALK_RESOLVED || to.outcome != WALK_RESOLVED)
		return;
	if (S_ISDIR(call->finished ? to.walk.file.mode : from.walk.file.mode))
		repositories_note_move(scene->repositories, scene->plan, from.walk.path,
				       &to.access);
	if (succeeded(call)) {
		(swaps ? files_exchanged : files_renamed)(scene->files, from.walk.path,
							  to.walk.path);
	} else if (!call->finished) {
		files_will_change(scene->files, from.walk.path,
				  swaps || S_ISDIR(from.walk.file.mode));
		files_will_change(scene->files, to.walk.path, false);
	}
}

void file_call_observe(const struct scene *scene)
{
	static void (*const observers[KIND_COUNT])(const struct scene *) = {
		[KIND_OPEN] = observe_open,	      [KIND_STAT] = observe_probe,
		[KIND_LSTAT] = observe_probe,	      [KIND_READLINK] = observe_probe,
		[KIND_CHDIR] = observe_probe,	      [KIND_EXEC] = observe_exec,
		[KIND_MKDIR] = observe_creation,      [KIND_MKNOD] = observe_creation,
		[KIND_SYMLINK] = observe_creation,    [KIND_DELETE] = observe_deletion,
		[KIND_RENAME] = observe_rename,	      [KIND_LINK] = observe_link,
		[KIND_MODIFY] = observe_modification, [KIND_LMODIFY] = observe_modification,
	};

	files_expire(scene->files);
	if (observers[scene->call->kind])
		observers[scene->call->kind](scene);
}
