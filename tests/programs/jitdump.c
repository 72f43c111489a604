/* Runs two functions in turn from one address, then moves the second, and logs it in a jitdump. */
#include "jitdump.h"
#include "burn.h"

#define CODE_SIZE 128
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

__attribute__((aligned(CODE_SIZE))) NOINLINE static void pattern(void)
{
	for (unsigned step = 0; step < 400000; step++)
		__asm__ volatile("");
}

static void run_until(char *page, char *code, double seconds)
{
	fflush(dump);
	mprotect(page, 4096, PROT_READ | PROT_WRITE);
	memcpy(code, (const void *)pattern, CODE_SIZE);
	mprotect(page, 4096, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(code, code + CODE_SIZE);
	while (thread_seconds() < seconds)
		((void (*)(void))code)();
}

int main(void)
{
	char *page = mmap(NULL, 4096, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!open_dump())
		return 1;
	log_load(page, (const void *)pattern, CODE_SIZE, 1, "first");
	run_until(page, page, 0.1);
	log_load(page, (const void *)pattern, CODE_SIZE, 2, "second");
	run_until(page, page, 0.2);
	log_move(page, page + CODE_SIZE, CODE_SIZE, 2);
	run_until(page, page + CODE_SIZE, 0.4);
	return fclose(dump);
}
