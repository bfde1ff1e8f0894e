/* Work in a linked library, in two plugins loaded in turn (at one address, usually), and in libc.
 */
#include "common.h"
#include <dlfcn.h>

typedef void entry(long, double, void (*)(void));
entry linked_work;
COUNTED(callback)

KEEP void use_plugin(const char *file, const char *name, long calls, double seconds)
{
    void *plugin = dlopen(file, RTLD_NOW); /* found through this executable's RUNPATH */
    REQUIRE(plugin);
    ((entry *)dlsym(plugin, name))(calls, seconds, callback);
    dlclose(plugin);
}

KEEP void use_libc(void)
{
    char text[64];
    FOR_CPU (0.4)
        REPEAT (2000)
            snprintf(text, sizeof text, "%.17g", i_ / 7.0);
}

int main(void)
{
    linked_work(5000, 0.3, callback);
    use_plugin("libone.so", "one_work", 600, 0.2);
    use_plugin("libtwo.so", "two_work", 70, 0.3);
    use_libc();
    return 0;
}
