/* `secret` and `http`: the rules for which limen reads a host's requests. */
#pragma once

#include "policy/language/net_pattern.h"
#include "policy/language/operand.h"

enum {
	OPENED_HOST_LIMIT = 256, /* one certificate names them all */
	SECRET_LIMIT = 64,
	SECRET_SIZE_LIMIT = 16384,
};

/* A `secret` gives one for each of its hosts. */
struct web_rule {
	enum directive_id directive;
	struct net_pattern pattern; /* a secret's always has a port */
	char *name;		    /* the variable, or the method */
	char *path;		    /* of `http`, normalised; it may end in * */
	unsigned rule;		    /* index into the plan's rules */
};

struct web_rules {
	struct web_rule *items;
	size_t count, capacity;
};

/* Appends what an operand says. After an error, some of it may have been added. */
MUST_CHECK int web_rules_add(struct web_rules *list, enum directive_id id, const char *operand,
			     unsigned rule, struct error *err);
void web_rules_clear(struct web_rules *list);

operand_parser operand_web_rule, operand_secret_from;

/* Whether a module passes a variable whose name is that of a key, which `keys proxy` holds back. */
bool statement_passes_key(const struct statement *statement);
