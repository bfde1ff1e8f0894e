/* Under mpiexec, rank n makes 1,000 (n + 1) calls to step() and spends 0.03 (n + 1) s in crunch().
 */
#include "common.h"

COUNTED(step)

KEEP void crunch(double seconds)
{
    BURN(seconds);
}

int main(void)
{
    const char *rank = getenv("PMI_RANK");
    REQUIRE(rank);
    REPEAT (1000 * (atoi(rank) + 1))
        step();
    crunch(0.03 * (atoi(rank) + 1));
    return 0;
}
