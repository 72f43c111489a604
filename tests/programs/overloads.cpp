// Calls each function 1000 times.
#define KEEP __attribute__((noinline, used))

volatile long total;

namespace shop
{
struct Base {
	int serial = 77;
};

class Basket : public Base
{
      public:
	KEEP void add(int count)
	{
		total = total + count + serial;
	}

	KEEP void add(const char *name, long price) const
	{
		total = total + name[0] + price;
	}

	KEEP void operator+=(int count)
	{
		total = total - count;
	}
};

struct Span {
	const char *start;
	long size;
};

KEEP void label(Span span)
{
	total = total + span.start[0] + span.size;
}

template <typename T> KEEP void weigh(T weight)
{
	total = total ^ weight;
}

static inline __attribute__((always_inline)) void tally(int count)
{
	total = total | count;
}
} // namespace shop

int main()
{
	shop::Basket basket;

	for (int round = 0; round < 1000; round++) {
		basket.add(round);
		basket.add("tea", round);
		basket += round;
		shop::weigh<long>(round);
		shop::label({ "milk", round });
		shop::tally(round);
	}
}
