// Records a program: to a file, or to a trace that is open while it grows.
#include "api/program/process.h"
#include "base/output.h"
#include "trace/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Recording {
    Process process;
    Output output;
} Recording;

static void start(void *context) {
    Process *process = context;
    LiveSettings settings;
    if (!gs_recording_settings(process->recorder, &settings, process->arena.error))
        gs_reraise(&process->arena);
    gs_process_start(process, &settings);
}

static void record(void *context) {
    Recording *recording = context;
    Process *process = &recording->process;
    gsim_error *error = process->arena.error;
    start(process);
    gs_process_wait(process, 0);
    const char *path = gs_process_file(process, TRACE_FILE);
    // A program that never used CUDA has left none.
    if (access(path, F_OK) != 0 && !gs_writer_seal(process->trace, path, error))
        gs_reraise(&process->arena);
    FILE *trace = fopen(path, "rbe");
    char buffer[64 * 1024];
    for (size_t size; trace && (size = fread(buffer, 1, sizeof buffer, trace));)
        fwrite(buffer, 1, size, recording->output.file);
    const bool was_read = (trace && !ferror(trace)) ||
                          FAIL(error, GSIM_FAILED, "cannot read %s: %s", path, strerror(errno));
    if (trace) fclose(trace);
    if (was_read && gs_output_commit(&recording->output, error)) return;
    char kept[PATH_MAX + 16];
    snprintf(kept, sizeof kept, "%s.gtrace", process->folder);
    if (was_read && rename(path, kept) == 0)
        gs_error_append(error, "; the trace is kept as %s", kept);
    gs_reraise(&process->arena);
}

static void read_journal(void *process) {
    gs_process_read_journal(process);
}

// Adds to the message of whatever cut the recording short.
static void keep_finished_launches(Process *process, const char *path, gsim_error *crash) {
    static const char suffix[] = ".gtrace";
    const size_t length = strlen(path),
                 stem =
                     length >= strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0
                         ? length - strlen(suffix)
                         : length;
    char partial[PATH_MAX + 16];
    gsim_error error;
    snprintf(partial, sizeof partial, "%.*s.partial%s", (int)stem, path, suffix);
    const bool was_read = gs_arena_try(&process->arena, &error, read_journal, process);
    const size_t launches = gsim_trace_launch_count(process->trace);
    if (was_read && !launches) return;
    if (was_read && gs_writer_seal(process->trace, partial, &error))
        gs_error_append(crash, "; the %zu launch%s that had finished %s in %s", launches,
                        launches == 1 ? "" : "es", launches == 1 ? "is" : "are", partial);
    else
        gs_error_append(crash, "; %s", error.message);
}

bool gsim_recorder_run(gsim_recorder *recorder, char *const command[], const char *path,
                       int *exit_status, gsim_error *error) {
    Recording recording = {.process = process_of(recorder, command)};
    Process *process = &recording.process;
    *exit_status = 0;
    if (!gs_output_open(&recording.output, path, error)) return false;
    const bool is_file = recording.output.temporary[0],
               recorded = gs_arena_try(&process->arena, error, record, &recording);
    if (!recorded) gs_output_discard(&recording.output);
    if (process->was_cut_short && is_file) keep_finished_launches(process, path, error);
    gs_trace_close(process->trace);
    gs_process_clean_up(process);
    *exit_status = process->exit_status;
    return recorded;
}

typedef struct Following {
    Process process;
    gsim_error failure; // which is given again to each who asks
} Following;

static void take_news(void *context) {
    enum { PAUSE_MICROSECONDS = 500 };
    Process *process = context;
    const uint32_t known = process->trace->index.commands.count;
    const bool has_ended = gs_process_wait(process, WNOHANG);
    gs_process_read_journal(process);
    if (has_ended)
        process->trace->follow = NULL;
    else if (process->trace->index.commands.count == known)
        usleep(PAUSE_MICROSECONDS);
}

static bool follow(void *context, gsim_error *error) {
    Following *following = context;
    if (following->failure.status == GSIM_OK &&
        gs_arena_try(&following->process.arena, &following->failure, take_news,
                     &following->process))
        return true;
    *error = following->failure;
    return false;
}

gsim_trace *gsim_recorder_start(gsim_recorder *recorder, char *const command[], gsim_error *error) {
    Following *following = malloc(sizeof *following);
    if (!following) return (void)FAIL_NO_MEMORY(error), NULL;
    *following = (Following){.process = process_of(recorder, command)};
    Process *process = &following->process;
    if (gs_arena_try(&process->arena, error, start, process)) {
        process->trace->follow = follow;
        process->trace->recording = following;
        return process->trace;
    }
    gs_trace_close(process->trace);
    gs_process_clean_up(process);
    free(following);
    return NULL;
}

bool gsim_recorder_finish(gsim_trace *trace, int *exit_status, gsim_error *error) {
    Following *following = trace->recording;
    if (!following) return FAIL(error, GSIM_BAD_INPUT, "the trace is not being recorded");
    bool is_sound = true;
    while (is_sound && trace->follow) is_sound = follow(following, error);
    *exit_status = following->process.exit_status;
    gs_process_clean_up(&following->process);
    free(following);
    trace->follow = NULL;
    trace->recording = NULL;
    return is_sound;
}
