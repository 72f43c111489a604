/* Calls work() with 0 to 999, after a line of input if it is given an argument. */
#include <stdio.h>

#ifndef FACTOR
#define FACTOR 2
#endif

__attribute__((noipa)) static int work(int n)
{
	return n * FACTOR;
}

int main(int argc, char **argv)
{
	int sum = 0;

	if (argc > 1 && puts(argv[1]) && !fflush(stdout))
		getchar();
	for (int i = 0; i < 1000; i++)
		sum += work(i);
	return !sum;
}
