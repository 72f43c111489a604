// Variables whose types are awkward to describe, for the sort keys type and typeoff. With
// -DELSEWHERE it gives the unit that defines `keyed`, which this one's DWARF only declares.
#include <cstdio>

namespace net
{
struct entry {
	long in, out;
};

struct keyed {
	keyed();
	virtual void key();
	long first, second;
};
} // namespace net

#ifdef ELSEWHERE
net::keyed::keyed()
{
}

void net::keyed::key()
{
}
#else
namespace disk
{
struct entry {
	struct part {
		int low, high;
	};
	int sector;
};
} // namespace disk

struct empty {
};

struct mixed : net::entry, empty {
};

struct packed {
	[[no_unique_address]] empty nothing;
	long something;
};

struct flexible {
	int count;
	int items[];
};

struct owner {
	long own;
	net::keyed parts[2];
};

net::entry sent;
disk::entry stored;
disk::entry::part part;
mixed bases;
packed tight;
flexible open_ended = { 3, { 1, 2, 3 } };
net::keyed declared[3];
owner outer;
struct {
	int left, right;
} nameless;

static void *in_local_class()
{
	struct local {
		static void *get()
		{
			static net::entry hidden;
			return &hidden;
		}
	};
	return local::get();
}

int main()
{
	printf("sent %p stored %p part %p bases %p tight %p open_ended %p declared %p outer %p "
	       "nameless %p hidden %p consume %p main %p\n",
	       &sent, &stored, &part, &bases, &tight, &open_ended, declared, &outer, &nameless,
	       in_local_class(), main, main);
	return 0;
}
#endif
