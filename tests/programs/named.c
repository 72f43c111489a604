/* named [SECONDS]: says "ready", then spins in a function whose name -DNAME gives. */
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef NAME
#define NAME original
#endif

NOINLINE static void NAME(double seconds)
{
	BURN(seconds);
}

int main(int argc, char **argv)
{
	puts("ready");
	fflush(stdout);
	NAME(argc > 1 ? strtod(argv[1], NULL) : 0.2);
	NO_TAIL_CALL();
	return 0;
}
