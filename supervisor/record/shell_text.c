#include "supervisor/record/shell_text.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

static bool is_shell(const char *exe, const struct strings *argv)
{
	static const char *const shells[] = { "sh",   "bash", "dash", "zsh", "ksh",  "mksh",
					      "yash", "ash",  "fish", "csh", "tcsh", "nu" };
	const char *name = path_name(exe);

	if (strcmp(name, "busybox") == 0 && argv->count)
		name = path_name(argv->items[0]);

	AUTO_FREE char *stem = xstrndup(name, strcspn(name, "-.0123456789"));

	return name_index(shells, ARRAY_SIZE(shells), stem) >= 0;
}

const char *shell_text_find(const char *exe, const struct strings *argv)
{
	bool has_text = false;
	size_t i = 1;

	if (!is_shell(exe, argv))
		return NULL;
	for (; i < argv->count && (argv->items[i][0] == '-' || argv->items[i][0] == '+'); i++) {
		const char *option = argv->items[i];

		if (strcmp(option, "--") == 0) {
			i++;
			break;
		}
		if (option[1] == '-') {
			i += strcmp(option, "--rcfile") == 0 || strcmp(option, "--init-file") == 0;
			continue;
		}
		has_text |= option[0] == '-' && strchr(option, 'c');
		i += strpbrk(option, "oO") != NULL;
	}
	return has_text && i < argv->count ? argv->items[i] : NULL;
}

char *shell_text_unwrap(const char *text)
{
	return xstrdup(text);
}
