/* calls fork|umask N: makes that system call N times. Each umask returns the number before its own.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; argc > 2 && i <= atoi(argv[2]); i++) {
		if (strcmp(argv[1], "umask") == 0)
			umask((mode_t)i % 500);
		else if (fork() == 0)
			_exit(0);
		else
			wait(NULL);
	}
	return 0;
}
