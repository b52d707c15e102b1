/* Linked into build/sanitized/limen. Built in, since tests clear the environment. Reports go to a
 * folder that tests/e2e/run reads, so they count even where nobody looks at a status or stderr. */
#define REPORTS "log_path=/srv/sanitizer/report"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

/* A limen inside a sandbox has the shim preloaded ahead of everything. */
const char *__asan_default_options(void)
{
	return REPORTS ":handle_abort=1:verify_asan_link_order=0";
}

const char *__ubsan_default_options(void)
{
	return REPORTS ":print_stacktrace=1";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
