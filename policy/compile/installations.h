/* Shows the installations that the user's shell leads to. */
#pragma once

#include "policy/compile/compiler.h"

/* Shows a program that no run could have written, with the installation or package around it. */
void installations_add_program(struct compiler *compiler, const char *path);

/* Shows the interpreter of a virtual environment. */
void installations_add_environment(struct compiler *compiler, const char *folder);

/* Whether a folder lies in an installation. */
bool installations_hold(const struct compiler *compiler, const char *folder);
