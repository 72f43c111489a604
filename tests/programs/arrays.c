/* Takes a page fault on each page of two arrays in .bss: 300 of one, and 100 of the other. */
#define PAGE 4096

static volatile char large[300][PAGE] __attribute__((aligned(PAGE)));
static volatile char small[100][PAGE] __attribute__((aligned(PAGE)));

int main(void)
{
	for (int i = 0; i < 300; i++)
		large[i][0] = 1;
	for (int i = 0; i < 100; i++)
		small[i][0] = 1;
	return 0;
}
