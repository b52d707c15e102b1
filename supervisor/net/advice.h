/* What fails in the sandbox's own network without any refusal, and so without a finding. */
#pragma once

#include "supervisor/net/state.h"

void advice_note_answer(struct net *net, struct name *name);
void advice_note_unpublished(struct net *net, uint16_t port);
