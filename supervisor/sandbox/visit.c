#include "supervisor/sandbox/visit.h"

#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/alloc.h"

enum {
	VISITOR_STACK_SIZE = 128 * 1024
};

/* glibc's other name for clone(). ThreadSanitizer takes a call by the first for a fork. */
extern int __clone(int (*work)(void *), void *stack, int flags, void *argument, ...);

struct errand {
	int user_namespace, other_namespace;
	int (*work)(void *argument);
	void *argument;
	int result;
};

static int visitor(void *argument)
{
	struct errand *errand = argument;

	umask(0); /* its own, as it shares no working folder either */
	if ((errand->user_namespace >= 0 && setns(errand->user_namespace, CLONE_NEWUSER) < 0) ||
	    (errand->other_namespace >= 0 && setns(errand->other_namespace, 0) < 0))
		errand->result = -errno;
	else
		errand->result = errand->work(errand->argument);
	return 0;
}

int visit(int user_namespace, int other_namespace, int (*work)(void *argument), void *argument)
{
	struct errand errand = { user_namespace, other_namespace, work, argument, -ECHILD };
	AUTO_FREE char *stack = must_alloc(malloc(VISITOR_STACK_SIZE));
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	pid_t child = __clone(visitor, stack + VISITOR_STACK_SIZE,
			      CLONE_VM | CLONE_VFORK | CLONE_FILES, &errand);

	if (child < 0)
		errand.result = -errno;
	else
		waitpid(child, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errand.result;
}
