// C++ threads whose thread_local objects work as they are destroyed, one of them by cancellation.
#include "hostile.h"

#include <future>
#include <thread>

extern "C" {
DEFINE_WORK
}

struct Worker {
    Worker() = default;
    Worker(const Worker &) = delete;
    Worker &operator=(const Worker &) = delete;
    ~Worker()
    {
        work(70, 0.1);
    }
};

static KEEP void use_local()
{
    thread_local Worker worker;
}

static KEEP void *unwind_when_cancelled(void * /*unused*/)
{
    Worker worker;
    pause();
    return nullptr;
}

int main()
{
    std::thread(use_local).join();
    std::async(std::launch::async, use_local).wait();
    pthread_t thread = start_thread(unwind_when_cancelled);
    usleep(2000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    use_local();
}
