/* bare-rename FROM TO [exchange]
 * One bare rename, with none of the fallbacks that mv has. */
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	if (argc >= 3 &&
	    renameat2(AT_FDCWD, argv[1], AT_FDCWD, argv[2], argc > 3 ? RENAME_EXCHANGE : 0) == 0)
		return 0;
	perror("rename");
	return 1;
}
