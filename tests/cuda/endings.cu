// Two launches, and then an ending that a recorder has to cope with.
//     endings crash|kill|exit|fork|wait|stubborn
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.cuh"

__global__ void count_up(int *count) {
    atomicAdd(count, 1);
}

static volatile sig_atomic_t was_asked;

int main(int, char **argv) {
    int *count = managed<int>(1);
    for (int i = 0; i < 2; i++) count_up<<<3, 32>>>(count);
    finish_kernels();
    const char how = argv[1][0];
    if (how == 'c') raise(SIGSEGV);
    if (how == 'k') raise(SIGKILL);
    if (how == 'e') _exit(0);
    if (how == 'f' && fork() == 0) exit(cudaDeviceSynchronize() == cudaSuccess);
    int status = 0;
    if (how == 'f') wait(&status);
    EXPECT_EQUAL(status, 0);
    if (how == 's') signal(SIGTERM, [](int) { was_asked = 1; });
    if (how == 'w' || how == 's') fclose(fopen("waiting", "w"));
    while ((how == 'w' || how == 's') && !was_asked) usleep(1000);
    count_up<<<3, 32>>>(count);
    finish_kernels();
    return verdict();
}
