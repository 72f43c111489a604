/* Spends CHANGED_MS in one function, and 500 ms in another. */
#include "burn.h"

NOINLINE static void changed(void)
{
	BURN(CHANGED_MS / 1000.0);
}

NOINLINE static void untouched(void)
{
	BURN(0.5);
}

int main(void)
{
	changed();
	untouched();
	return 0;
}
