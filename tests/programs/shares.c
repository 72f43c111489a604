/* Spends 60% under a libc callback, 30% in a signal handler and 10% in a thread. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static double total_seconds = 1;

NOINLINE static void sixty(void)
{
	BURN(0.6 * total_seconds);
}

NOINLINE static void thirty(void)
{
	BURN(0.3 * total_seconds);
}

NOINLINE static void ten(void)
{
	BURN(0.1 * total_seconds);
}

static int compare(const void *a, const void *b)
{
	sixty();
	return *(const int *)a - *(const int *)b;
}

static void handler(int signal_number)
{
	(void)signal_number;
	thirty();
	NO_TAIL_CALL();
}

static void *thread_main(void *argument)
{
	ten();
	return argument;
}

int main(int argc, char **argv)
{
	int pair[] = { 2, 1 };
	pthread_t thread;

	if (argc > 1)
		total_seconds = strtod(argv[1], NULL);
	qsort(pair, 2, sizeof(*pair), compare);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
	return pair[0] != 1;
}
