/*
 * Waits in known places, and prints for how many nanoseconds, by its own clock.
 * Usage: waits sleep | lock | share | idle
 */
#define _GNU_SOURCE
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

APART static void nap(void)
{
	long start = now(CLOCK_MONOTONIC);

	usleep(500000);
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
}

APART static void *spin(void *unused)
{
	long start = now(CLOCK_MONOTONIC);

	while (now(CLOCK_THREAD_CPUTIME_ID) < 200 * MS) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
	return unused;
}

APART static void *contend(void *unused)
{
	long start = now(CLOCK_MONOTONIC);

	pthread_mutex_lock(&lock);
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
	return unused;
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
		nap();
	} else if (strcmp(mode, "lock") == 0) {
		pthread_mutex_lock(&lock);
		pthread_create(&thread, NULL, contend, NULL);
		usleep(300000);
		pthread_mutex_unlock(&lock);
		pthread_join(thread, NULL);
	} else if (strcmp(mode, "share") == 0) {
		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(0, sizeof(one), &one);
		pthread_create(&thread, NULL, spin, NULL);
		spin(NULL);
		pthread_join(thread, NULL);
	} else {
		idle();
	}
	return 0;
}
