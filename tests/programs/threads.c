/* Two named threads that spin until standard input closes. Prints their ids once both run. */
#define _GNU_SOURCE
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_barrier_t started;
static pid_t ids[2];

static void begin(int number, const char *name)
{
	pthread_setname_np(pthread_self(), name);
	ids[number] = gettid();
	pthread_barrier_wait(&started);
}

static void *spin_left(void *argument)
{
	begin(0, "left");
	BURN(60);
	return argument;
}

static void *spin_right(void *argument)
{
	begin(1, "right");
	BURN(60);
	return argument;
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&started, NULL, 3);
	pthread_create(&thread, NULL, spin_left, NULL);
	pthread_create(&thread, NULL, spin_right, NULL);
	pthread_barrier_wait(&started);
	printf("%d %d\n", ids[0], ids[1]);
	fflush(stdout);
	return getchar() != EOF;
}
