#include "supervisor/call/worker.h"

#include <sys/eventfd.h>

#define MOST_JOBS 65536

static void *work_through(void *context)
{
	struct worker *worker = context;

	VEC_EACH(job, &worker->taken)
		job->work(job->argument);
	eventfd_write(worker->done, 1);
	return NULL;
}

static void on_done(evutil_socket_t fd, short what, void *context);

static void take_queued(struct worker *worker)
{
	worker->taken = worker->queued;
	worker->queued = (__typeof__(worker->queued)){ 0 };
	worker->done = eventfd(0, EFD_CLOEXEC);
	if (worker->done >= 0 && pthread_create(&worker->thread, NULL, work_through, worker) == 0) {
		worker->busy =
			must_alloc(event_new(worker->base, worker->done, EV_READ, on_done, worker));
		event_add(worker->busy, NULL);
		return;
	}
	work_through(worker);
	close_slot(&worker->done);
	free(worker->taken.items);
}

static void join(struct worker *worker)
{
	pthread_join(worker->thread, NULL);
	event_free(TAKE(worker->busy));
	close_slot(&worker->done);
	free(worker->taken.items);
	if (worker->queued.count)
		take_queued(worker);
}

static void on_done(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct worker *worker = context;

	join(worker);
	if (!worker->busy)
		worker->turned(worker->context, false);
}

void worker_add(struct worker *worker, void (*work)(void *argument), void *argument)
{
	if (worker->queued.count == MOST_JOBS)
		return work(argument);
	VEC_PUSH(&worker->queued, { work, argument });
	if (worker->busy)
		return;
	take_queued(worker);
	if (worker->busy)
		worker->turned(worker->context, true);
}

void worker_finish(struct worker *worker)
{
	while (worker->busy)
		join(worker);
}
