// A std::thread for each kind of callable.
#include "common.h"
#include <future>
#include <thread>

COUNTED(step)

KEEP void plain(int rounds)
{
    REPEAT (rounds)
        step();
}

struct Server {
    KEEP void serve()
    {
        step();
    }
};

int main()
{
    Server server;
    std::thread(plain, 3).join();
    std::thread(&Server::serve, &server).join();
    std::async(std::launch::async, plain, 2).get();
    std::thread([] { plain(1); }).join();
}
