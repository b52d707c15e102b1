/* Does slow jobs, in order, away from the thread that answers trapped calls. Its thread lives only
 * while there are jobs: in a process with two, descriptors and malloc cost more. */
#pragma once

#include <event2/event.h>
#include <pthread.h>
#include <stdbool.h>

#include "common/base/alloc.h"

struct job {
	void (*work)(void *argument);
	void *argument;
};

/* Starts zeroed but for the first three. Only `taken` is the thread's. */
struct worker {
	struct event_base *base;
	void (*turned)(void *context, bool busy);
	void *context;
	struct event *busy; /* NULL if every job is done */
	int done;
	pthread_t thread;
	VEC(struct job) queued, taken;
};

/* Until the worker is idle, nothing else may touch what the job does; so a job cannot use the audit
 * or the loop. If the queue is full or no thread can be had, the job is done here and now. */
void worker_add(struct worker *worker, void (*work)(void *argument), void *argument);

/* Once the loop has run for the last time: completes every job. */
void worker_finish(struct worker *worker);
