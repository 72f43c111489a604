/* Runs each place that a probe can name 1000 times, with arguments that follow from the count. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define ROUNDS 1000
#define KEEP __attribute__((noinline, used))

struct item {
	long id;
	struct {
		short small;
		unsigned low : 3;
		unsigned high : 7;
	} inner;
	union {
		int either;
		char byte;
	};
	char name[8];
	int grid[2][3];
	struct item *next;
};

__attribute__((section(".probes"))) volatile unsigned short demo_tick_semaphore;
__attribute__((section(".probes"))) volatile unsigned short demo_done_semaphore;
static struct item last = { .id = -7, .name = "last" };
static struct item first = {
	1, { 12, 5, 99 }, { 44 }, "first", { { 0, 1, 2 }, { 3, 4, 5 } }, &last
};
volatile long total;
int rounds_done;

static inline __attribute__((always_inline)) void bump(int amount)
{
	total += amount;
}

KEEP long work(int round, struct item *item, const char *text);
KEEP long work(int round, struct item *item, const char *text)
{
	long triple = 3L * round + total % 1;

	total = triple; /* the line */
	bump(round);
	return item->id + text[0] + round;
}

KEEP void other(int round);
KEEP void other(int round)
{
	bump(round);
	/* Only the kernel sets the semaphore, so without it there are no hits. */
	if (demo_tick_semaphore)
		STAP_PROBE4(demo, tick, round, total, 42, rounds_done);
	STAP_PROBE(demo, done);
}

int main(int count, char **words)
{
	(void)words;
	for (int round = 0; round < ROUNDS; round++) {
		rounds_done = round;
		total = work(round, count ? &first : &last, count ? "text" : "");
		other(round);
	}
	return 0;
}
