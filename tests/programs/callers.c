/* Time shared out by call count would blame often(); nearly all of it belongs to once(). */
#include "common.h"

KEEP void work(double seconds)
{
    if (seconds > 0)
        BURN(seconds);
}
KEEP void often(void)
{
    REPEAT (9999)
        work(0);
}
KEEP void once(void)
{
    work(0.5);
    __asm__ volatile("");
}

KEEP void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        BURN(0.4);
    __asm__ volatile("");
}

int main(void)
{
    often();
    once();
    descend(2000);
    return 0;
}
