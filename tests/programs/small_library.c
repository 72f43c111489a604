/* The seed of the ELF harness: small, with a PLT stub, an indirect function and varied CFI. */
int elsewhere(void *memory);
int leaf(int number);
int start(int size);

int counter;

__attribute__((noinline)) int leaf(int number)
{
	return counter += number;
}

static int (*choose(void))(int)
{
	return leaf;
}

static int chosen(int number) __attribute__((ifunc("choose")));

/* Realigning a frame of unknown size makes the compiler write expressions into the CFI. */
int start(int size)
{
	_Alignas(64) char aligned[64];

	return elsewhere(__builtin_alloca(size)) + elsewhere(aligned) + chosen(size);
}
