// What a live run leaves for the commit, so that it happens in a fixed order: output, for one.
#include "ptx/run/draft.h"

void *gs_post(Executor *executor, Errand errand, size_t size) {
    executor->weight += size / 16;
    executor->memory->view->moved_at = executor->cycle;
    return require_memory(executor, gs_view_post(executor->memory->view, errand, size));
}

typedef struct Printout {
    FILE *stream;
    RunningGrid *strayed; // if it reports that
    size_t size;
    Stray kind;
    char text[];
} Printout;

static void print_out(const Printout *printout, const char *text) {
    RunningGrid *running = printout->strayed;
    if (!running) {
        fwrite(text, 1, printout->size, printout->stream);
        return;
    }
    Machine *machine = running->machine;
    if (!running->has_strayed[printout->kind] && machine->report_stray)
        machine->report_stray(machine->user, printout->kind, text);
    running->has_strayed[printout->kind] = true;
    machine->space.has_dirty_gaps |= printout->kind == STRAY_WRITE;
}

static bool print_out_late(void *details, gsim_error *error) {
    (void)error;
    print_out(details, ((const Printout *)details)->text);
    return true;
}

static void say(Executor *executor, const Printout *printout, const void *text) {
    if (!printout->size) return;
    need_real_memory(executor);
    if (!executor->memory) {
        print_out(printout, text);
        return;
    }
    Printout *late = POST(executor, print_out_late, Printout, printout->size);
    *late = *printout;
    memcpy(late->text, text, printout->size);
}

void gs_say(Executor *executor, FILE *stream, const Bytes *text) {
    require_memory(executor, text->failed ? NULL : stream);
    say(executor, &(Printout){stream, .size = text->size}, text->data);
}

void gs_say_stray(Executor *executor, Stray kind, const char *text) {
    say(executor, &(Printout){NULL, executor->running, strlen(text) + 1, kind}, text);
}
