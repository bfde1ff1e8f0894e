/* Every way to reach target() by jumps. Each from_NAME makes one call, which returns to it. It
 * needs no C library, so that it can be linked for any processor. */
#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif
#define CALLER(name, call)                                                                         \
    KEEP void from_##name(int n)                                                                   \
    {                                                                                              \
        call;                                                                                      \
        work++;                                                                                    \
    }

volatile int work;

KEEP void target(int n)
{
    work += n;
}
void _target(int n) __attribute__((alias("target")));

KEEP void elsewhere(int n)
{
    work -= n;
}

KEEP static void second(int n)
{
    work += 2;
    target(n); /* second's jump */
}

KEEP void first(int n)
{
    work += 1;
    second(n); /* first's jump */
}

void (*volatile pointer)(int) = target;

KEEP void indirect(int n)
{
    pointer(n);
}

KEEP void conditional(int n)
{
    if (n > 2)
        target(n);
}

KEEP void left(int n)
{
    work += 3;
    second(n);
}

KEEP void either(int n)
{
    if (n % 2)
        left(n);
    else
        first(n + 1);
}

KEEP void odd(int n);

KEEP void even(int n)
{
    if (n)
        odd(n - 1);
}

KEEP void odd(int n)
{
    work++;
    even(n - 1);
}

CALLER(direct, target(n))
CALLER(alias, _target(n))
CALLER(chain, first(n))
CALLER(indirect, indirect(n))
CALLER(conditional, conditional(n))
CALLER(either, either(n))
CALLER(even, even(n))
CALLER(pointer, pointer(n))

int main(void)
{
    for (int i = 0; i < 10; i++) {
        from_chain(i);
        from_indirect(i);
        from_conditional(i);
        from_direct(i);
    }
    return 0;
}
