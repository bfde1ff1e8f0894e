/* Works, then ends as argv[1] says while a second thread is still alive. */
#include "common.h"

static pthread_barrier_t counted;
COUNTED(step)
KEEP void crunch(void)
{
    BURN(0.2);
}

KEEP void *lingerer(void *arg)
{
    REPEAT (500)
        step();
    pthread_barrier_wait(&counted);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_barrier_init(&counted, NULL, 2);
    pthread_create(&thread, NULL, lingerer, NULL);
    REPEAT (7000)
        step();
    crunch();
    pthread_barrier_wait(&counted);
    if (!strcmp(argv[1], "kill"))
        raise(SIGKILL);
    if (!strcmp(argv[1], "term"))
        raise(SIGTERM);
    if (!strcmp(argv[1], "abort"))
        abort();
    if (!strcmp(argv[1], "segv"))
        *(volatile int *)0 = 1;
    if (!strcmp(argv[1], "_exit"))
        _exit(7);
    return 3;
}
