/* Makes file calls under a fast timer without SA_RESTART, and prints how many failed. Then checks
 * that the timer still interrupts an open that really waits, and ends through execle. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void on_alarm(int number)
{
	(void)number;
}

static int count_rarer_failures(void)
{
	struct dirent **entries;

	errno = 0;

	FILE *file = fopen("/etc/passwd", "r");
	int failures = !file || errno == EINTR;

	failures += lutimes("fifo", NULL) < 0;
	failures += scandir("missing", &entries, NULL, NULL) < 0 && errno != ENOENT;
	failures += execl("missing", "missing", NULL) < 0 && errno != ENOENT;
	failures += execlp("./missing", "missing", NULL) < 0 && errno != ENOENT;
	if (file)
		fclose(file);
	return failures;
}

static int count_failures(void)
{
	char pattern[] = "fileXXXXXX";
	struct stat status;
	FILE *file = fopen("/etc/passwd", "r");
	DIR *directory = opendir("/etc");
	char *resolved = realpath("/bin/sh", NULL);
	int failures = !file + !directory + !resolved + (stat("/etc/passwd", &status) < 0) +
		       (access("/etc/passwd", R_OK) < 0) + (close(mkstemp(pattern)) < 0);

	failures += unlink(pattern) < 0;
	if (file)
		fclose(file);
	if (directory)
		closedir(directory);
	free(resolved);
	return failures;
}

int main(void)
{
	const struct timeval period = { .tv_usec = 1000 };
	int failures = 0;

	if (chdir("/tmp") < 0 || mkfifo("fifo", 0600) < 0)
		return 1;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	for (int round = 0; round < 2000; round++)
		failures += count_failures() + (round % 4 ? 0 : count_rarer_failures());
	printf("%d failed; ", failures);
	puts(open("fifo", O_RDONLY) < 0 && errno == EINTR ? "interrupted" : "not interrupted");
	if (unlink("fifo") < 0 || fflush(stdout) != 0)
		return 1;
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	return execle("/bin/sh", "sh", "-c", "echo $0 $WORD", "listed", NULL,
		      (const char *[]){ "WORD=words", NULL });
}
