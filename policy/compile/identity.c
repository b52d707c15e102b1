/* The account inside. ssh and others refuse to run for an id that has no name, and a name that
 * comes from sssd, LDAP or systemd-homed is served by a daemon that the sandbox cannot reach. */
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"

#define MOST_DATABASE_BYTES (16 << 20)

static bool write_user(FILE *out, unsigned id)
{
	const struct passwd *found = getpwuid(getuid());

	if (!found)
		return false;

	struct passwd entry = *found;

	entry.pw_passwd = (char[]){ "x" };
	entry.pw_uid = id;
	return putpwent(&entry, out) == 0;
}

static bool write_group(FILE *out, unsigned id)
{
	const struct group *found = getgrgid(id);

	return found &&
	       putgrent(&(struct group){ found->gr_name, (char[]){ "x" }, id, NULL }, out) == 0;
}

/* In both databases the id is the third field. */
static bool lists(const char *text, unsigned id)
{
	AUTO_FREE char *field = xasprintf(":%u:", id);

	PARTS_EACH(line, text, "\n") {
		const char *second = strchr(line, ':');
		const char *third = second ? strchr(second + 1, ':') : NULL;

		if (third && text_starts_with(third, field))
			return true;
	}
	return false;
}

static void complete(struct compiler *compiler, const char *path, unsigned id,
		     bool (*write_entry)(FILE *, unsigned))
{
	AUTO_FREE char *text = NULL, *longer = NULL;
	size_t size;

	if (file_read_at(AT_FDCWD, path, MOST_DATABASE_BYTES, &text, NULL) < 0 || lists(text, id))
		return;

	FILE *out = must_alloc(open_memstream(&longer, &size));

	fprintf(out, "%s%s", text, text_ends_with(text, "\n") ? "" : "\n");

	bool known = write_entry(out, id);

	fclose(out);
	if (known)
		claims_replace_file(compiler, path, longer);
}

void claims_add_identity(struct compiler *compiler)
{
	complete(compiler, "/etc/passwd", compiler->plan->user_id ?: getuid(), write_user);
	complete(compiler, "/etc/group", getgid(), write_group);
}
