/* The sandbox's xdg-open. See common/protocol/browser.h. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/protocol/browser.h"
#include "shim/init/init.h"

/* The statuses are xdg-open's: 1 for a wrong use, 4 if it failed. */
int open_in_browser(char **arguments)
{
	const struct sockaddr_un address = { AF_UNIX, BROWSER_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	char answer[1024] = "-the run that would open it cannot be reached";

	if (!arguments[1] || arguments[2]) {
		fputs("usage: limen-open https://HOST/PATH\n", stderr);
		return 1;
	}
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
	    send(fd, arguments[1], strnlen(arguments[1], BROWSER_ADDRESS_LIMIT) + 1, MSG_NOSIGNAL) >
		    0)
		recv(fd, answer, sizeof(answer) - 1, 0);
	if (answer[0] == '+')
		return 0;
	fprintf(stderr, "limen: not opened in the browser: %s\n", answer + 1);
	return 4;
}
