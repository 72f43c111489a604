/* Runs two functions in turn from one address, then moves the second, and logs it in a jitdump. */
#include "burn.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CODE_SIZE 128
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

static FILE *dump;

__attribute__((aligned(CODE_SIZE))) NOINLINE static void pattern(void)
{
	for (unsigned step = 0; step < 400000; step++)
		__asm__ volatile("");
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static uint64_t pair(uint32_t low, uint32_t high)
{
	return (uint64_t)high << 32 | low;
}

static void log_load(char *code, uint64_t index, const char *name)
{
	uint64_t words[] = { pair(0, 56 + strlen(name) + 1 + CODE_SIZE),
			     now(),
			     pair(getpid(), getpid()),
			     (uintptr_t)code,
			     (uintptr_t)code,
			     CODE_SIZE,
			     index };

	fwrite(words, sizeof(words), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite((const void *)pattern, CODE_SIZE, 1, dump);
}

static void log_move(char *from, char *to, uint64_t index)
{
	uint64_t words[] = { pair(1, 64),
			     now(),
			     pair(getpid(), getpid()),
			     (uintptr_t)to,
			     (uintptr_t)from,
			     (uintptr_t)to,
			     CODE_SIZE,
			     index };

	fwrite(words, sizeof(words), 1, dump);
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
	uint64_t header[] = { pair(0x4a695444, 1), pair(40, 62), pair(0, getpid()), now(), 0 };
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (!dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	fwrite(header, sizeof(header), 1, dump);
	log_load(page, 1, "first");
	run_until(page, page, 0.1);
	log_load(page, 2, "second");
	run_until(page, page, 0.2);
	log_move(page, page + CODE_SIZE, 2);
	run_until(page, page + CODE_SIZE, 0.4);
	return fclose(dump);
}
