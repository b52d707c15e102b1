/* Finds the credentials in settings that are otherwise harmless. Callers free. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* Whether a key holds a word such as "token" or "password". */
bool credential_is_named(const char *key);

/* Whether a word starts as the tokens of a well-known service do, and is long enough for one. */
bool credential_has_prefix(const char *word);

/* Whether a value has a part such as password=..., "token": ..., --token ... or ghp_... */
bool credential_is_assigned(const char *value);

/* The text without the logins, queries and token-like folders of its URLs. */
NEVER_NULL char *credentials_strip_urls(const char *text);

/* A list of options without those that assign a credential. */
NEVER_NULL char *credentials_strip_options(const char *text);
