#include "supervisor/cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"

static bool is_among(const struct stat *file, const struct strings *paths)
{
	struct stat other;

	VEC_EACH(path, paths)
		if (stat(*path, &other) == 0 && other.st_dev == file->st_dev &&
		    other.st_ino == file->st_ino)
			return true;
	return false;
}

static FILE *open_draft(struct output *output, const struct stat *old)
{
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", output->path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	mode_t mask = umask(0);

	umask(mask);
	if (fd < 0)
		return NULL;
	output->draft = TAKE(draft);
	if (fchmod(fd, S_ISREG(old->st_mode) ? old->st_mode & 0777 : 0666 & ~mask) < 0)
		return NULL;
	return must_alloc(fdopen(take_fd(&fd), "w"));
}

int output_open(struct output *output, const char *path, const struct strings *inputs,
		struct error *err)
{
	struct stat old = { 0 };

	if (!path || strcmp(path, "-") == 0) {
		*output = (struct output){ .stream = stdout };
		return 0;
	}

	bool exists = lstat(path, &old) == 0;
	bool is_stream = exists && !S_ISREG(old.st_mode) &&
			 (!S_ISLNK(old.st_mode) || path_within(path, "/dev"));

	if (exists && is_among(&old, inputs))
		return fail(err, EINVAL, "-o would overwrite the record '%s'; name another file",
			    path);
	*output = (struct output){ .path = path };
	output->stream = is_stream ? fopen(path, "ae") : open_draft(output, &old);
	return output->stream ? 0 : fail_errno(err, errno, "cannot write '%s'", path);
}

int output_commit(struct output *output, struct error *err)
{
	if (!output->path)
		return output_finish_stdout(0, err);

	bool failed = ferror(output->stream);

	if (fclose(TAKE(output->stream)) != 0 || failed ||
	    (output->draft && rename(output->draft, output->path) < 0))
		return fail_errno(err, errno, "cannot write '%s'", output->path);
	free(TAKE(output->draft));
	return 0;
}

void output_clear(struct output *output)
{
	if (output->path)
		fclose_slot(&output->stream);
	if (output->draft)
		unlink(output->draft);
	free(output->draft);
	*output = (struct output){ 0 };
}

int output_finish_stdout(int status, struct error *err)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_errno(err, errno, "cannot write to standard output");
	return status;
}
