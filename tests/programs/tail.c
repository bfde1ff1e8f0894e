/* At -O2 relay() jumps to target(), so the return address alone says that main() called target().
 */
#include "common.h"

KEEP void target(void)
{
    BURN(0.01);
}
KEEP void relay(void)
{
    target();
}

int main(void)
{
    REPEAT (30)
        relay();
    return 0;
}
