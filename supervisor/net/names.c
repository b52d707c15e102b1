/* getaddrinfo() blocks, so each lookup gets a thread. It shares no memory with the loop and
 * sends its answer over a socket, so nobody ever has to wait for it. */
#include "supervisor/net/names.h"

#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "supervisor/net/inside.h"

#define FIRST_STAND_IN (INSIDE_IPV4 + 1)

/* getaddrinfo() tells no lifetime. Both are short, as the host's resolver has its own cache. */
enum {
	ANSWER_SECONDS = 15,
	FAILURE_SECONDS = 1,
};

struct names {
	struct name *by_text;
	VEC(struct name *) by_stand_in;
	struct name *queue;
	unsigned threads;
	int answers[2]; /* read by the loop, written by the threads */
	struct event *answered;
};

struct answer {
	struct name *name; /* only the loop follows this */
	int failure;
	struct addresses addresses;
};

struct question {
	struct name *name;
	int reply_fd;
	char text[NET_NAME_SIZE];
};

static time_t now(void)
{
	return (time_t)(clock_ns(CLOCK_BOOTTIME) / NS_PER_SECOND);
}

static const struct addrinfo *skip_to(const struct addrinfo *info, int family)
{
	while (info && info->ai_family != family)
		info = info->ai_next;
	return info;
}

/* The families take turns, so that a broken one delays a connection only once. */
static struct addresses interleave(const struct addrinfo *list)
{
	const struct addrinfo *next[2] = {
		list,
		skip_to(list, list->ai_family == AF_INET ? AF_INET6 : AF_INET),
	};
	struct addresses all = { 0 };

	for (int turn = 0; (next[0] || next[1]) && all.count < ARRAY_SIZE(all.items); turn ^= 1) {
		if (!next[turn])
			continue;
		all.items[all.count++] = endpoint_from_sockaddr(next[turn]->ai_addr).address;
		next[turn] = skip_to(next[turn]->ai_next, next[turn]->ai_family);
	}
	return all;
}

static void *look_up(void *argument)
{
	AUTO_FREE struct question *question = argument;
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *list;
	struct answer answer = { .name = question->name };

	answer.failure = getaddrinfo(question->text, NULL, &hints, &list);
	if (answer.failure == 0) {
		answer.addresses = interleave(list);
		freeaddrinfo(list);
	}
	send(question->reply_fd, &answer, sizeof(answer), MSG_NOSIGNAL);
	close(question->reply_fd);
	return NULL;
}

static bool start_thread(struct names *names, struct name *name)
{
	AUTO_CLOSE int reply_fd = fcntl(names->answers[1], F_DUPFD_CLOEXEC, 0);
	struct question *question = xcalloc(1, sizeof(*question));
	sigset_t all, before;
	pthread_t thread;

	*question = (struct question){ .name = name, .reply_fd = reply_fd };
	snprintf(question->text, sizeof(question->text), "%s", name->text);

	/* Signals are for the loop's thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = reply_fd >= 0 && pthread_create(&thread, NULL, look_up, question) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	if (!started) {
		free(question);
		return false;
	}
	take_fd(&reply_fd);
	pthread_detach(thread);
	names->threads++;
	return true;
}

static void settle(const struct answer *answer)
{
	struct name *name = answer->name;

	name->resolving = false;
	name->failure = answer->failure;
	name->addresses = answer->addresses;
	name->fresh_until = now() + (answer->failure ? FAILURE_SECONDS : ANSWER_SECONDS);
	while (name->waiters) {
		struct name_waiter *waiter = name->waiters;

		names_cancel(name, waiter);
		waiter->done(waiter->context);
	}
}

static void serve_queue(struct names *names)
{
	while (names->queue && names->threads < RESOLVER_THREADS) {
		struct name *name = names->queue;

		DL_DELETE(names->queue, name);
		if (!name->waiters)
			name->resolving = false;
		else if (!start_thread(names, name))
			settle(&(struct answer){ .name = name, .failure = EAI_AGAIN });
	}
}

static void on_answer(evutil_socket_t fd, short events, void *context)
{
	struct names *names = context;
	struct answer answer;

	(void)events;
	if (recv(fd, &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer))
		return;
	names->threads--;
	settle(&answer);
	serve_queue(names);
}

int names_new(struct event_base *base, struct names **ret, struct error *err)
{
	AUTO_FREE struct names *names = xcalloc(1, sizeof(*names));

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, names->answers) < 0)
		return fail_errno(err, errno, "cannot make a socket for the resolver");
	names->answered = must_alloc(
		event_new(base, names->answers[0], EV_READ | EV_PERSIST, on_answer, names));
	event_add(names->answered, NULL);
	*ret = TAKE(names);
	return 0;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	event_free(names->answered);
	close(names->answers[0]);
	close(names->answers[1]);
	HASH_CLEAR(hh, names->by_text);
	VEC_EACH(name, &names->by_stand_in) {
		free((*name)->text);
		free(*name);
	}
	free(names->by_stand_in.items);
	free(names);
}

struct name *names_get(struct names *names, const char *text)
{
	struct name *name;

	HASH_FIND_STR(names->by_text, text, name);
	if (name || names->by_stand_in.count == NAME_LIMIT)
		return name;
	name = xcalloc(1, sizeof(*name));
	name->text = xstrdup(text);
	name->stand_in = net_address_from_ipv4(FIRST_STAND_IN + names->by_stand_in.count);
	VEC_PUSH(&names->by_stand_in, name);
	HASH_ADD_KEYPTR(hh, names->by_text, name->text, strlen(name->text), name);
	return name;
}

struct name *names_behind(const struct names *names, const struct in6_addr *address)
{
	uint32_t index = net_address_to_ipv4(address) - FIRST_STAND_IN;

	if (!net_address_is_ipv4(address) || index >= names->by_stand_in.count)
		return NULL;
	return names->by_stand_in.items[index];
}

void names_resolve(struct names *names, struct name *name, struct name_waiter *waiter)
{
	if (!name->resolving && now() <= name->fresh_until) {
		waiter->done(waiter->context);
		return;
	}
	DL_APPEND(name->waiters, waiter);
	if (name->resolving)
		return;
	name->resolving = true;
	DL_APPEND(names->queue, name);
	serve_queue(names);
}

void names_cancel(struct name *name, struct name_waiter *waiter)
{
	if (!waiter->prev)
		return;
	DL_DELETE(name->waiters, waiter);
	waiter->prev = NULL;
}
