/* A threaded C++ program with templates, overloads, recursion, a tail call and time in libc. */
#include "common.h"

#include <algorithm>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace warehouse
{

template <typename Key> class Index
{
    std::map<Key, long> stock;

  public:
    KEEP void add(const Key &key)
    {
        stock[key]++;
    }
};

KEEP std::string label(int number)
{
    return "item-" + std::to_string(number * 7919L % 4001);
}

KEEP std::string label(double price)
{
    return std::to_string(price);
}

KEEP void unpack_box(int depth);

KEEP void unpack_crate(int depth)
{
    BURN(0.004);
    unpack_box(depth);
    __asm__ volatile("");
}

KEEP void unpack_box(int depth)
{
    BURN(0.002);
    if (depth)
        unpack_crate(depth - 1);
    __asm__ volatile("");
}

KEEP void ship()
{
    BURN(0.05);
}

KEEP void dispatch()
{
    ship();
}

KEEP void pick(int number)
{
    pthread_setname_np(pthread_self(), ("picker-" + std::to_string(number)).c_str());
    Index<std::string> names;
    Index<int> numbers;
    std::vector<std::string> prices;
    REPEAT (20000 * number) {
        names.add(label(int(i_)));
        numbers.add(int(i_ % 997));
        prices.push_back(label(0.37 * double(i_ % 1013)));
    }
    std::sort(prices.begin(), prices.end());
}

} // namespace warehouse

int main()
{
    std::thread first(warehouse::pick, 1), second(warehouse::pick, 2);
    warehouse::unpack_crate(8);
    warehouse::dispatch();
    first.join();
    second.join();
    return 0;
}
