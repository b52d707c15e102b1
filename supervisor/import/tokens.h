/* Finds tokens in settings, by their key, their place and their look. In the variables and headers
 * of a server, where most are, only a value that is plainly harmless stays. */
#pragma once

#include "common/base/json.h"

/* Takes them out, and appends their keys. One within a longer text becomes WITHHELD. */
void tokens_remove(json_t *settings, struct strings *keys);

/* The same for text. The caller frees the result. */
NEVER_NULL char *tokens_remove_from_text(const char *text);
