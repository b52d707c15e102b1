/* Bytes from users and the sandbox, made safe for the place they are going. Callers free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/alloc.h"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Turns the ASCII capitals among the first length bytes into small letters. */
void text_lower(char *text, size_t length);

/* The index of name among names, or -1. */
int name_index(const char *const *names, int count, const char *name);

/* The length of the UTF-8 character at text, stored in *code; 0 if it is malformed. */
size_t text_decode(const char *text, uint32_t *code);

/* For terminals: controls, direction overrides and malformed bytes become \n, \x1b and so on. */
NEVER_NULL char *text_escape(const char *text);

/* One word for a shell, quoted only if it has to be. The result is safe for terminals too. */
NEVER_NULL char *text_shell_word(const char *word);

/* A NULL-terminated argument list as a command line that can be pasted. */
NEVER_NULL char *text_shell_line(char *const *words);

/* One operand for a policy file that reads back as exactly these bytes, with nothing expanded. */
NEVER_NULL char *text_policy_word(const char *word);
