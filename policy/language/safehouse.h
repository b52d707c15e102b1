/* Agent Safehouse's lists, and the .safehouse file that holds them in a project. */
#pragma once

#include "policy/language/module.h"

#define SAFEHOUSE_FILE ".safehouse"

/* Appends a statement for each item of a list: paths for D_RO and D_RW, features for D_USE,
 * variables for D_ENV. What this machine cannot have is skipped with a warning. */
MUST_CHECK int safehouse_add_list(const struct modules *modules, struct statements *list,
				  const struct reader *reader, unsigned line, enum directive_id id,
				  const char *items, struct error *err);

/* Reads the text of a .safehouse file, which is untrusted. Its grants go to layers, and the
 * absolute paths of its append-profile lines to profiles. */
MUST_CHECK int safehouse_parse(const struct modules *modules, const struct reader *reader,
			       const char *text, struct layers *layers, struct strings *profiles,
			       struct error *err);

/* The same for the project's file, if it has one; the profiles' own layers go to appended. */
MUST_CHECK int safehouse_add_file(const struct modules *modules, struct reader reader,
				  struct layers *layers, struct layers *appended,
				  struct error *err);
