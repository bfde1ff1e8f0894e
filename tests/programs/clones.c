/* The hot code is in functions that the compiler names: a specialised clone and an OpenMP body. */
#include "common.h"

COUNTED(innocent)
static __attribute__((noinline)) void hot(int unused, double seconds)
{
    BURN(seconds);
}

KEEP void region(void)
{
#pragma omp parallel num_threads(2)
    BURN(0.2);
}

int main(int argc, char **argv)
{
    innocent();
    REPEAT (3)
        hot(1, 0.1 * argc);
    region();
    return 0;
}
