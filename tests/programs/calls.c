/* The cost of counting: THREADS threads make 4 * ROUNDS calls each. */
#include "common.h"

KEEP unsigned leaf(unsigned x)
{
    return x * 2654435761u + 1;
}
KEEP unsigned left(unsigned x)
{
    return leaf(x) ^ 3;
}
KEEP unsigned right(unsigned x)
{
    return leaf(x + 1) ^ 5;
}

KEEP void *worker(void *rounds)
{
    unsigned long sum = 0;
    REPEAT ((long)rounds)
        sum += left(i_) + right(i_);
    return (void *)sum;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    int count = atoi(argv[1]);
    REPEAT (count)
        pthread_create(&threads[i_], NULL, worker, (void *)atol(argv[2]));
    REPEAT (count)
        pthread_join(threads[i_], NULL);
    return 0;
}
