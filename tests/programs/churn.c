/* 20,000 short threads, four at a time; prints the CPU seconds that the process used. */
#include "common.h"

COUNTED(step)
KEEP void *request(void *arg)
{
    REPEAT (100)
        step();
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    for (int round = 0; round < 5000; round++) {
        REPEAT (4)
            REQUIRE(pthread_create(&threads[i_], NULL, request, NULL) == 0);
        REPEAT (4)
            pthread_join(threads[i_], NULL);
    }
    printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
