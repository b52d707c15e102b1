/* Puts secrets' values in place of their stand-ins, in a request's authentication headers. */
#pragma once

#include "supervisor/proxy/message.h"
#include "supervisor/proxy/setup.h"

/* Returns those of the allowed secrets that were put in. */
uint64_t swap_stand_ins(const struct proxy_setup *setup, uint64_t allowed, struct message *request);

/* The caller frees it. */
NEVER_NULL char *swap_base64(const char *text);
