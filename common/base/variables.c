#include "common/base/variables.h"

#include <string.h>

static char **find(const struct strings *list, const char *name)
{
	size_t length = strlen(name);

	VEC_EACH(entry, list)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return entry;
	return NULL;
}

const char *variables_get(const struct strings *list, const char *name)
{
	char **entry = find(list, name);

	return entry ? *entry + strlen(name) + 1 : NULL;
}

void variables_set(struct strings *list, const char *name, const char *value)
{
	char **entry = find(list, name);
	UNUSED AUTO_FREE char *old = entry ? *entry : NULL;

	if (entry)
		*entry = xasprintf("%s=%s", name, value);
	else
		strings_addf(list, "%s=%s", name, value);
}
