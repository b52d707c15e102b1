/* git's pointer, config, index and ref files. Every setting, printed, must also read back as
 * itself. */
#include <sys/mman.h>

#include "common/base/file.h"
#include "policy/git/config.h"
#include "policy/git/pointer.h"
#include "supervisor/changes/git_state.h"
#include "tests/fuzz/fuzz.h"

static void check_pointer(const uint8_t *data, size_t size, enum git_pointer kind)
{
	char path[PATH_MAX];

	if (git_pointer_parse((const char *)data, size, kind, path))
		assert(path[0] && memmem(data, size, path, strlen(path)));
}

static void check_round_trip(const struct git_setting *setting)
{
	AUTO(git_config_clear) struct git_config again = { 0 };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	git_setting_print(setting, out);
	fclose(out);

	bool whole = git_config_parse(text, &again);

	assert(whole && again.count == 1);
	assert(strcmp(again.items[0].key, setting->key) == 0);
	assert(strcmp(again.items[0].value, setting->value) == 0);
}

/* Names become paths, and ids become git's arguments. */
static void check_state(const uint8_t *data, size_t size)
{
	static const char *const files[] = { "index", "packed-refs", "HEAD", "refs/heads/main" };
	AUTO_CLOSE int fd = memfd_create("git", 0);
	AUTO_JSON json_t *state = json_object();
	const char *name;
	json_t *id;

	if (file_write_fd(fd, data, size) < 0)
		abort();
	ARRAY_EACH(file, files) {
		lseek(fd, 0, SEEK_SET);
		git_state_add(state, *file, fd);
	}

	AUTO_JSON json_t *refs = git_state_refs(state);

	json_object_foreach(refs, name, id) {
		assert(name[0] != '/' && !strstr(name, "/../"));
		assert(strspn(json_string_value(id), "0123456789abcdef") == json_string_length(id));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(git_config_clear) struct git_config config = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);

	check_pointer(data, size, GIT_POINTER_CHECKOUT);
	check_pointer(data, size, GIT_POINTER_PLAIN);
	check_state(data, size);
	git_config_parse(text, &config);
	VEC_EACH(setting, &config)
		check_round_trip(setting);
	return 0;
}
