#include "supervisor/sense/programs.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/table.h"
#include "common/base/text.h"
#include "supervisor/call/proc.h"

#define MOST_VARIABLE_BYTES (2 << 20)
#define MOST_PROGRAMS_SEARCHED 100000
#define MOST_ANCESTORS 64
#define DELETED " (deleted)" /* what /proc adds to the name of a removed file */

/* An id does not pass to a new process this quickly, so for so long an entry needs no check. */
#define TRUST_NS (250 * NS_PER_MS)

struct task {
	UT_hash_handle hh;
	pid_t id;
	pid_t leader;
	uint64_t start_time, checked_ns;
	bool traced; /* kept up to date by eBPF */

	/* For a leader only. */
	program_id program;
	uint64_t arguments_hash;
	bool may_have_execed;
};

struct programs {
	struct audit *audit;
	pid_t init;
	struct task *tasks;
	unsigned sweep_at;
	VEC(uint64_t) layouts; /* by program; see struct proc_origin */
};

struct programs *programs_new(struct audit *audit, pid_t init)
{
	struct programs *programs = xcalloc(1, sizeof(*programs));

	*programs = (struct programs){ .audit = audit, .init = init, .sweep_at = 1024 };
	return programs;
}

void programs_free(struct programs *programs)
{
	if (!programs)
		return;
	TABLE_CLEAR(programs->tasks, free);
	free(programs->layouts.items);
	free(programs);
}

static struct task *find(struct programs *programs, pid_t id)
{
	struct task *task;

	HASH_FIND_INT(programs->tasks, &id, task);
	return task;
}

static void forget(struct programs *programs, struct task *task)
{
	if (!task)
		return;
	HASH_DEL(programs->tasks, task);
	free(task);
}

static struct task *add(struct programs *programs, pid_t id)
{
	struct task *task = xcalloc(1, sizeof(*task));

	forget(programs, find(programs, id));
	task->id = task->leader = id;
	HASH_ADD_INT(programs->tasks, id, task);
	return task;
}

static void sweep_dead(struct programs *programs)
{
	struct task *task, *next;

	if (HASH_COUNT(programs->tasks) < programs->sweep_at)
		return;
	HASH_ITER(hh, programs->tasks, task, next)
		if (!task->traced && kill(task->id, 0) < 0 && errno == ESRCH)
			forget(programs, task);
	programs->sweep_at = 2 * HASH_COUNT(programs->tasks) + 1024;
}

static uint64_t layout_of(const struct programs *programs, program_id program)
{
	return program < programs->layouts.count ? programs->layouts.items[program] : 0;
}

static size_t read_arguments(pid_t id, const struct proc_origin *origin,
			     char text[EXEC_ARGUMENTS_MAX])
{
	size_t size = MIN(origin->arguments_end - origin->arguments, EXEC_ARGUMENTS_MAX - 1);

	text[size] = '\0';
	if (size && proc_memory(id, origin->arguments, text, size) == 0)
		return size;
	return proc_read(id, "cmdline", text, EXEC_ARGUMENTS_MAX);
}

/* Gives the task a new program if /proc shows another one than it had. Returns whether it did. */
static bool refresh(struct programs *programs, const struct trap *trap, struct task *task,
		    bool after_exec)
{
	const char *known = audit_exe(programs->audit, task->program);
	char exe[PATH_MAX], arguments[EXEC_ARGUMENTS_MAX];
	AUTO_FREE char *variables = NULL;
	struct proc_origin origin;

	if (!proc_origin(task->id, &origin) || (after_exec && origin.is_fork))
		return false;
	/* Until its exec succeeds, the first process is still a part of limen. */
	if (!proc_link(task->id, "exe", exe) || (!known && text_ends_with(exe, "/limen-init")))
		return false;

	if (text_ends_with(exe, DELETED))
		exe[strlen(exe) - strlen(DELETED)] = '\0';

	bool same_exe = known && strcmp(known, exe) == 0;

	if (same_exe && !after_exec)
		return false;

	struct exec_image image = { exe, arguments,
				    .arguments_size =
					    read_arguments(task->id, &origin, arguments) };
	uint64_t hash = table_hash(arguments, image.arguments_size, origin.layout);

	if (same_exe && hash == task->arguments_hash)
		return false;
	if (audit_wants_variables(programs->audit, task->program)) {
		AUTO_CLOSE int fd = proc_open(task->id, "environ", O_RDONLY);

		if (file_read_fd(fd, MOST_VARIABLE_BYTES, &variables, &image.variables_size) == 0)
			image.variables = variables;
	}
	/* A dead caller's id may have passed to a process outside. */
	if (!trap_is_waiting(trap))
		return false;
	task->program = audit_program(programs->audit, task->program, task->id, &image);
	task->arguments_hash = hash;
	while (programs->layouts.count <= task->program)
		VEC_PUSH(&programs->layouts, 0);
	programs->layouts.items[task->program] = origin.layout;
	return true;
}

static struct task *leader_of(struct programs *programs, const struct trap *trap, pid_t id,
			      int depth);

static program_id program_with_layout(const struct programs *programs, uint64_t layout)
{
	size_t count = layout ? programs->layouts.count : 0;

	for (size_t back = 1; back < MIN(count, MOST_PROGRAMS_SEARCHED); back++)
		if (programs->layouts.items[count - back] == layout)
			return (program_id)(count - back);
	return 0;
}

/* A fork runs the program that made it. By its first call the parent may have moved on to another,
 * or have ended and left it to init, as with `job &`. Its memory still tells. */
static void inherit(struct programs *programs, const struct trap *trap, struct task *task,
		    const struct proc_origin *origin, int depth)
{
	struct task *parent = find(programs, origin->parent);

	if (parent && origin->layout && layout_of(programs, parent->program) == origin->layout)
		task->program = parent->program;
	else
		task->program = program_with_layout(programs, origin->layout);
	if (task->program)
		return;
	parent = depth < MOST_ANCESTORS ? leader_of(programs, trap, origin->parent, depth + 1)
					: NULL;
	if (parent && parent->may_have_execed && refresh(programs, trap, parent, true))
		parent->may_have_execed = false;
	if (parent)
		task->program = parent->program;
	refresh(programs, trap, task, false);
}

static struct task *leader_of(struct programs *programs, const struct trap *trap, pid_t id,
			      int depth)
{
	struct task *task = find(programs, id);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
	struct proc_origin origin = { 0 };

	if (!task || (!task->traced && now_ns - task->checked_ns > TRUST_NS)) {
		if (id == programs->init || !proc_origin(id, &origin))
			return NULL;
		if (!task || task->start_time != origin.start_time) {
			task = add(programs, id);
			task->start_time = origin.start_time;
			if (origin.is_leader)
				inherit(programs, trap, task, &origin, depth);
			else
				task->leader = proc_leader(id);
		}
		task->checked_ns = now_ns;
	}
	if (task->leader == id)
		return task;
	return depth < MOST_ANCESTORS ? leader_of(programs, trap, task->leader, depth + 1) : NULL;
}

program_id programs_of_stopped(struct programs *programs, const struct trap *trap)
{
	sweep_dead(programs);
	errno = 0;

	struct task *task = leader_of(programs, trap, trap->thread, 0);

	if (!task && errno == EMFILE)
		audit_blind_spot(programs->audit,
				 "calls whose program is unknown: limen ran out of descriptors");
	if (!task)
		return 0;
	/* Other threads can still make calls while one of them is on its way into exec. */
	if (task->may_have_execed &&
	    (refresh(programs, trap, task, true) || trap->thread == task->id))
		task->may_have_execed = false;
	return task->program;
}

void programs_will_exec(struct programs *programs, const struct trap *trap)
{
	struct task *task = leader_of(programs, trap, trap->thread, 0);

	if (task)
		task->may_have_execed = true;
}

program_id programs_of_traced(struct programs *programs, pid_t process)
{
	const struct task *task = find(programs, process);

	return task ? task->program : 0;
}

static void set_traced(struct programs *programs, pid_t process, program_id program)
{
	struct task *task = add(programs, process);

	task->traced = true;
	task->program = program;
}

void programs_forked(struct programs *programs, pid_t parent, pid_t child)
{
	set_traced(programs, child, programs_of_traced(programs, parent));
}

void programs_executed(struct programs *programs, pid_t process, const struct exec_image *image)
{
	program_id parent = programs_of_traced(programs, process);

	set_traced(programs, process, audit_program(programs->audit, parent, process, image));
}

void programs_exited(struct programs *programs, pid_t process)
{
	forget(programs, find(programs, process));
}
