/* For hardware traces: two threads that recurse, and call libc, which calls back. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noipa))
#define COUNT 12

KEPT static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* It goes deeper than the 64 calls that a processor remembers. */
KEPT static int descend(int depth)
{
	volatile int below = depth ? descend(depth - 1) : 0;

	return below + 1;
}

KEPT static int one_round(unsigned *seed)
{
	int numbers[COUNT];
	char text[32];

	for (int i = 0; i < COUNT; i++)
		numbers[i] = rand_r(seed) % 1000;
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	return snprintf(text, sizeof(text), "%d", numbers[0]) + descend(70);
}

KEPT static void *work(void *rounds)
{
	unsigned seed = 1;

	for (int left = atoi(rounds); left > 0; left--)
		one_round(&seed);
	return NULL;
}

/* Few processors have PTWRITE, so this never runs: a test writes its trace by hand. */
__asm__(".globl writes\n.type writes, @function\n"
	"writes: nop; ptwrite %rdi; nop; ptwrite %esi; syscall\n.size writes, . - writes");

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc != 2 || pthread_create(&other, NULL, work, argv[1]))
		return 1;
	work(argv[1]);
	return pthread_join(other, NULL);
}
