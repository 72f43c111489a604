/*
 * Counts events around a piece of code, which here touches 1,000 fresh pages.
 *
 *     cc count.c -o count $(pkg-config --cflags --libs kymo)
 *     ./count [EVENTS]
 */
#define _DEFAULT_SOURCE /* for madvise() */

#include <kymo/kymo.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

static void check(struct kymo_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "count: %s\n", kymo_error_message(error));
	kymo_error_destroy(error);
	exit(EXIT_FAILURE);
}

static void touch_pages(void)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = PAGES * page_size;
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE); /* so that each takes a fault of its own */
	for (size_t at = 0; at < size; at += page_size)
		memory[at] = 1;
	munmap(memory, size);
}

int main(int argc, char **argv)
{
	const char *events = argc > 1 ? argv[1] : "task-clock,page-faults,cycles,instructions";
	struct kymo_counters *counters;
	const struct kymo_count *count;

	check(kymo_counters_open(events, NULL, &counters));
	kymo_counters_start(counters);
	touch_pages();
	kymo_counters_stop(counters);
	check(kymo_counters_read(counters));
	for (size_t i = 0; (count = kymo_counters_get(counters, i)); i++) {
		if (count->status == KYMO_COUNTED)
			printf("%15" PRIu64 " %s\n", count->value, count->event);
		else
			printf("%15s %s\n", "<not counted>", count->event);
	}
	kymo_counters_close(counters);
	return EXIT_SUCCESS;
}
