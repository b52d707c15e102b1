/* The plan: a policy compiled against this host. Mounts, the dry run, `why` and verdicts all read
 * it, so they cannot disagree. It never changes and shares nothing, so any thread may read it, also
 * while the next one is being compiled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/json.h"
#include "policy/plan/access.h"
#include "policy/plan/net_policy.h"
#include "policy/plan/proxy_plan.h"
#include "policy/plan/rule.h"

/* limen's own corner of the sandbox. The launcher fills it; the plan puts its bin on PATH. */
#define INSIDE_DIR "/run/limen"
#define INSIDE_PLAN INSIDE_DIR "/plan.json"
#define INSIDE_HOME                                                                                \
	INSIDE_DIR "/home" /* a hermetic run's $HOME: a link, the same for every user              \
			    */
#define INSIDE_STATE INSIDE_DIR "/state" /* leads to the agent's state, for modules to name */

/* Where programs find the resolver when the network is off or filtered. */
#define INSIDE_NAMESERVER "198.18.0.1"

enum right {
	RIGHT_WRITE,
	RIGHT_READ,
	RIGHT_OVERLAY,	 /* readable; writes succeed and are held aside */
	RIGHT_SCRATCH,	 /* fresh and meant for writing: /tmp, /run, /dev */
	RIGHT_THROWAWAY, /* fresh and writable where the host has something else: the hidden home */
	RIGHT_ABSENT,	 /* fresh and read-only: /home, and / under `host minimal` */
	RIGHT_MASKED,	 /* there, but every use fails: `hide` */
	RIGHT_KERNEL,	 /* the sandbox's own /proc */
	RIGHT_DEVICE,
	RIGHT_SOCKET,
	RIGHT_COUNT,
};

extern const char *const right_names[RIGHT_COUNT];

/* Whether files of the host show through. */
static inline bool right_is_visible(enum right right)
{
	return right <= RIGHT_OVERLAY || right >= RIGHT_KERNEL;
}

/* A path and all beneath it, up to the next region. */
struct region {
	char *path; /* as the sandbox names it */
	char *host; /* what is shown there, if not the host's file of the same name; else NULL */
	enum right right;
	unsigned rule;
	char *alias; /* the name it was granted by, if that leads through a link; else NULL */
};

/* Whether it is /tmp or its like. */
bool region_is_temporary(const struct region *region);

enum mount_kind {
	MOUNT_BIND,
	MOUNT_RO_BIND,
	MOUNT_DEV_BIND,
	MOUNT_OVERLAY,
	MOUNT_TMPFS,	 /* with mode */
	MOUNT_MASK_FILE, /* /dev/full on a nodev mount: every open fails with EACCES */
	MOUNT_DATA,	 /* a read-only file whose contents are source */
	MOUNT_FILE,	 /* an ordinary file in a fresh folder, likewise */
	MOUNT_SYMLINK,	 /* to source */
	MOUNT_DIR,	 /* with mode */
	MOUNT_PROC,
	MOUNT_DEV,
	MOUNT_SEAL, /* makes an earlier tmpfs read-only */
};

extern const char *const mount_kind_names[MOUNT_SEAL + 1];

/* One step in building the sandbox's file system. */
struct mount {
	enum mount_kind kind;
	char *source;
	char *path;
	mode_t mode;
	unsigned rule;
	/* The file that the planner saw at source, which the launcher checks is the one that got
	 * mounted. Zero if it did not exist yet. */
	dev_t device;
	ino_t inode;
};

static inline bool mount_holds_text(const struct mount *mount)
{
	return mount->kind == MOUNT_DATA || mount->kind == MOUNT_FILE;
}

enum sensor {
	SENSOR_AUTO,
	SENSOR_EBPF,
	SENSOR_SHIM,
	SENSOR_SECCOMP,
	SENSOR_OFF,
	SENSOR_COUNT,
};

extern const char *const sensor_names[SENSOR_COUNT];

/* Something that an untrusted file asks for and that needs the user's approval. */
struct plan_request {
	char *text;	 /* with its target resolved: "rw /home/u/wiki" */
	char *detail;	 /* what else is approved, but never stored: a variable's value. Or NULL */
	const char *why; /* what makes it far-reaching, or NULL if a yes at the terminal will do */
	unsigned rule;
};

enum setup_fate {
	SETUP_CARRIED,
	SETUP_WITHHELD,
	SETUP_MISSED, /* withheld, and likely to change a result, so a start says it once */
};

/* A part of the user's own set-up: an installation, a setting or a variable. */
struct setup_item {
	enum setup_fate fate;
	char *what;   /* names no value, and is not yet escaped */
	char *option; /* what changes its fate, ready for a shell */
};

/* A file with several names, one of which is run outside the sandbox. */
struct hard_link {
	dev_t device;
	ino_t inode;
	const struct mark *mark;
};

struct node;

struct plan {
	struct strings command;
	struct strings environment; /* NAME=VALUE, all but LIMEN_RUN and LD_PRELOAD's shim */
	struct strings passed;	    /* the values taken from the caller, to blank out of records */
	char *cwd;		    /* where the command starts */
	char *project;
	char *configured; /* whose approvals count: the project, or a subfolder that widened it */
	char *home;
	char *account_home; /* the password database's, if $HOME is another; else NULL */
	char *agent;
	uid_t user_id; /* inside; 0 to keep the caller's */

	struct rules rules;
	VEC(struct region) regions;
	VEC(struct mount) mounts; /* in order */
	struct net_policy net;
	struct proxy_plan proxy;

	char *git_folder;   /* the repository's common one, or NULL */
	char *husky_folder; /* whose hooks are compared after the run, and have no marks; or NULL */
	struct strings git_configs; /* that git may change only as judge_git_config() allows */
	struct strings directories; /* to create on the host before launch, mode 0700 */
	struct strings warnings;    /* for the user, before launch; safe to print */

	enum sensor sensor;
	bool hermetic;
	struct {
		bool set, tick;
		int64_t seconds;
	} clock;
	struct {
		bool set;
		uint64_t value;
	} seed;

	enum cwd_mode cwd_mode;
	int settings[DIRECTIVE_COUNT]; /* the rule that decides each setting, or -1 */
	VEC(struct plan_request) requests;
	VEC(struct setup_item) setup;

	struct node *index;				   /* of regions */
	struct node *hides, *secrets, *executed, *routine; /* see policy/plan/marks.h */
	struct node *other_names;			   /* see policy/plan/executed.h */
	VEC(struct hard_link) hard_links;
};

void plan_free(const struct plan *plan);
DEFINE_SLOT(const struct plan *, plan_free)

/* The region with the longest path that holds this one. Never NULL. */
const struct region *plan_region(const struct plan *plan, const char *path);

/* The `hide` rule or known secret that names path more closely than its region does, or NULL.
 * In a visible region that means the path did not exist at launch. */
const struct mark *plan_hiding_mark(const struct plan *plan, const struct region *region,
				    const char *path);

/* A mark's glob as text. The caller frees it. */
NEVER_NULL char *plan_mark_pattern(const struct mark *mark);

/* Whether a region is only there because a hidden file exists. */
bool plan_betrays_file(const struct plan *plan, const struct region *region);

/* Whether the project's repository is broken without this path. */
bool plan_is_vital_to_git(const struct plan *plan, const char *path);

/* A setting's value as written, or NULL if it has none. */
const char *plan_setting(const struct plan *plan, enum directive_id id);

/* The same as a number, as in struct statement; -1 if it has none. */
int64_t plan_value(const struct plan *plan, enum directive_id id);

/* Whether it is a module's `net` that `module-hosts off` has made void. */
bool plan_voids_host(const struct plan *plan, unsigned rule);

/* While a plan is being built: takes in a rule that is about the network, and ignores any other. */
void plan_add_network_rule(struct plan *plan, unsigned rule);

/* A new reference to the plan as records and `--dry-run --format json` show it. It holds no
 * variable's value. */
NEVER_NULL json_t *plan_to_json(const struct plan *plan);

/* The same for INSIDE_PLAN: what `why` needs, and nothing that tells which hidden files exist. */
NEVER_NULL json_t *plan_to_inside_json(const struct plan *plan);

/* Rebuilds from either form enough of a plan for the judge; NULL if it is damaged. The caller owns
 * it, may move its regions, and then indexes them, which fails unless one of them is the root. */
struct plan *plan_read(const json_t *json);
MUST_CHECK bool plan_index_regions(struct plan *plan);

/* Both steps for INSIDE_PLAN, with this limen's catalogue added. */
MUST_CHECK int plan_from_inside_json(const json_t *json, const struct plan **ret,
				     struct error *err);
