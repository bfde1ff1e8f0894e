/* The demo's plugin. */
#include <stdbool.h>

unsigned count_primes(unsigned limit);

__attribute__((noinline)) static bool is_prime(unsigned number)
{
    if (number % 2 == 0)
        return number == 2;
    for (unsigned divisor = 3; divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return true;
}

unsigned count_primes(unsigned limit)
{
    unsigned count = 0;
    for (unsigned number = 2; number < limit; number++)
        count += is_prime(number);
    return count;
}
