/* interrupted [alternate]: spins in the handler of a signal that stops a function with no frame. */
#include "../../programs/burn.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void handler(int signal_number)
{
	BURN(0.3);
	handled = signal_number;
}

NOINLINE static void leaf(void)
{
	while (!handled)
		continue;
}

NOINLINE static void outer(void)
{
	leaf();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	static char alternate[64 * 1024];
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	(void)argv;
	if (argc > 1)
		sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof(alternate) }, NULL);
	sigaction(SIGALRM, &action, NULL);
	ualarm(30000, 0);
	outer();
	return 0;
}
