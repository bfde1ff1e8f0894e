/* Recursion, a cycle and a shared callee: a profile that GNU gprof gets right at -O0. */
static volatile unsigned long sink;
void spin(long n)
{
    while (n--)
        sink += n;
}
void pong(int n);
void ping(int n)
{
    spin(400000);
    if (n)
        pong(n - 1);
}
void pong(int n)
{
    spin(900000);
    if (n)
        ping(n - 1);
}
long fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}
static void local(void)
{
    spin(30000000);
}
void never(void)
{
    sink++;
}

int main(void)
{
    for (int i = 0; i < 20; i++)
        ping(21);
    for (int i = 0; i < 3; i++)
        local();
    sink += fib(32);
    return 0;
}
