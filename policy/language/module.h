/* Modules: named policy files, shipped in policy/data/modules or kept in the user's
 * ~/.config/limen/modules. Each becomes a layer just before the last layer that uses it. */
#pragma once

#include "policy/language/layers.h"

struct modules {
	struct policy *policy;
	const char *base;	/* where their relative paths start */
	bool user_modules;	/* whether the user's folder is searched */
	struct strings settled; /* loaded or dropped by a later layer */
};

void modules_clear(struct modules *modules);

bool modules_exists(const struct modules *modules, const char *name);
bool modules_is_users(const struct modules *modules, const char *name);

/* Appends the name of every module. */
void modules_list(const struct modules *modules, struct strings *names);

/* Inserts the modules that the layers use. A later call is for layers that come earlier. */
MUST_CHECK int modules_expand(struct modules *modules, struct layers *layers, struct error *err);

/* Appends a `use` for each row of policy/data/automatic that applies to the policy's command. */
MUST_CHECK int modules_automatic(const struct modules *modules, struct statements *list,
				 struct error *err);

/* Appends the names of the files in a folder that could be modules or presets. */
void modules_list_folder(const char *folder, struct strings *names);
