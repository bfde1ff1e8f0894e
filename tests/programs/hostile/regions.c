/* Works with and without moncontrol(0), in two threads and a child. */
#include "hostile.h"

#include "../../../runtime/mtgprof.h"

DEFINE_WORK

static KEEP void outside(void)
{
    REPEAT (5000)
        step();
    BURN(SCALED(0.1));
}

static pthread_barrier_t turn;

static KEEP void *follow(void *unused)
{
    work(2000, 0.1);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    outside();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    work(2000, 0.1);
    return NULL;
}

int main(void)
{
    pthread_barrier_init(&turn, NULL, 2);
    pthread_t thread = start_thread(follow);
    pthread_barrier_wait(&turn);
    moncontrol(0);
    moncontrol(0);
    pthread_barrier_wait(&turn);
    outside();
    pid_t child = fork();
    if (child == 0) {
        outside();
        moncontrol(1);
        work(30, 0.1);
        _exit(0);
    }
    require_success(child);
    pthread_barrier_wait(&turn);
    moncontrol(1);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    EXPECT_CALLS("outside", 0);
    return 0;
}
