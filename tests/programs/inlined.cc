/* Code that is inlined two deep, in a namespace and in a lambda. */
namespace shapes
{
volatile int total;

template <typename T> inline __attribute__((always_inline)) void add(T amount)
{
    total = total + amount; /* innermost */
}

inline __attribute__((always_inline)) void add_square(int side)
{
    add(side * side);
    total = total - 1; /* middle */
}

__attribute__((noinline, used)) void measure(int side) /* defined */
{
    add_square(side);
    total = total ^ 5; /* outermost */
}
} // namespace shapes

int main(int argc, char ** /*argv*/)
{
    auto twice = [](int side) __attribute__((noinline))
    {
        shapes::add_square(side);
    };
    shapes::measure(argc);
    twice(argc);
}
