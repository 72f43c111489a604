/* Writes its variables a known number of times: after a line of input if given "wait", and before
 * an exec if given a command. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern volatile long in_library;
void write_in_library(void);

volatile int counter;
volatile struct {
	char name[24];
	union {
		short limit;
	};
	struct {
		int low, high;
	} ranges[2][3];
	unsigned flag : 1;
} config;
static volatile int twin;

__attribute__((noinline)) static void bump(void)
{
	static volatile int calls;
	static volatile short recent[2];

	calls = 1;
	recent[1] = recent[0];
	counter = 1;
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "wait") == 0 && puts("ready") && !fflush(stdout))
		getchar();
	for (int i = 0; i < 1000; i++)
		bump();
	for (int i = 0; i < 30; i++)
		config.limit = 1;
	for (int i = 0; i < 7; i++)
		config.ranges[1][2].high = config.ranges[1][2].low;
	twin = 1;
	write_in_library();
	if (argc > 2)
		execv(argv[1], argv + 2);
	return 0;
}
