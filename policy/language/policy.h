/* A policy: the statements of every layer, in order, before any path is resolved. */
#pragma once

#include "policy/git/repository.h"
#include "policy/language/statement.h"

#define PROJECT_FOLDER ".limen"

enum config_scope {
	CONFIG_ALL,
	CONFIG_GLOBAL,
	CONFIG_NONE,
};

struct argument {
	enum directive_id id;
	char *value;
	bool list; /* in Safehouse's spelling */
};

struct inherited {
	struct argument argument;
	const char *variable;
};

struct arguments {
	struct argument *items;
	size_t count, capacity;
};

/* What becomes of the project's .safehouse. */
enum safehouse_use {
	SAFEHOUSE_IGNORED,
	SAFEHOUSE_READ, /* needs approval, as .limen/config does */
	SAFEHOUSE_TRUSTED,
};

/* What is approved when `limen allow` lets it be read from then on. */
#define SAFEHOUSE_REQUEST "read .safehouse"

/* What the command line asks for. */
struct policy_request {
	const char *workdir, *record; /* or NULL */
	enum config_scope config;
	bool hermetic;
	struct strings presets, files, appended;
	struct arguments arguments;
	VEC(struct inherited) inherited; /* each is a layer below the arguments */
	enum safehouse_use safehouse;
	struct strings notes; /* the first warnings; safe to print */
	char **command;	      /* may be empty */
};

/* A project whose limits hold in this one. */
struct outer_project {
	char *folder;
	char *twin; /* the same place in the linked worktree that holds this project, or NULL */
};

struct policy {
	char *home, *cwd, *project;
	struct git_repository repository;	  /* the project's */
	struct strings checkouts;		  /* all of that repository's, if it is trusted */
	VEC(struct outer_project) outer_projects; /* outermost first */
	char *configured;    /* the folder of .limen, if the project has been widened beyond it */
	char *project_alias; /* where a replayed run had its project, or NULL */
	char *record;	     /* absolute, or NULL for the store */
	bool hermetic;
	bool asks_for_safehouse;
	struct statements statements; /* by layer, then strength */
	struct strings command;
	struct strings files;	    /* the policy files in use */
	struct strings modules;	    /* the names of those in use */
	struct strings key_folders; /* every ssh-dir that any config or preset names */
	struct strings warnings;
};

/* Reads every layer. The caller releases *ret with policy_free(). */
MUST_CHECK int policy_load(const struct policy_request *request, struct policy **ret,
			   struct error *err);
void policy_free(struct policy *policy);
DEFINE_SLOT(struct policy *, policy_free)

bool policy_uses(const struct policy *policy, const char *module);

/* The statement that decides a setting, or NULL. */
const struct statement *policy_setting(const struct policy *policy, enum directive_id id);

/* What decided the same setting before this statement's layer, leaving out untrusted ones
 * other than an outer project's limits. */
const struct statement *policy_baseline(const struct policy *policy,
					const struct statement *statement);

/* The first `net` or `net-deny` that turns `network on` into a filter, among the statements before
 * end; NULL if there is none. */
const struct statement *policy_implied_filter(const struct policy *policy,
					      const struct statement *end);

/* Whether a statement gives more than the trusted layers before it do, or something else. */
bool policy_widens(const struct policy *policy, const struct statement *statement);
