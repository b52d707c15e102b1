/* What the steps of plan_compile() share. Statements become claims on resolved paths, the claims
 * compete for places in a tree, and the winners become regions and mounts. */
#pragma once

#include "common/base/tree.h"
#include "policy/compile/compile.h"
#include "policy/git/repository.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"

/* Above every layer of a policy. */
#define GUARD_LAYER (~0U)

struct claim {
	char *path; /* as the sandbox names it */
	enum right right;
	unsigned rule, layer;
	enum strength strength;
	const struct statement *statement; /* NULL for limen's own */
	struct resolution target;	   /* on the host */
	const char *data;		   /* shown instead of a file of the host */
	bool directory;
	bool elsewhere; /* path is not target.path, so there may be nothing to mount on */
	bool grant;	/* a later `hide` above it removes it */
	bool suspect;	/* reached through a link that the sandbox could have written */
	bool twin;	/* a mask for the second name of what its rule hides */
	bool removed;
	bool covered;	/* it was a `hide` that removed it */
	bool redundant; /* a mask where nothing of the host shows anyway */
	size_t order;
	struct claim *beaten; /* the one that had this path before */
};

static inline bool claim_is_hide(const struct claim *claim)
{
	return claim->statement && claim->statement->id == D_HIDE;
}

static inline bool claim_is_writable(const struct claim *claim)
{
	return claim->right == RIGHT_WRITE || claim->right == RIGHT_OVERLAY;
}

/* How a carried variable meets a value that a shipped module gives. */
enum precedence {
	BELOW_MODULES,
	BESIDE_MODULES, /* a list of options, which gets both */
	ABOVE_MODULES,
};

struct carried_variable {
	char *name, *value;
	enum precedence precedence;
};

struct compiler {
	const struct policy *policy;
	struct plan *plan;
	struct error *err;
	int result; /* -errno once a pass has failed */
	VEC(struct claim *) claims;
	struct node *tree;     /* the winning claims */
	struct node *survey;   /* the host's files, as far as they were looked at */
	struct node *writable; /* folders in which a sandbox may have left links */
	char **targets;	       /* for each statement, the path it resolved to, or NULL */
	struct strings texts;  /* owns the data of other claims */
	char *search_path;
	char *xdg[DIR_CACHE + 1]; /* the XDG folders, resolved */
	bool xdg_passed[DIR_CACHE + 1];
	VEC(struct mount) files; /* to make in fresh folders; texts for one path are joined */
	VEC(struct carried_variable) variables;
	struct strings installations;		 /* the folders of those that were found */
	const struct git_repository *repository; /* an empty one if the project is hidden */
	char *git_settings;			 /* the sandbox's ~/.gitconfig, or NULL */
};

/* The passes. plan_compile() has their order. */
typedef void compiler_pass(struct compiler *compiler);
compiler_pass statements_to_rules, statements_to_network, claims_gather, claims_gather_hides,
	claims_rank, claims_add_system, claims_add_identity, claims_add_repository,
	claims_add_git_settings, claims_add_command, claims_add_kept_command, agent_addresses_open,
	agent_note_withheld, claims_add_linked_skills, claims_add_installations,
	claims_add_settings, claims_add_ssh_includes, claims_fit, claims_add_guards,
	claims_protect_repository, claims_settle_suspects, claims_check_hides,
	executed_find_other_names, regions_build, mounts_build, environment_build,
	mounts_add_generated, project_alias_add, search_path_warn, secrets_withhold,
	trust_add_proxy, requests_build;

/* Takes over *target. The claim is not in the tree yet. statement may be NULL. */
struct claim *claim_new(struct compiler *compiler, const struct statement *statement,
			enum right right, struct resolution *target);
void claim_free(struct claim *claim);

/* Makes a claim the winner for its path. */
void claim_place(struct compiler *compiler, struct claim *claim);

/* Grants a path that limen found by itself, unless a rule says otherwise or a sandbox could have
 * redirected it. module names who asks, or is NULL for the profile. */
void claims_imply(struct compiler *compiler, const char *path, enum right right,
		  const char *module);

/* False for the home, for what holds it, and for the sandbox's fresh folders. */
bool compiler_may_imply(const struct compiler *compiler, const char *path);

/* Whether the host's file at this resolved path can be read. */
bool compiler_shows(const struct compiler *compiler, const char *path);

/* Shows text in place of a file, if that is visible and read-only. */
void claims_replace_file(struct compiler *compiler, const char *path, const char *text);

/* Makes a writable file read-only unless a rule names it. A change is an alert either way. */
void claims_keep_from_change(struct compiler *compiler, const char *path, const char *what);

/* Adds to the finished mounts, before the seals that make fresh folders read-only. */
void mounts_insert(struct plan *plan, enum mount_kind kind, const char *source, const char *path);

/* The winner that governs a path. */
struct claim *claim_at(const struct compiler *compiler, const char *path);

/* The folder that is shown in place of the host's, or NULL. */
const char *claim_substitute(const struct claim *claim);

/* The host's file that a visible claim shows at a path within it. */
NEVER_NULL char *claim_backing(const struct claim *claim, const char *path);

struct resolution compiler_resolve(const struct compiler *compiler, const char *path);
bool compiler_exists(const struct compiler *compiler, const char *folder, const char *name);

/* The paths that a catalogue's ~/NAME, $VARIABLE/NAME or /NAME stands for. ~/.config and its like
 * follow the XDG variables, and a pattern gives its matches. The caller clears the list. */
struct strings compiler_expand(const struct compiler *compiler, const char *written);

/* The text of a regular file of up to limit bytes, which the caller frees. NULL if there is none,
 * or a sandbox could have redirected the path. *error, if asked for, is then an errno. */
char *compiler_read(const struct compiler *compiler, const char *path, size_t limit, int *error);

/* The first link on the way that a sandbox could have written, or NULL. */
const struct link *compiler_suspect_link(const struct compiler *compiler,
					 const struct resolution *resolution);

/* Whether the launcher will create this folder, or something in it. */
bool compiler_will_create(const struct compiler *compiler, const char *path);

unsigned compiler_rule_of(const struct compiler *compiler, const struct statement *statement);

/* Each adds a rule of limen's own, and returns its index. The first takes a copy of source, or
 * names the profile if that is NULL. The second is for what no directive can say. */
unsigned compiler_add_rule(struct compiler *compiler, enum directive_id id, const char *operand,
			   const struct source *source);
unsigned compiler_add_frame_rule(struct compiler *compiler, const char *text);

#define IN_MODULE(module) (&(struct source){ .kind = SOURCE_MODULE, .name = (char *)(module) })

/* Warns about a rule, as "SOURCE: 'TEXT' MESSAGE". */
PRINTF(3, 4) void compiler_warn(struct compiler *compiler, unsigned rule, const char *format, ...);

/* Lists a part of the user's set-up in the plan. option is ready for a shell. */
PRINTF(4, 5)
void compiler_note(struct compiler *compiler, enum setup_fate fate, const char *option,
		   const char *format, ...);

/* An option with a path, ready for a shell: "--ro ~/'my docs'". */
NEVER_NULL char *compiler_path_option(const struct compiler *compiler, enum directive_id id,
				      const char *path);

/* Splits an absolute glob into its literal folder and *pattern, which points into path. */
NEVER_NULL char *compiler_split_glob(const struct compiler *compiler, const char *path,
				     const char **pattern);
