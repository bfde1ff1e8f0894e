/* An MPI program in which rank n makes 1000 (n + 1) calls. */
#include "hostile.h"

DEFINE_WORK

/* MPI's own declarations, so that the linters need no MPI. The constant is MPICH's. */
enum { MPI_COMM_WORLD = 0x44000000 };
int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int communicator, int *rank);
int MPI_Barrier(int communicator);
int MPI_Finalize(void);

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(1000L * (rank + 1), 0.02);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
