/* Spins on one known line, two inlined calls deep. The tests find lines by their comments. */
#include "burn.h"

int counter;

static inline __attribute__((always_inline)) void innermost(void)
{
	BURN(0.4); /* the hot line */
}

static inline __attribute__((always_inline)) void middle(void)
{
	innermost(); /* the inner call */
	counter++;
}

NOINLINE static void outer(void)
{
	middle(); /* the outer call */
	counter++;
}

int main(void)
{
	outer();
	return counter != 2;
}
