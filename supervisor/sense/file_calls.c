#include "supervisor/sense/file_calls.h"

#include <fcntl.h>
#include <linux/binfmts.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "supervisor/sense/probes.h"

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

static void observe(const struct call_context *cx, struct question question, struct answer *answer)
{
	examine(cx, &question, answer);
	answer_record(cx, answer);
	if (cx->call->time_ns && question.error == ENOENT && answer->outcome == WALK_RESOLVED)
		files_note_miss(cx->files, answer->walk.path);
}

static void note_change(const struct call_context *cx, const struct answer *answer,
			const char *link)
{
	if (answer->outcome != WALK_RESOLVED)
		return;
	if (!cx->call->finished)
		files_will_change(cx->files, answer->walk.path, false);
	else if (cx->call->error == 0)
		files_changed(cx->files, answer->walk.path, link);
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

static void observe_open(const struct call_context *cx)
{
	const struct call *call = cx->call;
	struct question question = ask_open(call);
	struct answer answer;

	/* The kernel's name for the file is the truth. If it differs, our walk is still wanted for
	 * the links on the way. */
	if (call->opened && !spells(&call->path, call->opened)) {
		examine(cx, &question, &answer);
		if (answer.outcome != WALK_RESOLVED || answer.walk.reopened)
			return answer_record(cx, &answer);
		question.path = (struct call_path){ .name = call->opened };
	}
	observe(cx, question, &answer);
	if (question.intent != INTENT_USE && answer.walk.presence < PRESENCE_FILE)
		note_change(cx, &answer, NULL);
}

/* How the shim learns the name of a descriptor, which touches no file. */
static bool asks_for_own_descriptor(const struct call *call)
{
	const char *number = path_below(call->path.name, "/proc/thread-self/fd");

	return call->kind == KIND_READLINK && number && !number[strspn(number, "0123456789")];
}

static void observe_probe(const struct call_context *cx)
{
	struct question question = ask(cx->call, OP_PROBE, INTENT_USE, follows(cx->call));
	struct answer answer;

	if (asks_for_own_descriptor(cx->call))
		return;
	/* It is there, and it is not a link. */
	if (cx->call->kind == KIND_READLINK && question.error == EINVAL)
		question.error = 0;
	if (question.end == WALK_NOFOLLOW && question.finished &&
	    (question.error == 0 || question.error == ENOENT))
		question.end = WALK_NAME;

	bool is_plain = question.end == WALK_NAME && question.error == 0;

	if (is_plain && probe_recall(cx))
		return;
	observe(cx, question, &answer);
	if (is_plain)
		probe_remember(cx, &answer);
}

/* The name after a script's "#!", or NULL. */
static const char *interpreter_of(const struct call_context *cx, const char *script,
				  char line[BINPRM_BUF_SIZE])
{
	AUTO_CLOSE int fd = files_open(cx->files, script);
	ssize_t length = fd < 0 ? 0 : read(fd, line, BINPRM_BUF_SIZE - 1);

	if (length < 3 || line[0] != '#' || line[1] != '!')
		return NULL;
	line[length] = '\0';

	char *name = line + 2 + strspn(line + 2, " \t");

	name[strcspn(name, " \t\n")] = '\0';
	return name;
}

static bool examine_interpreter(const struct call_context *cx, const char *name,
				struct answer *answer)
{
	if (!name || name[0] != '/')
		return false;
	examine(cx, &(struct question){ .op = OP_EXEC, .path = { .name = name } }, answer);
	return true;
}

/* The kernel opens a script's interpreter without a system call, so we read the name ourselves.
 * When eBPF tells of it the script may have changed. Then the kernel's word counts, and the file's
 * only for an interpreter that is a script too, which the kernel does not name. */
static void observe_interpreter(const struct call_context *cx, const char *script)
{
	const char *ran = cx->call->interpreter;
	char line[BINPRM_BUF_SIZE];
	const char *written = interpreter_of(cx, script, line);
	struct answer answer;

	if (!(ran && written && strcmp(ran, written) == 0) &&
	    examine_interpreter(cx, written, &answer) &&
	    (!ran || (answer.access.judgement.verdict == VERDICT_ALLOWED &&
		      interpreter_of(cx, answer.walk.path, line))))
		answer_record(cx, &answer);
	/* binfmt_misc can run one that the sandbox does not show. */
	if (examine_interpreter(cx, ran, &answer) &&
	    answer.access.judgement.verdict == VERDICT_ALLOWED)
		answer_record(cx, &answer);
}

static void observe_exec(const struct call_context *cx)
{
	struct question question = ask(cx->call, OP_EXEC, INTENT_USE, follows(cx->call));
	struct answer answer;

	/* ENOENT may be about the interpreter, and ENOEXEC comes after the file was read. */
	if (question.error == ENOENT || question.error == ENOEXEC)
		question.finished = false;
	observe(cx, question, &answer);
	/* The kernel names what it ran only if that was no script. */
	if (answer.access.judgement.verdict == VERDICT_ALLOWED && !cx->call->opened)
		observe_interpreter(cx, answer.walk.path);
}

static void observe_creation(const struct call_context *cx)
{
	const struct call *call = cx->call;
	struct question question = ask(call, OP_WRITE, INTENT_EXCLUSIVE, false);
	struct answer answer;

	question.brings_folder = call->kind == KIND_SYMLINK;
	observe(cx, question, &answer);
	if (call->kind == KIND_MKDIR && succeeded(call) && answer.outcome == WALK_RESOLVED)
		files_made_directory(cx->files, answer.walk.path);
	else if (call->finished || answer.walk.presence == PRESENCE_MISSING)
		note_change(cx, &answer, call->kind == KIND_SYMLINK ? call->path2.name : NULL);
}

static void observe_deletion(const struct call_context *cx)
{
	struct answer answer;

	observe(cx, ask(cx->call, OP_DELETE, INTENT_USE, false), &answer);
	if (succeeded(cx->call) && answer.walk.file.missed)
		audit_blind_spot(cx->audit, "links that were removed before they could be read");
	note_change(cx, &answer, NULL);
}

static void observe_modification(const struct call_context *cx)
{
	struct answer answer;

	observe(cx, ask(cx->call, OP_WRITE, INTENT_USE, follows(cx->call)), &answer);
}

static bool is_denied(const struct answer *answer)
{
	return answer->access.judgement.verdict == VERDICT_DENIED;
}

/* A call with two paths happens to both or to neither. Its error does not say which was at fault,
 * so after one we go by the files alone. */
static void observe_pair(const struct call_context *cx, struct question old, struct question new,
			 struct answer *from, struct answer *to)
{
	new.path = cx->call->path2;
	old.finished = new.finished = succeeded(cx->call);
	old.gains_name = cx->call->kind == KIND_LINK;
	examine(cx, &old, from);
	new.brings_folder = !S_ISREG(from->walk.file.mode);
	examine(cx, &new, to);
	/* After EBUSY the source was there, though a lock file is gone by the time we look. */
	if (from->access.judgement.verdict == VERDICT_NONE && !from->walk.reopened &&
	    cx->call->error != EBUSY)
		return;

	bool happens =
		!is_denied(from) && to->access.judgement.verdict != VERDICT_NONE && !is_denied(to);

	if (happens || is_denied(from))
		answer_record(cx, from);
	if (happens || is_denied(to))
		answer_record(cx, to);
}

static void observe_link(const struct call_context *cx)
{
	const struct call *call = cx->call;
	struct answer from, to;

	observe_pair(cx, ask(call, OP_READ, INTENT_USE, call->flags & AT_SYMLINK_FOLLOW),
		     ask(call, OP_WRITE, INTENT_EXCLUSIVE, false), &from, &to);

	/* A hard link to a symbolic link is another one. */
	char *text =
		from.outcome == WALK_RESOLVED && S_ISLNK(from.walk.file.mode)
			? files_get(cx->files, from.walk.path, strlen(from.walk.path), 0, false)
				  ->link
			: NULL;
	AUTO_FREE char *link = text ? xstrdup(text) : NULL;

	note_change(cx, &to, link);
}

static void observe_rename(const struct call_context *cx)
{
	const struct call *call = cx->call;
	enum intent intent = call->flags & RENAME_NOREPLACE ? INTENT_EXCLUSIVE : INTENT_CREATE;
	bool swaps = call->flags & RENAME_EXCHANGE;
	struct answer from, to;

	observe_pair(cx, ask(call, swaps ? OP_WRITE : OP_DELETE, INTENT_USE, false),
		     ask(call, OP_WRITE, swaps ? INTENT_USE : intent, false), &from, &to);
	if (from.outcome != WALK_RESOLVED || to.outcome != WALK_RESOLVED)
		return;
	if (S_ISDIR(call->finished ? to.walk.file.mode : from.walk.file.mode))
		repositories_note_move(cx->repositories, cx->plan, from.walk.path, &to.access);
	if (succeeded(call)) {
		(swaps ? files_exchanged : files_renamed)(cx->files, from.walk.path, to.walk.path);
	} else if (!call->finished) {
		files_will_change(cx->files, from.walk.path, swaps || S_ISDIR(from.walk.file.mode));
		files_will_change(cx->files, to.walk.path, false);
	}
}

void file_call_observe(const struct call_context *cx)
{
	static void (*const observers[KIND_COUNT])(const struct call_context *) = {
		[KIND_OPEN] = observe_open,	      [KIND_STAT] = observe_probe,
		[KIND_LSTAT] = observe_probe,	      [KIND_READLINK] = observe_probe,
		[KIND_CHDIR] = observe_probe,	      [KIND_EXEC] = observe_exec,
		[KIND_MKDIR] = observe_creation,      [KIND_MKNOD] = observe_creation,
		[KIND_SYMLINK] = observe_creation,    [KIND_DELETE] = observe_deletion,
		[KIND_RENAME] = observe_rename,	      [KIND_LINK] = observe_link,
		[KIND_MODIFY] = observe_modification, [KIND_LMODIFY] = observe_modification,
	};

	files_expire(cx->files);
	if (observers[cx->call->kind])
		observers[cx->call->kind](cx);
}
