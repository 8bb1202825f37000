#include "api/program/repeated_input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READING_END, WRITING_END };

// One that is closed is passed on as it is, like a file.
RepeatedInput gs_input_create(int source) {
    const off_t start = isatty(source) ? -1 : lseek(source, 0, SEEK_CUR);
    return (RepeatedInput){source, fcntl(source, F_GETFD) < 0 ? 0 : start, .ends = {-1, -1}};
}

static void close_end(RepeatedInput *input, int end) {
    if (input->ends[end] >= 0) close(input->ends[end]);
    input->ends[end] = -1;
}

// The reading end stays open here too, so that no write raises SIGPIPE.
bool gs_input_rewind(RepeatedInput *input, int *descriptor, gsim_error *error) {
    close_end(input, READING_END);
    close_end(input, WRITING_END);
    input->given = 0;
    *descriptor = input->source;
    if (input->start >= 0) return lseek(input->source, input->start, SEEK_SET), true;
    if (pipe2(input->ends, O_CLOEXEC) != 0 ||
        fcntl(input->ends[WRITING_END], F_SETFL, O_NONBLOCK) != 0)
        return FAIL(error, GSIM_FAILED, "cannot repeat the standard input: %s", strerror(errno));
    *descriptor = input->ends[READING_END];
    return true;
}

// A job in the background that reads its terminal is stopped.
static bool is_in_background(int terminal) {
    const pid_t foreground = tcgetpgrp(terminal);
    return foreground > 0 && foreground != getpgrp();
}

struct pollfd gs_input_awaited(RepeatedInput *input) {
    if (input->given < input->kept.size)
        return (struct pollfd){input->ends[WRITING_END], POLLOUT, 0};
    if (input->has_ended) close_end(input, WRITING_END);
    const bool reads = input->ends[WRITING_END] >= 0 && !is_in_background(input->source);
    return (struct pollfd){reads ? input->source : -1, POLLIN, 0};
}

bool gs_input_pass_on(RepeatedInput *input, gsim_error *error) {
    if (input->given < input->kept.size) {
        const ssize_t written = write(input->ends[WRITING_END], input->kept.data + input->given,
                                      input->kept.size - input->given);
        if (written > 0) input->given += (size_t)written;
        return true;
    }
    uint8_t buffer[1 << 16];
    const ssize_t got = read(input->source, buffer, sizeof buffer);
    input->has_ended = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
    if (got > 0) put_bytes(&input->kept, buffer, (size_t)got);
    return !input->kept.failed || FAIL_NO_MEMORY(error);
}

void gs_input_free(RepeatedInput *input) {
    close_end(input, READING_END);
    close_end(input, WRITING_END);
    gs_bytes_free(&input->kept);
}
