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

struct process_streams {
	pid_t init;
	struct process origin; /* stands for limen-init */
	struct process *processes;
	unsigned sweep_at;
};

struct process_streams *process_streams_new(uint64_t seed, pid_t init)
{
	struct process_streams *streams = xcalloc(1, sizeof(*streams));

	streams->init = init;
	streams->origin.stream = stream_derive(&(struct stream){ 0 }, &seed, sizeof(seed));
	return streams;
}

static void process_free(struct process *process)
{
	TABLE_CLEAR(process->children, free);
	free(process);
}

void process_streams_free(struct process_streams *streams)
{
	if (!streams)
		return;
	TABLE_CLEAR(streams->processes, process_free);
	TABLE_CLEAR(streams->origin.children, free);
	free(streams);
}

static void forget(struct process_streams *streams, struct process *process)
{
	HASH_DEL(streams->processes, process);
	process_free(process);
}

static void sweep_dead(struct process_streams *streams)
{
	struct process *process, *next;

	if (HASH_COUNT(streams->processes) < streams->sweep_at)
		return;
	HASH_ITER(hh, streams->processes, process, next)
		if (kill(process->id, 0) < 0 && errno == ESRCH)
			forget(streams, process);
	streams->sweep_at = 2 * HASH_COUNT(streams->processes) + 1024;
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
static struct process *process_of(struct process_streams *streams, pid_t thread, uint64_t label,
				  int depth)
{
	struct proc_origin origin;
	struct process *process;

	if (thread == streams->init || depth > MOST_ANCESTORS || !proc_origin(thread, &origin))
		return &streams->origin;
	if (!origin.is_leader)
		return process_of(streams, proc_leader(thread), label, depth + 1);
	HASH_FIND_INT(streams->processes, &thread, process);
	if (process && process->start_time == origin.start_time)
		return process;
	if (process)
		forget(streams, process);

	struct stream stream = next_child(process_of(streams, origin.parent, 0, depth + 1), label);

	process = xcalloc(1, sizeof(*process));
	*process =
		(struct process){ .id = thread, .start_time = origin.start_time, .stream = stream };
	HASH_ADD_INT(streams->processes, id, process);
	return process;
}

static struct process *caller(struct process_streams *streams, pid_t thread, uint64_t label)
{
	sweep_dead(streams);
	return process_of(streams, thread, label, 0);
}

struct stream *process_streams_get(struct process_streams *streams, pid_t thread)
{
	return &caller(streams, thread, 0)->stream;
}

void process_streams_will_exec(struct process_streams *streams, pid_t thread, const char *arguments,
			       size_t size)
{
	uint64_t label = table_hash(arguments, size, 0);
	struct process *process = caller(streams, thread, label);

	process->stream = stream_derive(&process->stream, &label, sizeof(label));
}

uint64_t process_streams_will_fork(struct process_streams *streams, pid_t thread)
{
	struct process *process = caller(streams, thread, 0);
	uint64_t ticket = process->forks++;

	return table_hash(process->stream.key, sizeof(process->stream.key), ticket) >> 1;
}

void process_streams_forked(struct process_streams *streams, pid_t thread, uint64_t ticket)
{
	/* A label of its own, so that it takes no other child's place in the count. */
	caller(streams, thread, UINT64_MAX)->stream =
		stream_derive(&(struct stream){ 0 }, &ticket, sizeof(ticket));
}
