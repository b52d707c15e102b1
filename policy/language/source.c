#include "policy/language/source.h"

const char *const source_kind_names[SOURCE_KIND_COUNT] = { "file", "module", "profile",
							   "command line" };

struct source source_make(enum source_kind kind, const char *name, unsigned line)
{
	struct source source = { kind, xstrdup(name ?: ""), kind == SOURCE_FILE ? line : 0, NULL };

	if (kind == SOURCE_COMMAND_LINE)
		source.text = xstrdup(source.name[0] ? source.name : source_kind_names[kind]);
	else if (kind != SOURCE_FILE)
		source.text = xasprintf("%s %s", source_kind_names[kind], source.name);
	else
		source.text = line ? xasprintf("%s:%u", source.name, line) : xstrdup(source.name);
	return source;
}

void source_clear(struct source *source)
{
	free(source->name);
	free(source->text);
}
