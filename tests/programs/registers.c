/* Arguments and errno survive each function's first call, when the runtime takes its slow path. */
#include "common.h"
#include <errno.h>
#include <stdarg.h>

typedef double four __attribute__((vector_size(32)));
#ifdef LIBRARY /* the first call into a module makes the runtime look the module up */
KEEP double add_lanes(four a, four b)
{
    four c = a + b;
    return c[0] + c[1] + c[2] + c[3];
}
#else
double add_lanes(four a, four b);
KEEP long add_six(long a, long b, long c, long d, long e, long f)
{
    return a + b + c + d + e + f;
}
KEEP int errno_on_entry(void)
{
    return errno;
}

KEEP double add_list(int count, ...)
{
    va_list list;
    double sum = 0;
    va_start(list, count);
    REPEAT (count)
        sum += va_arg(list, double);
    va_end(list);
    return sum;
}

KEEP void *check(void *arg)
{
#ifndef __clang__ /* only gcc has nested functions */
    volatile long outer = 40;
    KEEP long nested(long x)
    {
        return outer + x;
    }
    REQUIRE(nested(2) == 42);
#endif
    REQUIRE(add_lanes((four){1, 2, 3, 4}, (four){10, 20, 30, 40}) == 110);
    REQUIRE(add_six(1, 2, 4, 8, 16, 32) == 63);
    REQUIRE(add_list(8, 1., 2., 3., 4., 5., 6., 7., 8.) == 36);
    errno = EDOM;
    REQUIRE(errno_on_entry() == EDOM);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    check(NULL);
    pthread_create(&thread, NULL, check, NULL);
    return pthread_join(thread, NULL);
}
#endif
