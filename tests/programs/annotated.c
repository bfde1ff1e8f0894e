/* Lines whose calls and time are known, in a function with inlined code and an indirect call. */
#include "common.h"

COUNTED(left)
COUNTED(right)

static void (*volatile const sides[])(void) = {left, left, right};

static inline __attribute__((always_inline)) void helper(void)
{
    REPEAT (7)
        right(); /* inlined call */
}

KEEP void outer(void)
{
    REPEAT (300)
        sides[i_ % 3](); /* indirect call */
    helper();
    BURN(0.2);
}

int main(void)
{
    outer();
    return 0;
}
