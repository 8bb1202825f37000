// Preloaded, it makes the FAIL_ALLOCATION'th allocation or the FAIL_THREAD'th thread fail. With
// FAIL_ALLOCATION=0 it prints how many allocations there were. FAIL_IN names the only program in
// which it does so.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *data, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static atomic_long allocations, threads;
static long failing_allocation = -1, failing_thread = -1;

// What the loader and libstdc++ allocate before this is not gsim's to handle.
__attribute__((constructor)) static void start(void) {
    const char *allocation = getenv("FAIL_ALLOCATION"), *thread = getenv("FAIL_THREAD");
    const char *program = getenv("FAIL_IN");
    if (program && strcmp(program, program_invocation_short_name) != 0) return;
    allocations = 0;
    if (allocation) failing_allocation = strtol(allocation, NULL, 10);
    if (thread) failing_thread = strtol(thread, NULL, 10);
}

__attribute__((destructor)) static void end(void) {
    if (failing_allocation == 0) fprintf(stderr, "%ld\n", (long)allocations);
}

static bool fails(void) {
    return ++allocations == failing_allocation && (errno = ENOMEM);
}

void *malloc(size_t size) {
    return fails() ? NULL : __libc_malloc(size);
}
void *calloc(size_t count, size_t size) {
    return fails() ? NULL : __libc_calloc(count, size);
}
void *realloc(void *data, size_t size) {
    return fails() ? NULL : __libc_realloc(data, size);
}
void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : __libc_memalign(alignment, size);
}

int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                   void *(*body)(void *), void *restrict argument) {
    __typeof__(pthread_create) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    return ++threads == failing_thread ? EAGAIN : create(thread, attributes, body, argument);
}
