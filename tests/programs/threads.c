/* Worker n makes n million calls to step() and spends 0.2 n seconds in crunch(). */
#include "common.h"

COUNTED(step)
KEEP void crunch(double seconds)
{
    BURN(seconds);
}

KEEP void *worker(void *arg)
{
    long n = (long)arg;
    char name[16];
    snprintf(name, sizeof name, "worker-%ld", n);
    pthread_setname_np(pthread_self(), name);
    REPEAT (n * 1000000)
        step();
    crunch(0.2 * n);
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    for (long n = 0; n < 4; n++)
        pthread_create(&threads[n], NULL, worker, (void *)(n + 1));
    for (long n = 0; n < 4; n++)
        pthread_join(threads[n], NULL);
    puts("done");
    return 0;
}
