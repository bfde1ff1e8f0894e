// Threads that throw, and a fork: for static and sanitizer builds.
#include "hostile.h"

#include <stdexcept>
#include <thread>

extern "C" {
DEFINE_WORK
}

KEEP void fail()
{
    throw std::runtime_error("long enough to need the allocator");
}

static void throw_and_work()
{
    const long throws = SCALED(2000);
    REPEAT (throws) {
        try {
            fail();
        } catch (const std::exception &) {
        }
    }
    EXPECT_CALLS("fail*", throws);
    work(500, 0.06);
}

int main()
{
    std::thread first(throw_and_work), second(throw_and_work);
    first.join();
    second.join();
    pid_t child = fork();
    if (child == 0) {
        throw_and_work();
        _exit(0);
    }
    require_success(child);
    return 0;
}
