/*
 * Waits in known places, and prints for how many nanoseconds, by its own clock.
 * Usage: waits sleep | input | lock | share | idle
 */
#define _GNU_SOURCE
#include "burn.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define MS 1000000L

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* It prints outside the function, which would otherwise have waits that were not timed. */
APART static void *timed(void *function)
{
	long start = now(CLOCK_MONOTONIC);

	((void (*)(void))function)();
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
	return NULL;
}

APART static void nap(void)
{
	usleep(500000);
	NO_TAIL_CALL();
}

APART static void await_input(void)
{
	for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
		;
}

APART static void spin(void)
{
	while (now(CLOCK_THREAD_CPUTIME_ID) < 200 * MS) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

APART static void contend(void)
{
	pthread_mutex_lock(&lock);
	NO_TAIL_CALL();
}

APART static void idle(void)
{
	puts("ready");
	fflush(stdout);
	pause();
	puts("woken");
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "sleep";
	pthread_t thread;
	cpu_set_t one;

	if (strcmp(mode, "sleep") == 0) {
		timed(nap);
	} else if (strcmp(mode, "input") == 0) {
		timed(await_input);
	} else if (strcmp(mode, "lock") == 0) {
		pthread_mutex_lock(&lock);
		pthread_create(&thread, NULL, timed, contend);
		usleep(300000);
		pthread_mutex_unlock(&lock);
		pthread_join(thread, NULL);
	} else if (strcmp(mode, "share") == 0) {
		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(0, sizeof(one), &one);
		pthread_create(&thread, NULL, timed, spin);
		timed(spin);
		pthread_join(thread, NULL);
	} else {
		idle();
	}
	return 0;
}
