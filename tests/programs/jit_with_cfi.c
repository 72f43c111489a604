/*
 * Runs two generated functions in turn from one address, and then moves the second. They keep no
 * frame pointers and their frames differ in size, so only the jitdump's CFI leads to their caller.
 * With an argument, the jitdump has no CFI.
 */
#include "burn.h"
#include "jitdump.h"

#define CODE_SIZE 16

static void log_cfi(uint8_t frame_size)
{
	/* "zR" with relative addresses. The CFA is %rsp + 8, just above the return address. */
	const uint8_t cie[24] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1";
	const int32_t fde[] = { 20, sizeof(cie) + 4, -(CODE_SIZE + (int)sizeof(cie) + 8),
				CODE_SIZE };
	/* They describe only the call: the size of the frame, and where %rbp is saved. */
	const uint8_t rules[8] = { 0, 0x45, 0x0e, frame_size + 8, 0x86, 2 };
	uint64_t size = sizeof(cie) + sizeof(fde) + sizeof(rules);
	uint64_t words[] = { PAIR(4, 40 + size), now(), size, 0, 0 };

	WRITE(words);
	WRITE(cie);
	WRITE(fde);
	WRITE(rules);
}

static void generate(uint8_t *place, uint8_t frame_size, const char *name)
{
	/* push %rbp; sub $N, %rsp; xor %ebp, %ebp; call *%rdi; add $N, %rsp; nop; pop %rbp; ret */
	uint8_t n = frame_size - 8;
	uint8_t code[CODE_SIZE] = { 0x55, 0x48, 0x83, 0xec, n, 0x31, 0xed, 0xff,
				    0xd7, 0x48, 0x83, 0xc4, n, 0x90, 0x5d, 0xc3 };

	log_load(place, code, CODE_SIZE, frame_size, name);
	memcpy(place, code, sizeof(code));
}

static void move(uint8_t *from, uint8_t *to, uint64_t index)
{
	log_move(from, to, CODE_SIZE, index);
	memcpy(to, from, CODE_SIZE);
}

NOINLINE static void spin(void)
{
	BURN(0.07);
}

NOINLINE static void enter(uint8_t *code)
{
	fflush(dump);
	((void (*)(void (*)(void)))code)(spin);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)argv;
	if (!open_dump())
		return 1;
	for (uint8_t size = 40; size <= 72; size += 32) {
		if (argc == 1)
			log_cfi(size);
		generate(page, size, size == 40 ? "first" : "second");
		enter(page);
	}
	move(page, page + 2048, 72);
	enter(page + 2048);
	return fclose(dump);
}
