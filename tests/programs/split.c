/* Runs three quarters of its instructions in one function, and the rest in another. */
#include "burn.h"

#define SPIN(steps) \
	for (unsigned step = 0; step < (steps); step++) \
	__asm__ volatile("")

NOINLINE static void three_quarters(void)
{
	SPIN(90000000);
}

NOINLINE static void one_quarter(void)
{
	SPIN(30000000);
}

int main(void)
{
	three_quarters();
	one_quarter();
	return 0;
}
