/*
 * Waits for a CPU that spinners keep busy, and prints for how many nanoseconds, by the kernel's
 * count. It is woken 30 times: by a timer, or through a pipe by a thread called "producer".
 * Usage: starved timer | pipe
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define ROUNDS 30

static int requests[2];
static int replies[2];

static void *spin(void *unused)
{
	for (volatile int forever = 1; forever;)
		;
	return unused;
}

/* A scheduler may prefer the thread that has just woken to the spinner, which would leave no wait.
 */
static void keep_the_cpu(void)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;)
		;
}

APART static void *produce(void *unused)
{
	char byte;

	pthread_setname_np(pthread_self(), "producer");
	while (read(requests[0], &byte, 1) == 1 && usleep(1000) == 0 &&
	       write(replies[1], &byte, 1) == 1)
		keep_the_cpu();
	return unused;
}

APART static int consume(int uses_pipe)
{
	char byte = 0;
	int failures = 0;

	for (int i = 0; i < ROUNDS; i++) {
		if (uses_pipe)
			failures += write(requests[1], &byte, 1) + read(replies[0], &byte, 1) != 2;
		else
			failures += usleep(1000) != 0;
	}
	return failures;
}

static long queued_ns(const char *schedstat)
{
	long queued = 0;

	sscanf(schedstat, "%*d %ld", &queued);
	return queued;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	if (pipe(requests) || pipe(replies))
		return 1;
	pthread_create(&thread, NULL, spin, NULL);
	pthread_create(&thread, NULL, produce, NULL);
	/* So that it does not take the CPU as soon as it wakes. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });

	/* Nothing else is done between the readings, or a wait outside consume() might count. */
	char before[128] = "", after[128] = "";
	int uses_pipe = argc > 1 && strcmp(argv[1], "pipe") == 0;
	int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	int has_count = pread(schedstat, before, sizeof(before) - 1, 0) > 0;
	int failures = consume(uses_pipe);

	has_count &= pread(schedstat, after, sizeof(after) - 1, 0) > 0;
	printf("%ld\n", has_count ? queued_ns(after) - queued_ns(before) : 0);
	return failures;
}
