/* awkward CASE [SPINS]: spins in a place from which stacks are hard to walk. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define SECONDS 0.4

static int spins_above_hole = 3;

NOINLINE static void spin(void)
{
	BURN(SECONDS);
}

NOINLINE static void in_vdso(void)
{
	struct timespec now;

	for (double end = thread_seconds() + SECONDS; thread_seconds() < end;) {
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

/* getpagesize() does next to nothing, so its PLT stub gets a good share. */
NOINLINE static void in_plt(void)
{
	extern int page_size(void) __asm__("getpagesize"); /* which the compiler may not hoist */

	for (double end = thread_seconds() + SECONDS; thread_seconds() < end;) {
		for (int i = 0; i < 100000; i++)
			page_size();
	}
}

#ifdef __x86_64__
static void **plt_target;
static void *real_target;

static void leave_plt(int signal)
{
	*plt_target = real_target;
}

/* Some CPUs are hardly ever interrupted in a PLT stub. This makes the stub jump to itself. */
NOINLINE static void around_plt(void)
{
	extern int page_size(void) __asm__("getpagesize");
	unsigned char *stub;
	int distance;

	__asm__("lea getpagesize@PLT(%%rip), %0" : "=r"(stub));

	unsigned char *operand = (unsigned char *)memchr(stub, 0xff, 16) + 2; /* of the jump */

	memcpy(&distance, operand, sizeof(distance));
	plt_target = (void **)(operand + sizeof(distance) + distance);
	mprotect((void *)((uintptr_t)plt_target & -4096), 4096, PROT_READ | PROT_WRITE);
	real_target = *plt_target;
	*plt_target = stub;
	signal(SIGPROF, leave_plt);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = SECONDS * 1e6 }, NULL);
	page_size();
	signal(SIGPROF, SIG_DFL);
}
#endif

/* A new thread's stack has never been touched, so the buffer is a hole in it. */
static void *above_hole(void *argument)
{
	char unused[24 * 1024];

	__asm__ volatile("" : : "r"(unused) : "memory");
	for (int i = 0; i < spins_above_hole; i++)
		spin();
	NO_TAIL_CALL();
	return argument;
}

static void with_hole(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, above_hole, NULL);
	pthread_join(thread, NULL);
}

static void coroutine(void)
{
	spin();
	NO_TAIL_CALL();
}

static void in_coroutine(void)
{
	static char stack[64 * 1024];
	ucontext_t outer;
	ucontext_t inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
}

/* Its frame is aligned at run time, so its CFI needs expressions. */
NOINLINE static void realigned(void)
{
	__attribute__((aligned(256))) char aligned[256];
	void *sized = __builtin_alloca((size_t)getpid() % 64 + 1);

	__asm__ volatile("" : : "r"(aligned), "r"(sized) : "memory");
	spin();
	NO_TAIL_CALL();
}

#ifdef __x86_64__
/* Assembly with neither CFI nor a frame. */
void bare_loop(long count);
__asm__(".text\n.type bare_loop, @function\nbare_loop:\n1: dec %rdi\njnz 1b\nret\n.size bare_loop, "
	".-bare_loop");

NOINLINE static void in_bare_leaf(void)
{
	for (double end = thread_seconds() + SECONDS; thread_seconds() < end;)
		bare_loop(1000000);
}

static char map_path[64];

/* Returns a copy of the code in anonymous memory, and prints the path of its perf map. */
static char *generate(const void *code, size_t size)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	unlink(map_path);
	puts(map_path);
	return memcpy(page, code, size);
}

static void name_code(const char *start, size_t size, const char *name)
{
	FILE *map = fopen(map_path, "a");

	fprintf(map, "%lx %zx %s\n", (long)start, size, name);
	fclose(map);
}

/* Generates "push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret". */
NOINLINE static void under_jit(void)
{
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
	char *page = generate(code, sizeof(code));

	name_code(page, 0x100, "stale code");
	name_code(page, sizeof(code), getenv("JIT_NAME") ?: "generated function");
	((void (*)(void (*)(void)))page)(spin);
	NO_TAIL_CALL();
}

/*
 * The first calls a function of the runtime and then the second, whose only local lies where the
 * runtime's own call left its return address. They are run from a copy.
 */
extern const char jit_caller[], jit_leaf[], jit_end[];
void runtime(void);
__asm__(".text\n"
	"jit_caller: push %rbp; mov %rsp, %rbp; call *%rdi; call jit_leaf; pop %rbp; ret\n"
	"jit_leaf: push %rbp; mov %rsp, %rbp; sub $8, %rsp; mov $1000000, %eax\n"
	"1: dec %eax; jnz 1b; leave\n"
	"2: ret\n"
	"jit_end:\n"
	".type runtime, @function\n"
	"runtime: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"lea 2b(%rip), %rax; call *%rax; pop %rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n"
	".size runtime, .-runtime");

NOINLINE static void after_runtime(void)
{
	char *code = generate(jit_caller, jit_end - jit_caller);

	name_code(code, jit_leaf - jit_caller, "caller");
	name_code(code + (jit_leaf - jit_caller), jit_end - jit_leaf, "leaf");
	for (double end = thread_seconds() + SECONDS; thread_seconds() < end;)
		((void (*)(void (*)(void)))code)(runtime);
}
#endif

static void renamed(void)
{
	prctl(PR_SET_NAME, getenv("THREAD_NAME"));
	spin();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "vdso", in_vdso },	    { "plt", in_plt },
		{ "hole", with_hole },	    { "coroutine", in_coroutine },
		{ "realigned", realigned }, { "renamed", renamed },
#ifdef __x86_64__
		{ "bare", in_bare_leaf },   { "jit", under_jit },
		{ "stale", after_runtime }, { "plt-loop", around_plt },
#endif
	};

	if (argc > 2)
		spins_above_hole = atoi(argv[2]);
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
