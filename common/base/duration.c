#include "common/base/duration.h"

#include <ctype.h>
#include <string.h>

int duration_parse(const char *text, uint64_t *milliseconds, struct error *err)
{
	static const char units[] = "smhd";
	static const double scales[] = { 1e3, 60e3, 3600e3, 86400e3 };
	size_t digits = strspn(text, "0123456789.");
	const char *suffix = text + digits + strspn(text + digits, " ");
	const char *unit = *suffix ? strchr(units, tolower((unsigned char)*suffix)) : NULL;
	char *end;
	double number = strtod(text, &end);

	if (digits == 0 || end != text + digits || !unit || suffix[1] || number > 1e9)
		return fail(err, EINVAL,
			    "'%s' is not a duration; write a number with s, m, h or d, such as 90s",
			    text);
	*milliseconds = (uint64_t)(number * scales[unit - units]);
	return 0;
}
