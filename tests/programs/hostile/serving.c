/* A server: for each line of its input it works and answers, while another thread never stops
 * making threads and arcs. With an argument it first gives up root. */
#include "hostile.h"

COUNTED(step)
COUNTED(first)
COUNTED(second)

static KEEP void crunch(void)
{
    BURN(0.1);
}

static KEEP void *visit(void *unused)
{
    REPEAT (20) {
        first();
        second();
    }
    return NULL;
}

static KEEP void *keep_busy(void *unused)
{
    for (;; usleep(100))
        pthread_join(start_thread(visit), NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1 && geteuid() == 0)
        REQUIRE(setuid(65534) == 0);
    start_thread(keep_busy);
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        REPEAT (1000)
            step();
        crunch();
        dprintf(STDOUT_FILENO, "done\n");
    }
    return 0;
}
