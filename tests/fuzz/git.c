/* git's pointer and config files. Every setting, printed, must also read back as itself. */
#include "policy/git/config.h"
#include "policy/git/pointer.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(git_config_clear) struct git_config config = { 0 };
	AUTO_FREE char *text = fuzz_text(data, size);

	check_pointer(data, size, GIT_POINTER_CHECKOUT);
	check_pointer(data, size, GIT_POINTER_PLAIN);
	git_config_parse(text, &config);
	VEC_EACH(setting, &config)
		check_round_trip(setting);
	return 0;
}
