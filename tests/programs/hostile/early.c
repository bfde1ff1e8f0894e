/* Counted code that runs before main, some of it before the runtime is relocated, and after it.
 * With LIBRARY it is a library, which the program both links and, as a copy, loads. */
#include "hostile.h"

#include <dlfcn.h>

static COUNTED(early_step)

    static KEEP int chosen(void)
{
    return 42;
}

static KEEP int (*resolve(void))(void)
{
    REPEAT (3000)
        early_step();
    return chosen;
}

static int indirect(void) __attribute__((ifunc("resolve")));

static KEEP __attribute__((constructor(101))) void construct(void)
{
    REQUIRE(indirect() == 42);
    BURN(SCALED(0.1));
    EXPECT_CALLS("resolve", 1);
    EXPECT_CALLS("early_step", 3000);
    EXPECT_CALLS("construct", 1);
    EXPECT_SECONDS("construct", SCALED(0.1));
}

static KEEP __attribute__((destructor(101))) void destruct(void)
{
    BURN(SCALED(0.05));
    EXPECT_CALLS("destruct", 1);
    EXPECT_SECONDS("destruct", SCALED(0.05));
}

#ifndef LIBRARY
static KEEP void before_constructors(void)
{
    early_step();
}

static void (*const preinit)(void)
    __attribute__((section(".preinit_array"), used)) = before_constructors;

int main(int argc, char **argv)
{
    EXPECT_CALLS("early_step", 1);
#ifndef STATIC
    REQUIRE(dlopen("./libearly-copy.so", RTLD_NOW));
#endif
    return 0;
}
#endif
