#include "common/base/error.h"

#include <stdarg.h>
#include <string.h>

#include "common/base/text.h"

void error_add(struct error *err, int errnum, const char *format, ...)
{
	static const char overflow[] = "\n(more errors follow; fix these first)";
	char line[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	AUTO_FREE char *safe = text_escape(line);
	AUTO_FREE char *entry = xasprintf("%s%s%s%s", err->text[0] ? "\n" : "", safe,
					  errnum ? ": " : "", errnum ? strerror(errnum) : "");
	size_t used = strlen(err->text);
	size_t room = sizeof(err->text) - used;

	if (text_ends_with(err->text, overflow))
		return;
	if (used == 0)
		snprintf(err->text, room - sizeof(overflow), "%s", entry);
	else
		snprintf(err->text + used, room, "%s",
			 strlen(entry) + sizeof(overflow) <= room ? entry : overflow);
}
