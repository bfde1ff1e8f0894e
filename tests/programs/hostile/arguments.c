/* Registers that only some functions have live at their entry survive each of the hook's paths: the
 * first call, the index, the call that makes an arc hot, and the hot table. */
#include "hostile.h"

#include <stdarg.h>

enum { CALLS = 3000 };

typedef double eight __attribute__((vector_size(64)));

#ifdef __x86_64__
#define WIDEST __attribute__((target("avx512f")))
#define HAS_WIDEST __builtin_cpu_supports("avx512f")
#define OTHER_CONVENTION __attribute__((ms_abi))
#else
#define WIDEST
#define HAS_WIDEST 1
#define OTHER_CONVENTION
#endif

WIDEST double add_vectors(eight a, eight b, eight c, eight d, eight e, eight f, eight g, eight h);

#ifdef LIBRARY /* on the way to a plugin the runtime calls libc */
WIDEST KEEP double add_vectors(eight a, eight b, eight c, eight d, eight e, eight f, eight g,
                               eight h)
{
    eight sum = a + b + c + d + e + f + g + h;
    return sum[0] + sum[1] + sum[2] + sum[3] + sum[4] + sum[5] + sum[6] + sum[7];
}
#else
#include <dlfcn.h>

static WIDEST void check_vectors(void)
{
    __typeof__(&add_vectors) add = dlsym(dlopen("./libvectors.so", RTLD_NOW), "add_vectors");
    eight v = {1, 2, 3, 4, 5, 6, 7, 8};
    REPEAT (CALLS)
        REQUIRE(add(v, v * 2, v * 3, v * 4, v * 5, v * 6, v * 7, v * 8) == 36 * 36);
    EXPECT_CALLS("add_vectors", CALLS);
}

/* gcc realigns this stack, and reaches the last two arguments through r10. */
KEEP long add_realigned(long a, long b, long c, long d, long e, long f, long g, long h)
{
    _Alignas(64) volatile long aligned = b;
    volatile long varying[a];
    varying[0] = c;
    return a + aligned + varying[0] + d + e + f + g + h;
}

KEEP OTHER_CONVENTION double add_mixed(long a, double b, long c, double d)
{
    return a + b + c + d;
}

KEEP double add_variadic(int count, ...)
{
    va_list list;
    double sum = 0;
    va_start(list, count);
    REPEAT (count)
        sum += va_arg(list, double);
    va_end(list);
    return sum;
}

#ifndef __clang__
KEEP void check_nested(volatile long outer)
{
    KEEP long add_outer(long inner)
    {
        return outer + inner;
    }
    REPEAT (CALLS)
        REQUIRE(add_outer(2) == 42);
    EXPECT_CALLS("add_outer*", CALLS);
}
#endif

int main(void)
{
    REPEAT (CALLS) {
        REQUIRE(add_realigned(1, 2, 4, 8, 16, 32, 64, 128) == 255);
        REQUIRE(add_mixed(1, 2, 4, 8) == 15);
        REQUIRE(add_variadic(8, 1., 2., 3., 4., 5., 6., 7., 8.) == 36);
    }
    EXPECT_CALLS("add_realigned", CALLS);
    EXPECT_CALLS("add_mixed", CALLS);
    EXPECT_CALLS("add_variadic", CALLS);
#ifndef __clang__
    check_nested(40);
#endif
    if (HAS_WIDEST)
        check_vectors();
    return 0;
}
#endif
