/* Spends a known amount of this thread's CPU time in the function that uses it. */
#pragma once

#include <time.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps the compiler from turning that call into a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static inline double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define BURN(seconds) \
	do { \
		for (double end_ = thread_seconds() + (seconds); thread_seconds() < end_;) \
			for (unsigned step_ = 0; step_ < 400000; step_++) \
				__asm__ volatile(""); \
	} while (0)
