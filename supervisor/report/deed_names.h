/* How a baseline spells things, leaving out versions, homes and other accidents of one machine.
 * Every result is escaped by deed_escape(), and the caller frees it. */
#pragma once

#include "supervisor/report/shape.h"

#define GO_TOOLS "/pkg/tool/linux_"

/* Whose install script a command is part of; empty if nobody's. */
NEVER_NULL char *name_of_package(const struct record *record, command_id id);

/* "gcc" for /usr/bin/x86_64-linux-gnu-gcc-12, and for "gcc" */
NEVER_NULL char *name_of_program(const char *exe);

/* "./src/a.c" or "~/.ssh/id_rsa" */
NEVER_NULL char *name_of_path(const struct shapes *shapes, const struct sighting *sighting);

/* Cuts such a name back to the folder that a tool would call its own. Frees path. */
NEVER_NULL char *name_of_area(char *path);

/* "example.com:443", or a socket's path. */
NEVER_NULL char *name_of_peer(const struct shapes *shapes, const struct sighting *sighting);

/* Whether path lies in the folder of the last package of such a chain. */
bool path_in_package(const struct record *record, const char *path, const char *chain);

/* What follows the agent's state folder in path, or NULL. */
const char *path_in_state(const struct record *record, const char *path);
