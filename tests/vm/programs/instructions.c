/* For arm64: a loop of 100 million instructions. */
int main(void)
{
	long left = 50000000;

	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
	return 0;
}
