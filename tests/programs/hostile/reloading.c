/* Threads race to load and unload two builds of library.c, which take each other's address, while
 * the main thread calls a third that stays. */
#include "hostile.h"

#include <dlfcn.h>
#include <stdbool.h>

typedef void entry(long, double, void (*)(void));

COUNTED(callback)

/* Enough for an arc to become hot. */
enum { CALLS = 1100, THREADS = 4 };

static int racing = THREADS;

static KEEP void *reload(void *argument)
{
    long first = (long)argument, rounds = SCALED(600);
    REPEAT (rounds) {
        bool is_one = (i_ + first) % 2;
        void *plugin = dlopen(is_one ? "./libone.so" : "./libtwo.so", RTLD_NOW);
        REQUIRE(plugin);
        ((entry *)dlsym(plugin, is_one ? "one_work" : "two_work"))(i_ % 10 ? 3 : CALLS, 0,
                                                                   callback);
        REQUIRE(dlclose(plugin) == 0);
    }
    EXPECT_CALLS("one_work", rounds / 2);
    EXPECT_CALLS("two_work", rounds / 2);
    long calls = rounds / 10 * (CALLS + 9 * 3);
    EXPECT_CALLS("helper", calls);
    EXPECT_CALLS("callback", calls);
    __atomic_fetch_sub(&racing, 1, __ATOMIC_RELAXED);
    return NULL;
}

int main(void)
{
    entry *staying = (entry *)dlsym(dlopen("./liblinked.so", RTLD_NOW), "linked_work");
    pthread_t threads[THREADS];
    REPEAT (THREADS)
        REQUIRE(pthread_create(&threads[i_], NULL, reload, (void *)i_) == 0);
    long calls = 0;
    for (; __atomic_load_n(&racing, __ATOMIC_RELAXED); calls += CALLS)
        staying(CALLS, 0, callback);
    REPEAT (THREADS)
        pthread_join(threads[i_], NULL);
    EXPECT_CALLS("helper", calls);
    EXPECT_CALLS("callback", calls);
    return 0;
}
