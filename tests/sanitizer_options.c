/* Linked into the sanitized builds. Built in, since tests clear the environment. Reports go to a
 * folder that tests/e2e/run reads, so they count even where nobody looks at a status or stderr. */
#include <stdio.h>
#include <string.h>

#define REPORTS "log_path=/srv/sanitizer/report"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__tsan_default_options(void);
int __lsan_is_turned_off(void);

/* A limen inside a sandbox has the shim preloaded ahead of everything. */
const char *__asan_default_options(void)
{
	return REPORTS ":handle_abort=1:verify_asan_link_order=0";
}

const char *__ubsan_default_options(void)
{
	return REPORTS ":print_stacktrace=1";
}

const char *__tsan_default_options(void)
{
	return REPORTS ":atexit_sleep_ms=0";
}

/* The leak check stops threads with ptrace, which it cannot do under strace. */
int __lsan_is_turned_off(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];
	int traced = 0;

	if (!status)
		return 0;
	while (!traced && fgets(line, sizeof(line), status))
		traced = strncmp(line, "TracerPid:\t", 11) == 0 && line[11] != '0';
	fclose(status);
	return traced;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
