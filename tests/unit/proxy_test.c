/* What limen-proxy can still do once it is confined, and what it masks. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "supervisor/proxy/confine.h"
#include "supervisor/proxy/mask.h"
#include "tests/unit/unit.h"

/* Each attempt is harmless where it works. Returns how many did. */
static int try_things(int own_socket)
{
	struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
	int worked = 0;

	worked += syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY) >= 0;
	worked += syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0) >= 0;
	worked += syscall(SYS_sendto, own_socket, "x", 1, 0, NULL, 0) >= 0;
	worked += syscall(SYS_connect, own_socket, &nowhere, sizeof(nowhere)) >= 0;
	worked += syscall(SYS_execve, "", NULL, NULL) < 0 && errno != EPERM;
	worked += syscall(SYS_kill, getpid(), 0) >= 0;
	worked += syscall(SYS_mmap, NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0) != -1;
	return worked;
}

static int worked_in_child(bool confined)
{
	int pair[2], status;
	struct error err = { 0 };

	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
	if (fork() == 0) {
		bool ready = (!confined || confine_self(&err) == 0) && write(pair[0], "x", 1) == 1;

		syscall(SYS_exit_group, ready ? try_things(pair[0]) : 99);
	}
	wait(&status);
	close(pair[0]);
	close(pair[1]);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void confined_it_can_only_use_the_sockets_it_has(void **state UNUSED)
{
	assert_int_equal(worked_in_child(false), 7);
	assert_int_equal(worked_in_child(true), 0);
}

/* The text after passing through a mask in two pieces; *first is how much the first gave. */
static char *masked(const char *value, const char *text, size_t cut, size_t *first)
{
	struct held_secret secret = { .value = (char *)value };
	struct proxy_setup setup = { .secrets = { &secret, 1, 1 } };
	struct evbuffer *piece = evbuffer_new();
	char *result = xcalloc(strlen(text) + 1, 1);
	struct mask mask;

	mask_init(&mask, &setup, 1);
	evbuffer_add(piece, text, cut);
	mask_piece(&mask, piece, false);
	*first = evbuffer_remove(piece, result, cut);
	evbuffer_add(piece, text + cut, strlen(text) - cut);
	mask_piece(&mask, piece, true);
	evbuffer_remove(piece, result + *first, strlen(text) - *first);
	mask_clear(&mask);
	evbuffer_free(piece);
	return result;
}

static void a_value_is_masked_wherever_the_stream_is_cut(void **state UNUSED)
{
	const char *text = "a pass word:1pass word:1 pass word:2\n";
	size_t first;

	for (size_t cut = 0; cut <= strlen(text); cut++) {
		AUTO_FREE char *result = masked("pass word:1", text, cut, &first);

		assert_string_equal(result, "a ********************** pass word:2\n");
	}
	assert_int_equal(first, strlen(text));
}

static void what_is_held_back_tells_nothing_about_the_value(void **state UNUSED)
{
	size_t right, wrong;

	free(masked("sk-0123456789", "guess: sk-012", 13, &right));
	free(masked("sk-0123456789", "guess: sk-01x", 13, &wrong));
	assert_int_equal(right, strlen("guess: "));
	assert_int_equal(wrong, right);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(confined_it_can_only_use_the_sockets_it_has),
		cmocka_unit_test(a_value_is_masked_wherever_the_stream_is_cut),
		cmocka_unit_test(what_is_held_back_tells_nothing_about_the_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
