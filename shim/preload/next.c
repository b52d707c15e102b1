/* Before glibc 2.34, dlsym is in libdl, which a program need not have loaded. Linking with libdl
 * would cost every process one more library, so it is fetched through that libc's own loader. */
#include "shim/preload/shim.h"

#pragma weak dlsym
#pragma weak dlvsym

__attribute__((weak)) void *old_dlopen(const char *file, int mode) __asm__("__libc_dlopen_mode");
__attribute__((weak)) void *old_dlsym(void *library, const char *name) __asm__("__libc_dlsym");

static void *from_old_glibc(const char *file, const char *name)
{
	int saved = errno;
	void *library = old_dlopen && old_dlsym ? old_dlopen(file, RTLD_LAZY) : NULL;
	void *found = library ? old_dlsym(library, name) : NULL;

	errno = saved;
	return found;
}

/* A program that asks whether libc has statx finds ours, and calls it. */
static long missing(void)
{
	return set_errno(-ENOSYS);
}

/* RTLD_NEXT goes by the return address, so neither may end in a jump to the lookup. */
void *next_symbol(const char *name)
{
	__typeof__(&dlsym) look_up = (void *)dlsym ?: from_old_glibc("libdl.so.2", "dlsym");
	void *found = look_up ? look_up(RTLD_NEXT, name) : from_old_glibc("libc.so.6", name);

	return found ?: (void *)missing;
}

void *next_version(const char *name, const char *version)
{
	__typeof__(&dlvsym) look_up = (void *)dlvsym ?: from_old_glibc("libdl.so.2", "dlvsym");
	void *volatile found = look_up ? look_up(RTLD_NEXT, name, version) : NULL;

	return found;
}
