#include "policy/data/shipped.h"

#include <string.h>

#include "common/base/path.h"

static const struct {
	const char *path, *text;
} files[] = {
#include "policy_data.inc"
};

const char *shipped_text(const char *folder, const char *name)
{
	ARRAY_EACH(file, files) {
		const char *rest = folder[0] ? path_below(file->path, folder) : file->path;

		if (rest && strcmp(rest, name) == 0)
			return file->text;
	}
	return NULL;
}

void shipped_names(const char *folder, struct strings *names)
{
	ARRAY_EACH(file, files) {
		const char *name = path_below(file->path, folder);

		if (name)
			strings_add(names, name);
	}
}

bool shipped_next_row(char **rest, const char **columns, size_t count)
{
	for (char *line; (line = strsep(rest, "\n"));) {
		if (line[0] == '#' || line[0] == '\0')
			continue;

		const char *separator = strchr(line, '\t') ? "\t" : " ";

		for (size_t i = 0; i < count; i++)
			columns[i] = !line ? "" : i + 1 < count ? strsep(&line, separator) : line;
		return true;
	}
	return false;
}
