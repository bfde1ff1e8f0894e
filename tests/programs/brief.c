/* 1,000 threads, each shorter than a clock tick, with two equal halves. */
#include "common.h"

#define BURN_BRIEFLY                                                                               \
    FOR_CPU (0.001)                                                                                \
        for (int k = 0; k < 80000; k++)                                                            \
    __asm__ volatile("")
KEEP void first_half(void)
{
    BURN_BRIEFLY;
}
KEEP void second_half(void)
{
    BURN_BRIEFLY;
}
KEEP void *request(void *arg)
{
    first_half();
    second_half();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    REPEAT (1000) {
        pthread_create(&thread, NULL, request, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
