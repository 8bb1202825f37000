// Decodes a kernel when it is first needed, from its library's machine code or else from its PTX.
#include "device/code.h"

#include "sass/compile.h"

static const Function *kernel_in(const Image *image, const LoadedKernel *kernel,
                                 gsim_error *error) {
    const Symbol *symbol = gs_image_find(image, NULL, gs_slice(kernel->name));
    if (symbol && symbol->function && symbol->function->is_kernel) return symbol->function;
    gs_error_set(error, GSIM_BAD_INPUT, "%s has no .entry '%.1000s'", kernel->library->origin,
                 kernel->name);
    return NULL;
}

static bool drop(Code *code) {
    gs_arena_free(&code->arena);
    *code = (Code){0};
    return false;
}

static const Function *decode_ptx(Device *device, const LoadedKernel *kernel, Code *code,
                                  gsim_error *error) {
    Library *library = kernel->library;
    const Function *function = gs_library_need_ptx(device, library, error)
                                   ? kernel_in(&library->image, kernel, error)
                                   : NULL;
    return function &&
                   (gs_code_build(code, &library->image, function, &device->machine.space, error) ||
                    drop(code))
               ? function
               : NULL;
}

bool gs_kernel_decode_as_ptx(Device *device, LoadedKernel *kernel, gsim_error *error) {
    return kernel->as_ptx.image || decode_ptx(device, kernel, &kernel->as_ptx, error);
}

static void count_registers(Device *device, LoadedKernel *kernel) {
    const Library *library = kernel->library;
    const Cubin *cubin = &library->cubin;
    const Function *compiled = kernel_in(&cubin->image, kernel, &(gsim_error){0});
    if (kernel->registers) return;
    if (compiled) kernel->registers = cubin->symbols.items[compiled->symbol].registers;
    if (kernel->registers &&
        (kernel->code.machine ||
         runs_on(cubin->architecture, (uint32_t)device->config.gpu_compute_capability)))
        return;
    if (!kernel->registers) kernel->registers = gs_estimate_registers(&kernel->code);
    if (device->has_estimated_registers || !library->unpack) return;
    device->has_estimated_registers = true;
    gs_device_warn(device,
                   "%.200s has no machine code for this card, so its register count, and that of "
                   "any like it, is an estimate",
                   kernel->name);
}

static void warn_of_ptx(Device *device, const char *name, const char *why) {
    gs_device_warn(device,
                   "%.300s runs as PTX, which is timed less truly than machine code, since %s",
                   name, why);
}

static Status decode_machine_code(Device *device, LoadedKernel *kernel, gsim_error *error) {
    Library *library = kernel->library;
    const Function *function = kernel_in(&library->cubin.image, kernel, error);
    const uint32_t card = (uint32_t)device->config.gpu_compute_capability;
    REQUIRE(function, STATUS_BAD_KERNEL);
    // That takes a run of ptxas, so it is done only if something will show the lines.
    if (device->settings.shows_lines || device->settings.writer || device->settings.engine.detail ||
        device->settings.engine.observed)
        gs_borrow_lines(&library->cubin, &library->cubin.symbols.items[function->symbol]);
    if (gs_decode_machine_code(&kernel->code, &library->cubin, function, error) ||
        drop(&kernel->code)) {
        kernel->function = function;
        if (!runs_on(library->cubin.architecture, card))
            gs_device_warn(
                device, "%s has no code for this card's sm_%u, so that for sm_%u runs in its place",
                library->origin, card, library->cubin.architecture);
        return STATUS_OK;
    }
    gsim_error as_ptx = {0};
    if (device->settings.code == GSIM_CODE_ANY && !gs_is_out_of_memory(error))
        kernel->function = decode_ptx(device, kernel, &kernel->code, &as_ptx);
    if (gs_is_out_of_memory(&as_ptx)) *error = as_ptx;
    REQUIRE(kernel->function, STATUS_UNSUPPORTED);
    warn_of_ptx(device, kernel->name, error->message);
    return STATUS_OK;
}

Status gs_kernel_decode(Device *device, LoadedKernel *kernel, gsim_error *error) {
    Library *library = kernel->library;
    if (gs_library_load(device, library))
        return gs_error_set(error, library->failure_status, "%s", library->failure),
               library->failure_code;
    if (library->runs_machine_code) {
        TRY(decode_machine_code(device, kernel, error));
    } else {
        REQUIRE(kernel_in(&library->image, kernel, error), STATUS_BAD_KERNEL);
        kernel->function = decode_ptx(device, kernel, &kernel->code, error);
        REQUIRE(kernel->function, STATUS_UNSUPPORTED);
        if (library->why_not_machine_code)
            warn_of_ptx(device, library->origin, library->why_not_machine_code);
    }
    count_registers(device, kernel);
    return STATUS_OK;
}
