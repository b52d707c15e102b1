/* The user-notify sensor. A call that we cannot read is refused if a gate has to judge it, and
 * otherwise counted. */
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <utlist.h>

#include "common/protocol/lane.h"
#include "supervisor/call/decode.h"
#include "supervisor/net/families.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sense/change.h"
#include "supervisor/sense/socket_calls.h"
#include "supervisor/sense/state.h"

/* Then the rest of the event loop has its turn. */
#define CALLS_IN_A_TURN 64

static bool is_gated(const struct syscall_row *row)
{
	return row && row->kind >= KIND_CONNECT && row->kind != KIND_BIND;
}

/* Answers a call for which decoding gave this -errno. */
static void answer_unread(struct sense *sense, const struct trap *trap, bool gated, int reason)
{
	if (reason == -ENODATA)
		return trap_continue(trap);
	if (reason == -ESRCH)
		return trap_return(trap, -EINTR);
	if (gated) {
		tracer_sync(sense->run->tracer);
		socket_call_log_unread(sense->run->plan, sense->run->audit,
				       programs_of_stopped(sense->programs, trap));
		return trap_return(trap, reason == -EFAULT ? -EFAULT : -EACCES);
	}
	audit_blind_spot(sense->run->audit, "calls whose arguments could not be read");
	trap_continue(trap);
}

/* Answers the trap only if told to. */
static int observe_stopped(struct sense *sense, const struct call *call, const struct trap *trap,
			   bool answers)
{
	program_id program = programs_of_stopped(sense->programs, trap);

	if (call->kind == KIND_EXEC)
		programs_will_exec(sense->programs, trap);
	return sense_observe(sense, call, program, views_namespace_of(sense->views, trap->thread),
			     trap, answers);
}

static int64_t admit(struct sense *sense, const struct trap *trap)
{
	program_id program = programs_of_stopped(sense->programs, trap);
	int fd = trap_lend_fd(trap, lane_fd(sense->lane), true);

	if (fd < 0)
		return fd;
	while (sense->lane_namespaces.count <= program)
		VEC_PUSH(&sense->lane_namespaces, 0);
	sense->lane_namespaces.items[program] = views_namespace_of(sense->views, trap->thread);
	return (int64_t)program << 32 | fd;
}

static int64_t answer_door(struct sense *sense, const struct trapped_call *trapped)
{
	const struct trap *trap = &trapped->trap;
	struct decoded_call decoded;

	if (!sense->lane)
		return -EBADF;
	if (trapped->arguments[2] == LANE_JOIN)
		return admit(sense, trap);
	if (trapped->arguments[2] == LANE_REPORT) {
		int r = decode_report(trap, trapped->arguments[3], &decoded);

		if (r == 0)
			observe_stopped(sense, &decoded.call, trap, false);
		else if (r == -ESRCH)
			audit_blind_spot(sense->run->audit, KILLED_WHILE_REPORTING);
		else if (r != -ENODATA)
			audit_lost(sense->run->audit, 1);
	} else {
		lane_wake(sense->lane);
	}
	return 0;
}

/* Returns whether it has refused the whole call. */
static bool refuse_later_messages(struct sense *sense, const struct trapped_call *trapped,
				  struct decoded_call *decoded)
{
	for (unsigned i = 1; i < decode_message_count(trapped); i++) {
		int r = decode_message(trapped, i, decoded);

		if (r == -ENODATA)
			continue;
		if (r < 0) {
			answer_unread(sense, &trapped->trap, true, r);
			return true;
		}
		tracer_sync(sense->run->tracer);
		r = observe_stopped(sense, &decoded->call, &trapped->trap, false);
		if (r < 0) {
			trap_return(&trapped->trap, r);
			return true;
		}
	}
	return false;
}

static void serve_new_socket(struct sense *sense, const struct trapped_call *trapped)
{
	const struct trap *trap = &trapped->trap;

	tracer_sync(sense->run->tracer);
	if (family_admit(&sense->run->plan->net, sense->run->audit, (int)trapped->arguments[0],
			 programs_of_stopped(sense->programs, trap)))
		trap_continue(trap);
	else
		trap_return(trap, -EAFNOSUPPORT);
}

/* Where limen makes the connections itself, it knows better. */
static void serve_news(struct sense *sense, const struct trapped_call *trapped)
{
	if (sense->run->plan->net.mode == NETWORK_ON) {
		tracer_sync(sense->run->tracer);
		socket_call_take_news(sense->run->audit,
				      programs_of_stopped(sense->programs, &trapped->trap),
				      trapped);
	}
	trap_return(&trapped->trap, -EBADF);
}

static void serve_call(struct sense *sense, const struct trapped_call *trapped)
{
	enum call_kind kind = trapped->row->kind;
	struct decoded_call decoded;

	if (kind == KIND_OPEN && trapped->row->dir == 0 &&
	    (int)trapped->arguments[0] == LANE_DOOR && !trapped->arguments[1])
		return trap_return(&trapped->trap, answer_door(sense, trapped));
	if (kind == KIND_SENDTO && (int)trapped->arguments[0] == LANE_DOOR)
		return serve_news(sense, trapped);
	if (kind == KIND_SENDMSG && refuse_later_messages(sense, trapped, &decoded))
		return;

	int r = decode_call(trapped, &decoded);

	if (r < 0)
		return answer_unread(sense, &trapped->trap, is_gated(trapped->row), r);
	if (sense->lane &&
	    (decoded.call.kind == KIND_OPEN || kind == KIND_CHDIR || kind == KIND_RENAME))
		lane_outdate_bases(sense->lane);
	tracer_sync(sense->run->tracer);
	observe_stopped(sense, &decoded.call, &trapped->trap, true);
}

static void serve_context_change(struct sense *sense, const struct context_row *row,
				 const struct trap *trap)
{
	tracer_sync(sense->run->tracer);
	if (sense->lane)
		lane_outdate_bases(sense->lane);
	if (sense->lane && row->change != CHANGE_CWD)
		lane_ban(sense->lane, programs_of_stopped(sense->programs, trap));
	if (row->change == CHANGE_ROOT)
		audit_blind_spot(sense->run->audit, "chroots, inside which paths may be misread");
	if (row->change == CHANGE_MOUNTS && !views_will_change(sense->views, trap->thread))
		audit_blind_spot(sense->run->audit,
				 "mounts made inside that could not be followed");
	trap_continue(trap);
}

static struct syscall_meaning meaning_of(struct sense *sense, const struct trapped_call *trapped)
{
	if ((unsigned)trapped->number >= KNOWN_NUMBERS)
		return (struct syscall_meaning){ 0 };

	struct syscall_meaning *meaning = &sense->meanings[trapped->narrow][trapped->number];

	if (!meaning->call && !meaning->context && !meaning->makes_socket)
		*meaning = syscall_by_number(trapped->architecture, trapped->number);
	return *meaning;
}

static bool changes_files(const struct trapped_call *trapped, struct syscall_meaning meaning)
{
	struct decoded_call decoded;

	if (!meaning.call)
		return meaning.context && meaning.context->change != CHANGE_CWD;
	if (meaning.call->kind >= KIND_STAT)
		return kind_may_change_files(meaning.call->kind);
	/* The lane's door names nothing. Whatever else fails, the flags are read first. */
	return decode_call(trapped, &decoded) != -ENODATA && (decoded.call.flags & OPEN_CHANGES);
}

/* The worker's jobs are about the files as they were, so a call that changes one waits. It is
 * looked at only when it goes on. Those of dead callers are dropped, which leaves one call a
 * thread. */
static bool hold(struct sense *sense, const struct trapped_call *trapped,
		 struct syscall_meaning meaning, bool intercepted)
{
	if (!sense->run->worker.busy || !changes_files(trapped, meaning))
		return false;
	if (sense->held.count == sense->held.capacity) {
		size_t kept = 0;

		VEC_EACH(other, &sense->held)
			if (trap_is_waiting(&other->call.trap))
				sense->held.items[kept++] = *other;
		sense->held.count = kept;
	}
	VEC_PUSH(&sense->held, { *trapped, intercepted });
	return true;
}

/* What a call is about to change is resolved once, for all who must see it first. */
static bool intercept(struct sense *sense, struct trapped_call trapped)
{
	struct run_context *run = sense->run;

	if ((run->traps & TRAP_CHANGES) &&
	    changing_call_read(run->sandbox->fds[READY_ROOT], &trapped, &sense->changing))
		trapped.changing = &sense->changing;
	if (trapped.changing && sense->effect)
		effect_will_change(sense->effect, trapped.changing);
	return sense->intercept(run, &trapped);
}

static void serve(struct sense *sense, struct trapped_call trapped, bool intercepted)
{
	struct syscall_meaning meaning = meaning_of(sense, &trapped);

	trapped.row = meaning.call;
	/* The caller may be about to remove a link that earlier calls went through. */
	if (sense->lane)
		lane_drain(sense->lane);
	if (hold(sense, &trapped, meaning, intercepted) ||
	    (!intercepted && intercept(sense, trapped)) || hold(sense, &trapped, meaning, true))
		return;
	/* Such a call was trapped for a feature. Another sensor, or the lane, will report it. */
	if (trapped.row && trapped.row->kind < KIND_CONNECT &&
	    (!filter_traps_for_audit(trapped.row, sense->run->sensor) ||
	     (trapped.arguments[5] == LANE_MARK &&
	      filter_honours_mark(trapped.row, sense->run->sensor))))
		return trap_continue(&trapped.trap);
	if (meaning.context)
		return serve_context_change(sense, meaning.context, &trapped.trap);

	/* socketcall is the only other call that the filter traps. */
	bool packed = !meaning.call && !meaning.makes_socket;
	int r = packed ? decode_socketcall(&trapped, &meaning) : 0;

	if (r == 0 && packed && meaning.call && meaning.call->kind == KIND_BIND &&
	    sense->run->tracer)
		r = -ENODATA;
	if (r < 0)
		answer_unread(sense, &trapped.trap, meaning.makes_socket || is_gated(meaning.call),
			      r);
	else if (trapped.row)
		serve_call(sense, &trapped);
	else
		serve_new_socket(sense, &trapped);
}

/* An open for writing could take the lane, where nothing would hold it. */
void sense_worker_turned(void *context, bool busy)
{
	struct sense *sense = context;
	__typeof__(sense->held) held = sense->held;

	if (sense->lane)
		lane_pause(sense->lane, busy);
	if (busy)
		return;
	sense->held = (__typeof__(held)){ 0 };
	VEC_EACH(one, &held)
		serve(sense, one->call, one->intercepted);
	free(held.items);
}

void sense_drop_listener(struct listener *listener)
{
	int fd = event_get_fd(listener->readable);

	DL_DELETE(listener->sense->listeners, listener);
	event_free(listener->readable);
	event_free(listener->next_turn);
	if (listener->owned)
		close(fd);
	free(listener);
}

static short state_of(int listener)
{
	struct pollfd state = { .fd = listener, .events = POLLIN };

	return poll(&state, 1, 0) > 0 ? state.revents : 0;
}

static bool receive(int listener, struct seccomp_notif *ret)
{
	*ret = (struct seccomp_notif){ 0 };
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, ret) == 0;
}

static void serve_received(struct listener *own, int listener)
{
	const struct seccomp_data *data = &own->received.data;
	struct trapped_call trapped = {
		.trap = { listener, own->received.id, (pid_t)own->received.pid },
		.architecture = data->arch,
		.number = data->nr,
		.narrow = !(data->arch & __AUDIT_ARCH_64BIT),
	};

	handoff_note_call(&own->handoff, listener, trapped.trap.thread);
	for (int i = 0; i < 6; i++)
		trapped.arguments[i] = trapped.narrow ? (uint32_t)data->args[i] : data->args[i];
	serve(own->sense, trapped, false);
}

/* The kernel keeps all stopped calls in one list, and thousands of threads can make it long. Each
 * ioctl passes those that are answered but have not run yet, so we make way for them. poll goes
 * through all of it unless one call is received and unanswered, so a turn ends with one such. */
static void take_turn(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct listener *own = context;
	int listener = event_get_fd(own->readable);

	for (int served = 0; served < CALLS_IN_A_TURN; served++) {
		bool more = !own->handoff.on && (state_of(listener) & POLLIN);

		serve_received(own, listener);
		if (!more || !receive(listener, &own->received))
			return;
	}
	sched_yield();
	evtimer_add(own->next_turn, &(struct timeval){ 0 });
}

/* The listener also turns readable when its last user is gone, and older kernels would then let
 * the receive block for ever. */
static void on_readable(evutil_socket_t listener, short what, void *context)
{
	struct listener *own = context;

	if (evtimer_pending(own->next_turn, NULL))
		return;

	short state = state_of(listener);

	if (state && !(state & POLLIN))
		sense_drop_listener(own);
	else if (state && receive(listener, &own->received))
		take_turn(listener, what, own);
}

static void serve_listener(struct sense *sense, int fd, bool owned)
{
	struct listener *listener = xcalloc(1, sizeof(*listener));

	*listener = (struct listener){ sense, .owned = owned };
	handoff_start(&listener->handoff, fd);
	listener->readable = must_alloc(
		event_new(sense->run->base, fd, EV_READ | EV_PERSIST, on_readable, listener));
	listener->next_turn = must_alloc(evtimer_new(sense->run->base, take_turn, listener));
	event_add(listener->readable, NULL);
	DL_APPEND(sense->listeners, listener);
}

void sense_listen(struct sense *sense)
{
	if (sense->run->sandbox->listener >= 0)
		serve_listener(sense, sense->run->sandbox->listener, false);
}

void sense_add_listener(struct sense *sense, int listener)
{
	serve_listener(sense, listener, true);
}
