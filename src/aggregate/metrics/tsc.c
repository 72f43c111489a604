#include "aggregate/metrics/tsc.h"

#ifdef __x86_64__

#include "base/util.h"

#include <time.h>

#define TRIES 16

struct reading {
	uint64_t ticks;
	uint64_t nanoseconds;
};

/* An interrupt may come between the two clocks, so the quickest of several tries is kept. */
static struct reading read_clocks(void)
{
	struct reading best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		struct timespec now;
		uint64_t before = __builtin_ia32_rdtsc();

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);

		uint64_t taken = __builtin_ia32_rdtsc() - before;

		if (taken < shortest) {
			shortest = taken;
			best.ticks = before + taken / 2;
			best.nanoseconds =
				(uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
		}
	}
	return best;
}

uint64_t tsc_measure_hertz(void)
{
	struct reading first = read_clocks();

	nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);

	struct reading last = read_clocks();

	if (last.ticks <= first.ticks || last.nanoseconds <= first.nanoseconds)
		return 0;
	return (uint64_t)(1e9 * (double)(last.ticks - first.ticks) /
			  (double)(last.nanoseconds - first.nanoseconds));
}

#else

uint64_t tsc_measure_hertz(void)
{
	return 0;
}

#endif
