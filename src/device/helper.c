// Threads of gsim's own, and the state that they must not inherit from the program's.
#include "device/helper.h"

void gs_set_aside_thread_state(ThreadState *state) {
    sigset_t blocked;
    sigfillset(&blocked);
    // Those that a thread brings on itself cannot be put off.
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(own); i++) sigdelset(&blocked, own[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &state->signals);
    fegetenv(&state->arithmetic);
    fesetenv(FE_DFL_ENV);
}

void gs_restore_thread_state(const ThreadState *state) {
    fesetenv(&state->arithmetic);
    pthread_sigmask(SIG_SETMASK, &state->signals, NULL);
}

Status gs_helper_start(Device *device, Helper *helper, void *(*body)(void *device)) {
    if (helper->is_started) return STATUS_OK;
    ThreadState state;
    gs_set_aside_thread_state(&state);
    const int code = pthread_create(&helper->thread, NULL, body, device);
    gs_restore_thread_state(&state);
    helper->is_started = !code;
    if (!code) return STATUS_OK;
    gsim_error error;
    gs_error_set(&error, GSIM_FAILED, "cannot start a thread: %s", strerror(code));
    return break_device(device, &error);
}

void gs_helper_stop(Device *device, Helper *helper) {
    gs_lock_take(&device->lock);
    helper->must_stop = true;
    gs_bell_ring(&helper->bell);
    gs_lock_drop(&device->lock);
    if (helper->is_started) pthread_join(helper->thread, NULL);
}
