/* The floor for any profiler: a -pg program whose hook returns at once. */
void mcount(void);
void __monstartup(void);
void _mcleanup(void);

void mcount(void)
{
}

void __monstartup(void)
{
}

void _mcleanup(void)
{
}
