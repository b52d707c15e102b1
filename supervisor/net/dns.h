/* The name server inside. It answers allowed names with stand-ins and forwards no query. */
#pragma once

#include "supervisor/net/state.h"

NEVER_NULL struct dns *dns_new(struct net *net);
void dns_free(struct dns *dns);
