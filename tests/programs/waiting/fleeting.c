/* Waits so briefly that its stack changes while it is read. The work that follows leaves a return
 * address in the very slot that the wait had, behind a call that could lead anywhere. */
#include "waiting.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

static const struct timespec moment = {0, 40000};

KEEP long spin(void)
{
    for (double end = wall_now() + 15e-6; wall_now() < end;)
        ;
    return 0;
}

static long (*volatile action)(void) = spin;

KEEP void rest(void)
{
    REQUIRE(!syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &moment, NULL));
}

KEEP void work(void)
{
    REQUIRE(!action());
}

static void *take_turns(void *unused)
{
    for (double end = wall_now() + 1; wall_now() < end;) {
        rest();
        work();
    }
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    prctl(PR_SET_TIMERSLACK, 1);
    REPEAT (4)
        REQUIRE(!pthread_create(&threads[i_], NULL, take_turns, NULL));
    REPEAT (4)
        pthread_join(threads[i_], NULL);
    return 0;
}
