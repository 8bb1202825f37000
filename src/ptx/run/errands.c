// What a live run leaves for the commit, so that it happens in a fixed order: output, for one.
#include "ptx/run/draft.h"

void *gs_post(Executor *executor, Errand errand, size_t size) {
    executor->weight += size / 16;
    executor->memory->view->moved_at = executor->cycle;
    return gs_needed(executor, gs_view_post(executor->memory->view, errand, size));
}

typedef struct Saying {
    FILE *stream;
    RunningGrid *strayed; // if it reports that
    size_t size;
    Stray kind;
    char text[];
} Saying;

static void utter(const Saying *saying, const char *text) {
    RunningGrid *running = saying->strayed;
    if (!running) {
        fwrite(text, 1, saying->size, saying->stream);
        return;
    }
    Machine *machine = running->machine;
    if (!running->has_strayed[saying->kind] && machine->report_stray)
        machine->report_stray(machine->user, saying->kind, text);
    running->has_strayed[saying->kind] = true;
    machine->space.has_dirty_gaps |= saying->kind == STRAY_WRITE;
}

static bool utter_late(void *details, gsim_error *error) {
    (void)error;
    utter(details, ((const Saying *)details)->text);
    return true;
}

static void say(Executor *executor, const Saying *saying, const void *text) {
    if (!saying->size) return;
    need_real_memory(executor);
    if (!executor->memory) {
        utter(saying, text);
        return;
    }
    Saying *late = POST(executor, utter_late, Saying, saying->size);
    *late = *saying;
    memcpy(late->text, text, saying->size);
}

void gs_say(Executor *executor, FILE *stream, const Bytes *text) {
    gs_needed(executor, text->failed ? NULL : stream);
    say(executor, &(Saying){stream, .size = text->size}, text->data);
}

void gs_say_stray(Executor *executor, Stray kind, const char *text) {
    say(executor, &(Saying){NULL, executor->running, strlen(text) + 1, kind}, text);
}
