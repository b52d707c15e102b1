/* limen --complete WORD... PARTIAL: the one source of the scripts in completions/.
 *
 * The first line of the answer says what the shell should add by itself: "nothing", "files",
 * "folders", "programs", or "command N" if the Nth word starts a command with completions of its
 * own. Each further line is a candidate, a tab and a description. The scripts are installed with
 * the program, so this is no stable interface. */
#pragma once

#include "common/base/alloc.h"

/* argv[0] is not a word. */
void complete_print(int argc, char **argv, const struct strings *subcommands);
