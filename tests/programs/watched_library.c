volatile long in_library;
static volatile int twin;

void write_in_library(void);

void write_in_library(void)
{
	for (int i = 0; i < 200; i++)
		in_library = i;
	twin = 1;
	twin = 2;
}
