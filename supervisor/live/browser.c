/* `use browser`: opens addresses of allowed hosts in the user's browser, and lets a login's answer
 * back in. The sandbox chooses the address and nothing else; see common/protocol/browser.h. */
#include "common/protocol/browser.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/folder.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "policy/advice/permit.h"
#include "policy/host/resolve.h"
#include "policy/judge/network.h"
#include "supervisor/live/link.h"
#include "supervisor/live/web_address.h"
#include "supervisor/net/change.h"
#include "supervisor/sandbox/feature.h"

enum {
	PAGES_PER_MINUTE = 5,
	SERVER_SECONDS = 10, /* for a login's server to start, if it opens the page first */
	LOGIN_SECONDS = 600,
};

struct callback {
	uint16_t port;
	unsigned seconds;
	bool was_served;
};

struct browser {
	struct run_context *run;
	int listener, asker;
	struct event *readable, *tick;
	uint64_t opened_ns[PAGES_PER_MINUTE]; /* a ring */
	unsigned opened;
	VEC(struct callback) callbacks;
	VEC(pid_t) openers;
};

/* $BROWSER counts only if no run like this one could have changed what it leads to. */
static char *find_opener(const struct plan *plan)
{
	const char *chosen = getenv("BROWSER") ?: "";
	AUTO_FREE char *first = xstrndup(chosen, strcspn(chosen, ":"));

	if (first[0] != '/')
		return (first[0] && !strchr(first, '/') ? program_find(first) : NULL)
			       ?: program_find("xdg-open");

	AUTO_RESOLUTION struct resolution target = resolve_path(first, NULL);
	bool safe = !target.error && plan_region(plan, target.path)->right != RIGHT_WRITE;

	VEC_EACH(link, &target.links)
		safe &= plan_region(plan, link->path)->right != RIGHT_WRITE;
	return safe ? TAKE(first) : program_find("xdg-open");
}

/* Only what leads to the desktop: PATH and its like may name folders that a run can write. */
static struct strings desktop_variables(void)
{
	static const char *const starts[] = {
		"DBUS_", "DESKTOP_",	"DISPLAY=", "GNOME_", "HOME=",	     "KDE_", "LANG=",
		"USER=", "VSCODE_IPC_", "WAYLAND_", "WSL",    "XAUTHORITY=", "XDG_"
	};
	struct strings variables = { 0 };

	strings_add(&variables, "PATH=" PROGRAM_PATH ":/snap/bin");
	for (char **variable = environ; *variable; variable++)
		ARRAY_EACH(start, starts)
			if (text_starts_with(*variable, *start))
				strings_add(&variables, *variable);
	return variables;
}

static int start_opener(struct browser *browser, const char *address, struct error *err)
{
	AUTO_FREE char *opener = find_opener(browser->run->plan);
	AUTO(strings_clear) struct strings variables = desktop_variables();
	/* Not in the project, where a script would find the run's modules. */
	const char *argv[] = { "env", "-C", "/", "--", opener, address, NULL };
	sigset_t none;
	pid_t child;

	if (!opener || strchr(opener, '='))
		return fail(
			err, ENOENT,
			"the host has no xdg-open; the user can install it, or set BROWSER to a "
			"program that the sandbox cannot write");
	sigemptyset(&none);

	int r = program_start(argv, variables.items, (int[]){ -1, -1, -1 }, 3, &none, &child);

	if (r < 0)
		return fail_errno(err, -r, "cannot start the host's browser");
	VEC_PUSH(&browser->openers, child);
	return 0;
}

static void note_callback(const struct browser *browser, uint16_t port, bool open)
{
	audit_event(browser->run->audit, "callback", 0,
		    json_pack("{si sb}", "port", port, "open", open));
}

static int open_callback(struct browser *browser, uint16_t port, struct error *err)
{
	if (!port || browser->run->plan->net.mode == NETWORK_ON)
		return 0;
	VEC_EACH(callback, &browser->callbacks) {
		if (callback->port == port) {
			*callback = (struct callback){ .port = port };
			return 0;
		}
	}

	int r = net_publish(browser->run->net, port, err);

	if (r < 0)
		return r;
	VEC_PUSH(&browser->callbacks, { port, 0, net_is_served(browser->run->net, port) });
	note_callback(browser, port, true);
	return 0;
}

static void on_tick(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct browser *browser = context;
	size_t kept = 0;

	VEC_EACH(callback, &browser->callbacks) {
		bool served = net_is_served(browser->run->net, callback->port);

		callback->was_served |= served;
		if (++callback->seconds < (served		  ? LOGIN_SECONDS
					   : callback->was_served ? 0
								  : SERVER_SECONDS)) {
			browser->callbacks.items[kept++] = *callback;
			continue;
		}
		net_unpublish(browser->run->net, callback->port);
		note_callback(browser, callback->port, false);
	}
	browser->callbacks.count = kept;
	kept = 0;
	VEC_EACH(child, &browser->openers)
		if (waitpid(*child, NULL, WNOHANG) == 0)
			browser->openers.items[kept++] = *child;
	browser->openers.count = kept;
	if (browser->callbacks.count || browser->openers.count)
		evtimer_add(browser->tick, &(struct timeval){ .tv_sec = 1 });
}

static int judge(const struct run_context *run, const struct web_address *address,
		 struct error *err)
{
	const struct plan *plan = run->plan;
	AUTO_FREE char *target = xasprintf("%s:%u", address->host, address->port);
	struct judgement judgement = net_judge_host(&plan->net, address->host, address->port);
	const struct rule *rule = &plan->rules.items[judgement.rule];
	AUTO_FREE char *option = permit_option(&(struct refusal){
		OP_CONNECT, target, rule, plan->home, .project = plan->project });

	judgement.reason = "for the host's browser";
	audit_access(
		run->audit,
		&(struct access){ .op = OP_CONNECT, .target = target, .judgement = judgement });
	if (judgement.verdict == VERDICT_ALLOWED)
		return 0;
	return fail(err, EACCES, "%s is refused by the sandbox rule '%s' (%s)%s%s", target,
		    rule->text, rule->source.text, option ? "; the user can allow it with " : "",
		    option ?: "");
}

static int open_page(struct browser *browser, const char *text, struct error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t *oldest = &browser->opened_ns[browser->opened % PAGES_PER_MINUTE];
	struct web_address address;

	if (!web_address_parse(text, &address))
		return fail(err, EINVAL,
			    "only https://NAME/... is, with no user name, blanks or quotes in it");
	if (*oldest && now - *oldest < 60 * NS_PER_SECOND)
		return fail(err, EAGAIN, "a run opens at most %d pages a minute", PAGES_PER_MINUTE);

	int r = judge(browser->run, &address, err) ?: open_callback(browser, address.callback, err);

	if (r < 0)
		return r;
	*oldest = now;
	browser->opened++;
	if (!evtimer_pending(browser->tick, NULL))
		evtimer_add(browser->tick, &(struct timeval){ .tv_sec = 1 });
	return start_opener(browser, text, err);
}

static void answer(struct browser *browser)
{
	char text[BROWSER_ADDRESS_LIMIT];
	struct error err = { 0 };
	ssize_t size = recv(browser->asker, text, sizeof(text), 0);
	int r = size > 0 && !text[size - 1]
			? open_page(browser, text, &err)
			: fail(&err, E2BIG, "an address has under %d bytes", BROWSER_ADDRESS_LIMIT);
	AUTO_FREE char *reply = xasprintf("%c%s", r < 0 ? '-' : '+', err.text);

	send(browser->asker, reply, strlen(reply) + 1, MSG_NOSIGNAL);
}

/* One asker at a time, and each for a second at most. */
static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct browser *browser = context;

	if (browser->asker >= 0) {
		answer(browser);
		close_slot(&browser->asker);
	} else {
		browser->asker =
			accept4(browser->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	}
	event_assign(browser->readable, browser->run->base,
		     browser->asker >= 0 ? browser->asker : browser->listener, EV_READ, on_readable,
		     browser);
	event_add(browser->readable, browser->asker >= 0 ? &(struct timeval){ .tv_sec = 1 } : NULL);
}

static bool browser_wanted(const struct plan *plan)
{
	VEC_EACH(rule, &plan->rules)
		if (rule->source.kind == SOURCE_MODULE && strcmp(rule->source.name, "browser") == 0)
			return true;
	return false;
}

static int add_openers(int root)
{
	static const char *const names[] = { BROWSER_OPENERS };

	ARRAY_EACH(name, names) {
		AUTO_FREE char *path = xasprintf(INSIDE_DIR "/bin/%s", *name);

		if (symlinkat("../lib/limen-init", root, path + 1) < 0)
			return -errno;
	}
	return 0;
}

static int browser_start(void *state, struct run_context *run, struct error *err)
{
	struct browser *browser = state;
	int root = run->sandbox->fds[READY_ROOT];
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d" BROWSER_SOCKET, root);

	/* A replay has no effects outside. */
	if (run->replay)
		return 0;

	int listener = add_openers(root) ?: link_listen(path);

	if (listener < 0)
		return fail_errno(err, -listener, "cannot set up 'use browser' in the sandbox");
	*browser = (struct browser){ run, listener, .asker = -1 };
	browser->tick = must_alloc(evtimer_new(run->base, on_tick, browser));
	browser->readable =
		must_alloc(event_new(run->base, listener, EV_READ, on_readable, browser));
	event_add(browser->readable, NULL);
	return 0;
}

static void browser_close(void *state, UNUSED struct error *err)
{
	struct browser *browser = state;

	if (!browser->run)
		return;
	event_free(browser->readable);
	event_free(browser->tick);
	close_slot(&browser->listener);
	close_slot(&browser->asker);
	free(browser->callbacks.items);
	free(browser->openers.items);
}

const struct feature browser_feature = {
	sizeof(struct browser),
	browser_wanted,
	.start = browser_start,
	.close = browser_close,
};
