// Variables that are not at the top of their file, and types that take care to lay out.
#define KEEP __attribute__((noinline, used))

struct Pair {
	int first, second;
};

struct Left : virtual Pair {
	int own;
};

enum Sign { NEGATIVE = -1, POSITIVE };

namespace shop
{
volatile Pair stock;
Left left;

namespace
{
volatile int hidden;
}
} // namespace shop

extern "C" KEEP int fill(Sign sign, int width)
{
	volatile int grid[2][width];

	grid[0][1] = grid[1][1] = sign;
	return grid[0][1]; // filled
}

int main()
{
	for (int i = 0; i < 1000; i++) {
		shop::stock.second = i;
		shop::hidden = i;
	}
	return fill(NEGATIVE, 3) + 1;
}
