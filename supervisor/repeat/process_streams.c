#include "supervisor/repeat/process_streams.h"

#include <signal.h>
#include <string.h>

#include "common/base/table.h"
#include "supervisor/call/proc.h"

#define MOST_ANCESTORS 64

/* How many of a process's children have had this label. */
struct sibling_count {
	UT_hash_handle hh;
	uint64_t label, count;
};

struct process {
	UT_hash_handle hh;
	pid_t id;
	uint64_t start_time;
	struct stream stream;
	uint64_t forks;
	struct sibling_count *children;
};

struct lineage {
	pid_t init;
	struct process origin; /* stands for limen-init */
	struct process *processes;
	unsigned sweep_at;
};

struct lineage *lineage_new(uint64_t seed, pid_t init)
{
	struct lineage *lineage = xcalloc(1, sizeof(*lineage));

	lineage->init = init;
	lineage->origin.stream = stream_derive(&(struct stream){ 0 }, &seed, sizeof(seed));
	return lineage;
}

static void process_free(struct process *process)
{
	TABLE_CLEAR(process->children, free);
	free(process);
}

void lineage_free(struct lineage *lineage)
{
	if (!lineage)
		return;
	TABLE_CLEAR(lineage->processes, process_free);
	TABLE_CLEAR(lineage->origin.children, free);
	free(lineage);
}

static void forget(struct lineage *lineage, struct process *process)
{
	HASH_DEL(lineage->processes, process);
	process_free(process);
}

static void sweep_dead(struct lineage *lineage)
{
	struct process *process, *next;

	if (HASH_COUNT(lineage->processes) < lineage->sweep_at)
		return;
	HASH_ITER(hh, lineage->processes, process, next)
		if (kill(process->id, 0) < 0 && errno == ESRCH)
			forget(lineage, process);
	lineage->sweep_at = 2 * HASH_COUNT(lineage->processes) + 1024;
}

static struct stream next_child(struct process *parent, uint64_t label)
{
	struct sibling_count *siblings;

	HASH_FIND(hh, parent->children, &label, sizeof(label), siblings);
	if (!siblings) {
		siblings = xcalloc(1, sizeof(*siblings));
		siblings->label = label;
		HASH_ADD(hh, parent->children, label, sizeof(label), siblings);
	}

	uint64_t place[] = { label, siblings->count++ };

	return stream_derive(&parent->stream, place, sizeof(place));
}

/* One that we meet for the first time gets its key from its parent and label. */
static struct process *process_of(struct lineage *lineage, pid_t thread, uint64_t label, int depth)
{
	struct proc_origin origin;
	struct process *process;

	if (thread == lineage->init || depth > MOST_ANCESTORS || !proc_origin(thread, &origin))
		return &lineage->origin;
	if (!origin.is_leader)
		return process_of(lineage, proc_leader(thread), label, depth + 1);
	HASH_FIND_INT(lineage->processes, &thread, process);
	if (process && process->start_time == origin.start_time)
		return process;
	if (process)
		forget(lineage, process);

	struct stream stream = next_child(process_of(lineage, origin.parent, 0, depth + 1), label);

	process = xcalloc(1, sizeof(*process));
	*process =
		(struct process){ .id = thread, .start_time = origin.start_time, .stream = stream };
	HASH_ADD_INT(lineage->processes, id, process);
	return process;
}

static struct process *caller(struct lineage *lineage, pid_t thread, uint64_t label)
{
	sweep_dead(lineage);
	return process_of(lineage, thread, label, 0);
}

struct stream *lineage_stream(struct lineage *lineage, pid_t thread)
{
	return &caller(lineage, thread, 0)->stream;
}

void lineage_will_exec(struct lineage *lineage, pid_t thread, const char *arguments, size_t size)
{
	uint64_t label = table_hash(arguments, size, 0);
	struct process *process = caller(lineage, thread, label);

	process->stream = stream_derive(&process->stream, &label, sizeof(label));
}

uint64_t lineage_will_fork(struct lineage *lineage, pid_t thread)
{
	struct process *process = caller(lineage, thread, 0);
	uint64_t ticket = process->forks++;

	return table_hash(process->stream.key, sizeof(process->stream.key), ticket) >> 1;
}

void lineage_forked(struct lineage *lineage, pid_t thread, uint64_t ticket)
{
	/* A label of its own, so that it takes no other child's place in the count. */
	caller(lineage, thread, UINT64_MAX)->stream =
		stream_derive(&(struct stream){ 0 }, &ticket, sizeof(ticket));
}
