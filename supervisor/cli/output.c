#include "supervisor/cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"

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
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", output->destination.path);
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

/* The flags matter if a run that is still going has swapped the file since we looked. */
static FILE *open_stream(const char *file, bool of_system)
{
	int fd = open(file, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY |
				    (of_system ? 0 : O_NOFOLLOW | O_NONBLOCK));

	if (fd < 0)
		return NULL;
	fcntl(fd, F_SETFL, O_APPEND);
	return must_alloc(fdopen(fd, "a"));
}

int output_open(struct output *output, const char *path, const struct strings *inputs,
		struct error *err)
{
	struct stat old = { 0 };

	if (!path || strcmp(path, "-") == 0) {
		*output = (struct output){ .stream = stdout };
		return 0;
	}

	*output = (struct output){ .path = path };

	int r = destination_open(path, &output->destination, err);

	if (r < 0)
		return r;

	const char *file = output->destination.path, *folder = output->destination.real;
	bool exists = lstat(file, &old) == 0;
	bool of_system = strcmp(folder, "/dev") == 0 || path_within(folder, "/proc");
	bool is_stream = exists && !S_ISREG(old.st_mode) && (!S_ISLNK(old.st_mode) || of_system);

	if (S_ISFIFO(old.st_mode))
		return fail(err, EINVAL, "-o %s is a named pipe; remove it, or write to it with >",
			    path);
	if (exists && is_among(&old, inputs))
		return fail(err, EINVAL, "-o would overwrite the record '%s'; name another file",
			    path);
	output->stream = is_stream ? open_stream(file, of_system) : open_draft(output, &old);
	return output->stream ? 0 : fail_errno(err, errno, "cannot write '%s'", path);
}

int output_commit(struct output *output, struct error *err)
{
	if (!output->path)
		return output_finish_stdout(0, err);

	bool failed = ferror(output->stream);

	if (fclose(TAKE(output->stream)) != 0 || failed ||
	    (output->draft && rename(output->draft, output->destination.path) < 0))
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
	destination_clear(&output->destination);
	*output = (struct output){ 0 };
}

int output_finish_stdout(int status, struct error *err)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_errno(err, errno, "cannot write to standard output");
	return status;
}

int output_print(const char *text, struct error *err)
{
	fputs(text, stdout);
	return output_finish_stdout(0, err);
}
