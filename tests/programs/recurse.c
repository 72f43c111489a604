/* recurse KB [SECONDS]: spins at the bottom of a recursion that is that deep. */
#include "burn.h"

#include <stdint.h>
#include <stdlib.h>

static uintptr_t limit;
static double seconds = 0.4;

NOINLINE static void bottom(void)
{
	BURN(seconds);
}

NOINLINE static void descend(void)
{
	volatile char ballast[64] = "a secret on the stack";

	if ((uintptr_t)ballast > limit)
		descend();
	else
		bottom();
	ballast[0]++;
}

int main(int argc, char **argv)
{
	if (argc > 2)
		seconds = strtod(argv[2], NULL);
	limit = (uintptr_t)&argc - strtoul(argv[1], NULL, 10) * 1024;
	descend();
	NO_TAIL_CALL();
	return 0;
}
