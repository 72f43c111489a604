/* Writes the jitdump of a program that generates code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define WRITE(array) fwrite(array, sizeof(array), 1, dump)

static FILE *dump;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* A recorder learns of the file from its executable mapping. */
static bool open_dump(void)
{
	uint64_t header[] = { PAIR(0x4a695444, 1), PAIR(40, 62), PAIR(0, getpid()), now(), 0 };
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	return dump &&
	       mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) !=
		       MAP_FAILED &&
	       WRITE(header);
}

static void log_load(void *place, const void *code, size_t size, uint64_t index, const char *name)
{
	uint64_t words[] = { PAIR(0, 56 + strlen(name) + 1 + size),
			     now(),
			     PAIR(getpid(), getpid()),
			     (uintptr_t)place,
			     (uintptr_t)place,
			     size,
			     index };

	WRITE(words);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, size, 1, dump);
}

static void log_move(void *from, void *to, size_t size, uint64_t index)
{
	uint64_t words[] = { PAIR(1, 64),
			     now(),
			     PAIR(getpid(), getpid()),
			     (uintptr_t)to,
			     (uintptr_t)from,
			     (uintptr_t)to,
			     size,
			     index };

	WRITE(words);
}
