/* The resolver, with the state that a run builds up in it. Each line of the input is one call:
 *
 *   VERB PATH [OTHER]
 *
 * So that short inputs reach PATH_MAX, a capital letter in a path stands for nested folders: A for
 * one, B for two, and so on. The first byte of the input is the length of their names, so that one
 * mutation can stretch a whole sequence of calls across the limit. */
#include <sys/stat.h>

#include "supervisor/resolve/walk.h"
#include "tests/fuzz/fuzz.h"

#define MOST_CALLS 64

struct run {
	struct files *files;
	struct view view; /* in use once it has a mount */
	char cwd[PATH_MAX];
};

/* Cuts the path where the kernel would refuse it. */
static void expand(const char *word, int name_length, char path[PATH_MAX])
{
	size_t length = 0;

	for (; word && *word && length < PATH_MAX - 1; word++) {
		int folders = *word >= 'A' && *word <= 'Z' ? *word - 'A' + 1 : 0;

		if (!folders)
			path[length++] = *word;
		for (int i = 1; i < folders * (name_length + 1) && length < PATH_MAX - 1; i++)
			path[length++] = i % (name_length + 1) ? 'n' : '/';
	}
	path[length] = '\0';
}

static void check_path(void *context, const char *path)
{
	(void)context;
	assert(path[0] == '/' && strnlen(path, PATH_MAX) < PATH_MAX);
	assert(!strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/../"));
	assert(!path[1] || !text_ends_with(path, "/"));
	assert(!text_ends_with(path, "/.") && !text_ends_with(path, "/.."));
}

static bool resolve(struct run *run, const char *name, enum walk_end end, struct walk_result *ret)
{
	struct walk_request request = { .files = run->files,
					.view = run->view.mounts.entries.count ? &run->view : NULL,
					.path = { run->cwd, name },
					.end = end,
					.crossed = check_path };

	if (walk_path(&request, ret) != WALK_RESOLVED)
		return false;
	check_path(NULL, ret->path);
	assert(end != WALK_FOLLOW || !S_ISLNK(ret->file.mode));
	return true;
}

static void make_link(struct run *run, const char *path, const char *text)
{
	files_changed(run->files, path, text);
	assert(strcmp(files_get(run->files, path, strlen(path), 0, false)->link, text) == 0);
}

static void bind_mount(struct run *run, const char *point, const char *outer)
{
	VEC_PUSH(&run->view.mounts.entries, { .point = xstrdup(point), .outer = xstrdup(outer) });
}

static void call(struct run *run, char verb, const char *name, const char *other)
{
	struct walk_result first, second;

	if (!resolve(run, name, verb == 'o' || verb == 'c' ? WALK_FOLLOW : WALK_NOFOLLOW, &first))
		return;
	if (verb == 'o')
		files_note_miss(run->files, first.path);
	else if (verb == 'c')
		memcpy(run->cwd, first.path, strlen(first.path) + 1);
	else if (verb == 'd')
		files_made_directory(run->files, first.path);
	else if (verb == 'l' && other[0])
		make_link(run, first.path, other);
	else if (verb == 'u')
		files_changed(run->files, first.path, NULL);
	else if (verb == 'w')
		files_will_change(run->files, first.path, other[0]);
	else if (!resolve(run, other, WALK_NAME, &second))
		return;
	else if (verb == 'r')
		files_renamed(run->files, first.path, second.path);
	else if (verb == 'x')
		files_exchanged(run->files, first.path, second.path);
	else if (verb == 'm')
		bind_mount(run, first.path, second.path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run run = { .files = files_new(-1), .view.root_fd = -1, .cwd = "/" };
	AUTO_FREE char *text = fuzz_text(data, size);
	char *rest = text, *line, name[PATH_MAX], other[PATH_MAX];
	int name_length = (uint8_t)text[0];

	for (int calls = 0; calls < MOST_CALLS && (line = strsep(&rest, "\n")); calls++) {
		char verb = *strsep(&line, " ");

		expand(strsep(&line, " "), name_length, name);
		expand(line, name_length, other);
		call(&run, verb, name, other);
	}
	mount_table_clear(&run.view.mounts);
	files_free(run.files);
	return 0;
}
