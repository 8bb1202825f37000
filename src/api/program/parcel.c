#include "api/program/parcel.h"

#include "api/program/protocol.h"
#include "base/output.h"
#include "report/results.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Delivery {
    Parcel parcel;
    Packing packing;
    void *object;
} Delivery;

static _Noreturn void refuse(Parcel *parcel) {
    gs_raise(parcel->arena, GSIM_FAILED,
             "what passed between gsim and the program is damaged, or the stand-in CUDA libraries "
             "are of another build of gsim");
}

void gs_pack_bytes(Parcel *parcel, void *data, size_t size) {
    if (!size) return;
    if (!parcel->is_reading) {
        fwrite(data, size, 1, parcel->file);
        return;
    }
    if (fread(data, size, 1, parcel->file) != 1) refuse(parcel);
    parcel->left -= size;
}

void gs_pack_array(Parcel *parcel, void **items, size_t count, size_t size) {
    if (!*items) return;
    if (parcel->is_reading) {
        if (count > parcel->left / size) refuse(parcel);
        *items = gs_arena_allocate(parcel->arena, count, size, _Alignof(max_align_t));
    }
    gs_pack_bytes(parcel, *items, count * size);
}

void gs_pack_text(Parcel *parcel, const char **text) {
    uint64_t size = !parcel->is_reading && *text ? strlen(*text) + 1 : 0;
    PACK(parcel, size);
    if (parcel->is_reading) *text = size ? "" : NULL;
    gs_pack_array(parcel, (void **)text, size, 1);
    if (size && (*text)[size - 1]) refuse(parcel);
}

static void deliver(void *context) {
    Delivery *delivery = context;
    const struct Build {
        char version[16];
        uint64_t sizes[3];
    } own = {GSIM_VERSION, {sizeof(LiveSettings), sizeof(Results), sizeof(KernelResult)}};
    struct Build sender = own;
    PACK(&delivery->parcel, sender);
    if (memcmp(&sender, &own, sizeof own) != 0) refuse(&delivery->parcel);
    delivery->packing(&delivery->parcel, delivery->object);
}

bool gs_parcel_send(const char *path, Packing packing, const void *object, gsim_error *error) {
    Output output;
    Arena scratch = {0};
    if (!gs_output_open(&output, path, error)) return false;
    const bool is_packed = gs_arena_try(
        &scratch, error, deliver,
        &(Delivery){{.file = output.file, .arena = &scratch}, packing, (void *)object});
    gs_arena_free(&scratch);
    if (!is_packed) gs_output_discard(&output);
    return is_packed && gs_output_commit(&output, error);
}

bool gs_parcel_receive(const char *path, Packing packing, void *object, Arena *arena,
                       gsim_error *error) {
    struct stat status;
    FILE *file = fopen(path, "rbe");
    const bool was_read =
        file && fstat(fileno(file), &status) == 0
            ? gs_arena_try(
                  arena, error, deliver,
                  &(Delivery){{file, arena, (uint64_t)status.st_size, true}, packing, object})
            : FAIL(error, GSIM_FAILED, "cannot read %s: %s", path, strerror(errno));
    if (file) fclose(file);
    return was_read;
}
