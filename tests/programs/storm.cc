// Samples land inside the allocator, the loader, the unwinder and fork, all at once.
#include "common.h"
#include <dlfcn.h>
#include <stdexcept>
#include <string>
#include <thread>

namespace storm
{
KEEP void fail(long n)
{
    throw std::runtime_error(std::to_string(n) + " is too long for a short string");
}
} // namespace storm

int main()
{
    long thrown = 0;
    std::thread thrower([&] {
        FOR_CPU (1.0)
            REPEAT (50)
                try {
                    storm::fail(thrown++);
                } catch (const std::exception &) {
                }
    });
    std::thread loader([] {
        FOR_CPU (1.0) {
            void *plugin = dlopen("libone.so", RTLD_NOW);
            REQUIRE(plugin);
            ((void (*)(long, double, void (*)()))dlsym(plugin, "one_work"))(1, 0, [] {});
            dlclose(plugin);
        }
    });
    REPEAT (50) {
        int status;
        if (fork() == 0) {
            BURN(0.01);
            _exit(0);
        }
        wait(&status);
        REQUIRE(status == 0);
    }
    thrower.join();
    loader.join();
    printf("%ld\n", thrown);
}
