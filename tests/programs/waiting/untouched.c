/* Spins for ever below a frame whose pages have never been touched. */
#include "../common.h"

KEEP void spin(char *buffer)
{
    for (volatile int goes_on = 1; goes_on;)
        *buffer = 0;
}

KEEP void *start(void *unused)
{
    char buffer[32768];
    spin(buffer);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, start, NULL);
    puts("ready");
    fflush(stdout);
    return pthread_join(thread, NULL);
}
