/*
 * phases [WHAT N]...: "first" and "second" touch N new pages in the function of that name, "sleep"
 * sleeps for N ms, and "wait" reads standard input.
 */
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

volatile int phases_run;
static size_t page_size;

NOINLINE void first(volatile char *memory, unsigned pages)
{
	for (unsigned page = 0; page < pages; page++)
		memory[page * page_size] = 1;
}

NOINLINE void second(volatile char *memory, unsigned pages)
{
	for (unsigned page = 0; page < pages; page++)
		memory[page * page_size] = 2;
}

NOINLINE void run_phase(const char *what, unsigned count)
{
	char *memory = mmap(NULL, (count + 1) * page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, count * page_size, MADV_NOHUGEPAGE);
	if (strcmp(what, "first") == 0)
		first(memory, count);
	else if (strcmp(what, "second") == 0)
		second(memory, count);
	else if (strcmp(what, "sleep") == 0)
		usleep(count * 1000);
	else
		getchar();
	phases_run++;
}

int main(int argc, char **argv)
{
	page_size = (size_t)getpagesize();
	for (int i = 1; i + 1 < argc; i += 2)
		run_phase(argv[i], (unsigned)atoi(argv[i + 1]));
	return 0;
}
