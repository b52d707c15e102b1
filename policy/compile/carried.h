/* What the module `settings` gathers for the later passes: files, variables and stores. */
#pragma once

#include "policy/compile/compiler.h"

#define SETTINGS_MODULE "settings"

/* A file, or with MOUNT_SYMLINK a link, to make where the sandbox has a fresh folder. */
void carry_file(struct compiler *compiler, enum mount_kind kind, const char *path,
		const char *text);

/* A variable that no rule of the user's decides. value is NULL to withhold a module's. */
void carry_variable(struct compiler *compiler, const char *name, const char *value,
		    enum precedence precedence);

/* Whether a rule of the user's passes, sets or drops the variable. */
bool variable_is_decided(const struct compiler *compiler, const char *name);

/* The certificates in a file, and nothing else of it; empty if there are none. The caller frees. */
NEVER_NULL char *certificates_read(const struct compiler *compiler, const char *path);

/* Copies the certificates, and nothing else, from the file or folder that a setting names. */
void carry_certificates(struct compiler *compiler, const char *path);

/* Shows the description of the user's terminal, if it is one of their own. */
void carry_terminal(struct compiler *compiler);

/* Passes the XDG variables whose folders can serve inside. Comes before any carry_file(). */
void carry_xdg_variables(struct compiler *compiler);

/* places holds a key and then its value, for each setting that names a store. */
void carry_stores(struct compiler *compiler, const struct strings *places);

/* The path in the agent's state, made if it is a folder; NULL if nothing is kept. Caller frees. */
char *carried_state_path(struct compiler *compiler, const char *name, bool folder);
