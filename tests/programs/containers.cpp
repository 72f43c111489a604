// Ordinary optimised C++: templates and the standard library.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shop
{
template <typename Key, typename Value> class Index
{
      public:
	__attribute__((noinline)) void add(const Key &key, const Value &value)
	{
		entries[key].push_back(value);
	}

	__attribute__((noinline)) size_t sort_all()
	{
		for (auto &entry : entries)
			std::sort(entry.second.begin(), entry.second.end());
		return entries.size();
	}

      private:
	std::map<Key, std::vector<Value>> entries;
};
} // namespace shop

int main()
{
	shop::Index<std::string, std::pair<std::string, unsigned>> index;
	unsigned state = 1;

	for (int i = 0; i < 1000000; i++) {
		state = state * 1664525 + 1013904223;
		index.add(std::to_string(state % 5000), { std::to_string(state), state });
	}
	return index.sort_all() == 0;
}
