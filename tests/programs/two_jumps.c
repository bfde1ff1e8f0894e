/* A function with two jumps to one target, so that no count can tell which was taken. */
#include "common.h"

static volatile int sum;

KEEP void target(int amount)
{
    sum += amount;
}

KEEP void relay(int round)
{
    if (round % 2) {
        sum = 0;
        target(1);
    } else {
        target(round + sum);
    }
}

int main(void)
{
    for (int round = 0; round < 10; round++)
        relay(round);
    return 0;
}
