/* Needs no C library, so it links for any target. It is never run: tests make up its profiles. */
static volatile int sink;

void filter(void)
{
    sink += 3;
}

void poll(void)
{
    sink++;
    filter();
    sink++;
}

void idle(void)
{
    sink--;
}

void reset(void)
{
    for (;;) {
        sink = 0;
        poll();
        filter();
        idle();
    }
}
