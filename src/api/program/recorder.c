#include "api/program/recorder.h"

#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gsim_recorder *gsim_recorder_create(const gsim_config *config, gsim_error *error) {
    gsim_recorder *recorder = malloc(sizeof *recorder);
    if (recorder)
        *recorder =
            (gsim_recorder){.config = *config, .output = STDOUT_FILENO, .messages = STDERR_FILENO};
    if (recorder ? gs_config_check(config, error) : FAIL_NO_MEMORY(error)) return recorder;
    free(recorder);
    return NULL;
}

void gsim_recorder_set_folder(gsim_recorder *recorder, const char *folder) {
    recorder->folder = folder;
}

void gsim_recorder_set_input(gsim_recorder *recorder, int descriptor) {
    recorder->input = descriptor;
}
void gsim_recorder_set_output(gsim_recorder *recorder, int descriptor) {
    recorder->output = descriptor;
}
void gsim_recorder_set_error_output(gsim_recorder *recorder, int descriptor) {
    recorder->messages = descriptor;
}
void gsim_recorder_set_shows_progress(gsim_recorder *recorder, bool shows_progress) {
    recorder->shows_progress = shows_progress;
}
void gsim_recorder_set_host_clock(gsim_recorder *recorder, bool host_clock) {
    recorder->has_host_clock = host_clock;
}
void gsim_recorder_set_threads(gsim_recorder *recorder, uint32_t threads) {
    recorder->threads = threads;
}
void gsim_recorder_set_code(gsim_recorder *recorder, gsim_code code) {
    recorder->code = code;
}
void gsim_recorder_set_instruction_limit(gsim_recorder *recorder, uint64_t limit) {
    recorder->instruction_limit = limit;
}

bool gsim_recorder_choose(gsim_recorder *recorder, const gsim_launch_choice *choice,
                          gsim_error *error) {
    regex_t pattern;
    const int code =
        choice->kernel ? regcomp(&pattern, choice->kernel, REG_EXTENDED | REG_NOSUB) : 0;
    char reason[200];
    if (code)
        return regerror(code, &pattern, reason, sizeof reason),
               FAIL(error, GSIM_BAD_INPUT, "the kernel pattern '%.1000s' is malformed: %s",
                    choice->kernel, reason);
    if (choice->kernel) regfree(&pattern);
    if (choice->kill && !choice->count)
        return FAIL(error, GSIM_BAD_INPUT, "ending the program early needs a count of launches");
    free((char *)recorder->choice.kernel);
    recorder->choice = *choice;
    return !choice->kernel || (recorder->choice.kernel = strdup(choice->kernel)) ||
           FAIL_NO_MEMORY(error);
}

bool gs_recording_settings(const gsim_recorder *recorder, LiveSettings *settings,
                           gsim_error *error) {
    *settings = (LiveSettings){.config = recorder->config,
                               .options.threads = recorder->threads,
                               .records = true,
                               .choice = recorder->choice,
                               .code = recorder->code,
                               .instruction_limit = recorder->instruction_limit};
    return gs_settle_threads(&settings->options, error);
}

void gsim_recorder_signal(gsim_recorder *recorder, int signal_number) {
    const pid_t child = atomic_load(&recorder->child);
    atomic_store(&recorder->was_signalled, true);
    if (child) kill(child, signal_number);
}

void gsim_recorder_free(gsim_recorder *recorder) {
    if (recorder) free((char *)recorder->choice.kernel);
    free(recorder);
}
