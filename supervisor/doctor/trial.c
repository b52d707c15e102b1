#include "supervisor/doctor/trial.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/project.h"
#include "supervisor/doctor/capture.h"
#include "supervisor/record/reader.h"

#define KEY ".netrc"

static int check_record(const char *path, struct error *err)
{
	AUTO(record_free_slot) struct record *record = NULL;
	int r = record_load(path, RECORD_FINDINGS, &record, err);

	if (r < 0)
		return r;
	VEC_EACH(access, &record->accesses)
		if (access->verdict == VERDICT_DENIED && text_ends_with(access->target, KEY))
			return 0;
	return fail(err, ENODATA, "a trial run was refused a file, but its record does not say so");
}

static int run_in(const char *home, const char *script, bool audited, struct error *err)
{
	AUTO(strings_clear) struct strings variables = { 0 };
	/* It marks the project, even if TMPDIR lies inside another. */
	AUTO_FREE char *mark = path_join(home, "project/" PROJECT_FOLDER);
	AUTO_FREE char *key = path_join(home, KEY);
	AUTO_FREE char *record = path_join(home, "record");
	AUTO_FREE char *command = xasprintf("cd ~/project || exit; %s", script);
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *argv[] = { "/bin/sh", "-c", command, self, NULL };
	struct capture said = { 0 };
	int r = self ? file_make_dirs(mark, 0700) : -errno;

	strings_addf(&variables, "HOME=%s", home);
	strings_add(&variables, "PATH=" PROGRAM_PATH);
	r = r ?: file_replace(key, "", 0, 0600);
	r = r ?: capture_run(argv, variables.items, &said);
	if (r < 0)
		return fail_errno(err, -r, "cannot start a trial run in %s", home);
	if (said.status != 0)
		return capture_quote(&said, err);
	return audited ? check_record(record, err) : 0;
}

static int run_in_new_home(const char *script, bool audited, struct error *err)
{
	AUTO_FREE char *home = path_join(getenv("TMPDIR") ?: "/tmp", "limen-doctor.XXXXXX");

	if (!mkdtemp(home))
		return fail_errno(err, errno, "cannot create %s; set TMPDIR", home);

	int r = run_in(home, script, audited, err);

	folder_remove(home);
	return r;
}

static int run_inside(const char *option, const char *script, bool audited, struct error *err)
{
	AUTO_FREE char *outer = xasprintf("exec \"$0\" --quiet --record ~/record %s -- /bin/sh -c "
					  "'! (: <~/" KEY ") 2>/dev/null && { %s; }'",
					  option, script);

	return run_in_new_home(outer, audited, err);
}

int trial_run(const char *option, const char *script, struct error *err)
{
	return run_inside(option, script, false, err);
}

int trial_audit(const char *option, const char *script, struct error *err)
{
	return run_inside(option, script, true, err);
}

int trial_outside(const char *script, struct error *err)
{
	return run_in_new_home(script, false, err);
}
