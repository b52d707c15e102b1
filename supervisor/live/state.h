/* What the parts of live control share, in the run's own process. */
#pragma once

#include "policy/compile/amend.h"
#include "supervisor/live/link.h"
#include "supervisor/sandbox/feature.h"

struct client {
	struct live *live;
	int link;
	bool heard;
	struct event *readable;
	struct event *starting; /* watches a command of `limen exec` until it has started */
	struct client *prev, *next;
};

struct live {
	struct run_context *run;
	char *path;
	int listener;
	struct event *accepting;
	struct client *clients;
	struct grants *grants;	     /* NULL until the first is asked for */
	struct questions *questions; /* NULL unless somebody is attached */
};

/* Releases message. A client that does not take it is let go, from the loop. client may be NULL. */
bool client_send(struct client *client, json_t *message);
bool client_send_fd(struct client *client, const char *type, int fd);
void client_send_error(struct client *client, const struct error *err);

/* Each serves one type of request, and may take descriptors from fds. */
typedef int request_handler(struct client *client, const json_t *request, int fds[LINK_FDS],
			    struct error *err);
request_handler grants_request, questions_attach, questions_refuse, join_request;

/* Drops what a client has asked for and has not got yet. */
void grants_forget(struct grants *grants, const struct client *client);
size_t grants_count(const struct grants *grants);
/* Only once nothing reads the run's plan. */
void grants_free(struct grants *grants);

/* Shows a recorded access, if it is a refusal. */
void questions_note(struct questions *questions, const struct access *access);
/* Withdraws those that the plan in force now answers, and the one about `answered`, if any. */
void questions_review(struct questions *questions, const char *answered);
/* If client is the one that is attached, refuses whatever waits. */
void questions_forget(struct live *live, const struct client *client);

void join_forget(struct client *client);
