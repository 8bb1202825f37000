// Names a point's files by a digest of all that its results depend on.
#include "base/digest.h"
#include "base/host.h"
#include "sweep/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool digest_file(uint64_t *digest, int descriptor, const char *path, gsim_error *error) {
    uint8_t buffer[1 << 16];
    ssize_t got = -1;
    for (off_t offset = 0;
         descriptor >= 0 && (got = pread(descriptor, buffer, sizeof buffer, offset)) > 0;
         offset += got)
        *digest = digest_bytes(*digest, buffer, (size_t)got);
    return got == 0 || FAIL(error, GSIM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static bool digest_path(uint64_t *digest, const char *path, gsim_error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool was_read = digest_file(digest, descriptor, path, error);
    if (descriptor >= 0) close(descriptor);
    return was_read;
}

// Another build of gsim may give other results.
static bool digest_dependencies(Sweep *sweep, gsim_error *error) {
    uint64_t digest = digest_bytes(
        FIRST_DIGEST, (const bool[]){sweep->plan.cold, sweep->plan.detail}, 2 * sizeof(bool));
    digest = digest_bytes(digest, &sweep->table.sample_width, sizeof sweep->table.sample_width);
    if (sweep->shared_digest) return true;
    bool was_read = digest_path(&digest, gs_host_own_file(), error);
    for (const char *const *path = sweep->plan.dependencies; was_read && path && *path; path++)
        was_read = digest_path(&digest, *path, error);
    if (was_read) sweep->shared_digest = digest;
    return was_read;
}

// Its digest is of the very file that is then timed.
Trace *gs_sweep_open_trace(Sweep *sweep, size_t number, gsim_error *error) {
    Trace *trace = digest_dependencies(sweep, error)
                       ? gs_trace_open(sweep->table.traces[number], error)
                       : NULL;
    sweep->trace_digests[number] = sweep->shared_digest;
    if (trace && digest_file(&sweep->trace_digests[number], trace->descriptor, trace->path, error))
        return trace;
    gs_trace_close(trace);
    return NULL;
}

// Finds it as execvp does.
static bool find_program(const char *name, char path[PATH_MAX], gsim_error *error) {
    const char *folders = strchr(name, '/') ? "" : getenv("PATH");
    struct stat file;
    int reason = ENOENT;
    if (!folders) folders = "/bin:/usr/bin";
    do {
        const int length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", name);
        folders += length;
        if (stat(path, &file) != 0) continue;
        if (S_ISREG(file.st_mode) && access(path, X_OK) == 0) return true;
        reason = EACCES;
    } while (*folders++);
    return FAIL(error, GSIM_BAD_INPUT, "cannot run %s: %s", name, strerror(reason));
}

static uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, strlen(text) + 1);
}

static uint64_t digest_command(uint64_t digest, const gsim_sweep_program *program) {
    const gsim_launch_choice *choice = &program->choice;
    const uint64_t numbers[] = {choice->first_only,  choice->wait_for_profiler_start,
                                choice->skip,        choice->count,
                                choice->kill,        choice->drop_others,
                                program->host_clock, program->instruction_limit,
                                program->code};
    digest = digest_bytes(digest, numbers, sizeof numbers);
    digest = digest_text(digest, choice->kernel ? choice->kernel : "");
    for (char *const *word = program->command; *word; word++) digest = digest_text(digest, *word);
    return digest;
}

// The simulation runs in the stand-in library, so that counts as gsim too.
bool gs_sweep_read_program(Sweep *sweep, gsim_error *error) {
    char program[PATH_MAX], here[PATH_MAX], folder[PATH_MAX], library[PATH_MAX + 32];
    if (!getcwd(here, sizeof here) || !gs_host_stand_in_folder(folder))
        return FAIL(error, GSIM_FAILED, "cannot find this folder, or gsim's: %s", strerror(errno));
    snprintf(library, sizeof library, "%s/libgsim-cuda.so", folder);
    if (!digest_dependencies(sweep, error) ||
        !find_program(sweep->program.command[0], program, error))
        return false;
    uint64_t *digest = &sweep->trace_digests[0];
    *digest = digest_command(digest_text(sweep->shared_digest, here), &sweep->program);
    if (!digest_path(digest, program, error)) return false;
    if (digest_path(digest, library, error)) return true;
    gs_error_append(error, "; to run programs, build gsim with the CUDA toolkit installed");
    return false;
}

PointFile gs_point_file(const Sweep *sweep, size_t point, const char *suffix) {
    Config config;
    PointFile file;
    const Option *option;
    uint64_t digest = sweep->trace_digests[point / sweep->table.points_per_trace];
    gs_point_config(sweep, point, &config, &(gsim_error){0});
    for (size_t i = 0; (option = option_at(&config, i)); i++)
        digest = digest_bytes(digest, option_place(&config, option), sizeof(uint64_t));
    snprintf(file.path, sizeof file.path, "%s/points/%016" PRIx64 ".%s", sweep->plan.folder, digest,
             suffix);
    return file;
}
