/* Four threads that each take 2,000 page faults in touch(), with some work between them. */
#include "burn.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 4
#define FAULTS 2000

NOINLINE static void *touch(void *argument)
{
	size_t size = (size_t)getpagesize();
	volatile char *pages = mmap(NULL, FAULTS * size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, FAULTS * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < FAULTS; i++) {
		pages[i * size] = 1;
		for (unsigned step = 0; step < 100000; step++)
			__asm__ volatile("");
	}
	return argument;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, touch, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
