/* resolve PATH...
 * Prints what realpath makes of each, including the partial result that it leaves on ENOENT. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char resolved[PATH_MAX] = "";
		int error = realpath(argv[i], resolved) ? 0 : errno;

		printf("%s: %s %s\n", argv[i], error ? strerrorname_np(error) : "ok",
		       error == 0 || error == ENOENT ? resolved : "");
	}
	return 0;
}
