#include "common/protocol/descriptors.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/unit.h"

/* As when a signal is passed on to init just as the command ends. */
TEST(last_words_arrive_from_a_peer_that_left_ours_unread)
{
	int pair[2], status = 7, heard = 0, fd;

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair), 0);
	assert_int_equal(descriptors_send(pair[0], "x", 1, NULL, 0), 0);
	assert_int_equal(descriptors_send(pair[1], &status, sizeof(status), NULL, 0), 0);
	close(pair[1]);
	assert_int_equal(descriptors_receive(pair[0], &heard, sizeof(heard), &fd, 1), 0);
	assert_int_equal(heard, status);
	assert_int_equal(descriptors_receive(pair[0], &heard, sizeof(heard), &fd, 1), -EPIPE);
	close(pair[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(last_words_arrive_from_a_peer_that_left_ours_unread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
