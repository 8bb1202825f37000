// The functions that CUDA gives to kernels: printf, malloc, free and assert.
#include "exec/number.h"
#include "ptx/run/draft.h"

#include <inttypes.h>

enum { LONGEST_STRING = 1 << 20, HEAP_ALIGNMENT = 16 };
// Where the timing model sees the heads of the heap and of printf's buffer. No allocation is there.
enum { HEAP_HEAD = 4096, BUFFER_HEAD = 8192 };

Builtin gs_builtin_named(Slice name) {
    static const char *const names[BUILTIN_COUNT] = {
        "", "vprintf", "malloc", "free", "__assertfail", "__cuda_syscall_aligned_malloc"};
    uint8_t builtin = BUILTIN_NONE;
    gs_find_word(names, BUILTIN_COUNT, name, &builtin);
    return builtin;
}

bool gs_is_device_runtime(Slice name) {
    return strncmp(name.text, "cuda", strlen("cuda")) == 0 ||
           strncmp(name.text, "__cudaCDP", strlen("__cudaCDP")) == 0 ||
           strncmp(name.text, "__cuda_syscall_cnp", strlen("__cuda_syscall_cnp")) == 0;
}

typedef struct Caller {
    Executor *executor;
    const Instruction *instruction;
    uint32_t lane;
    uint64_t next_argument;
    uint32_t argument_count;
} Caller;

static const void *bytes_at(const Caller *caller, uint64_t address, uint32_t size) {
    return gs_read_span(caller->executor,
                        gs_locate_own(caller->executor, caller->instruction, caller->lane, MOD_NONE,
                                      address, size, 1),
                        size);
}

// A copy of it, or of its first `most` bytes, in that one of the executor's strings.
static const char *string_at(const Caller *caller, uint32_t number, uint64_t address,
                             uint32_t most) {
    if (!address) return "(null)";
    Bytes *copy = &caller->executor->strings[number];
    copy->size = 0;
    for (const char *at; copy->size < most && *(at = bytes_at(caller, address + copy->size, 1));) {
        put_bytes(copy, at, 1);
        require_memory(caller->executor, copy->failed ? NULL : copy);
        if (copy->size == LONGEST_STRING)
            gs_fault(caller->executor, FAULT_ADDRESS, caller->instruction, caller->lane,
                     "a string is longer than %d bytes", LONGEST_STRING);
    }
    put_bytes(copy, "", 1);
    return require_memory(caller->executor, copy->failed ? NULL : copy->data);
}

static uint64_t next_argument(Caller *caller, uint32_t size) {
    uint64_t value = 0;
    caller->next_argument = round_up(caller->next_argument, size) + size;
    caller->argument_count++;
    memcpy(&value, bytes_at(caller, caller->next_argument - size, size), size);
    return value;
}

// A width or precision: digits, or a star for an argument.
static int read_number(Caller *caller, const char **at) {
    int value = 0;
    if (**at == '*') return ++*at, (int)next_argument(caller, 4) % LONGEST_STRING;
    for (; **at >= '0' && **at <= '9'; ++*at) value = (value * 10 + **at - '0') % LONGEST_STRING;
    return value;
}

// The host's printf gets a format that is built here, from characters that are known to be safe.
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static PRINTF_LIKE(2) void put_text(Bytes *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (!bytes_reserve(text, size)) return;
    va_start(values, format);
    text->size += (size_t)vsnprintf((char *)text->data + text->size, size + 1, format, values);
    va_end(values);
}

// `at` follows the percent sign. Returns what follows the conversion.
static const char *print_conversion(Caller *caller, const char *at, Bytes *text) {
    const char *flags = at;
    const int flag_count = (int)min_u64(strspn(at, "#0- +"), 8);
    at += strspn(at, "#0- +");
    const int width = read_number(caller, &at),
              precision = *at == '.' ? (at++, read_number(caller, &at)) : -1;
    const size_t shorts = strspn(at, "h"), longs = strspn(at, "lzjt");
    at += shorts + longs;
    const char kind = *at;
    if (!kind) return at;
    const bool is_integer = strchr("diouxX", kind) != NULL;
    char format[24];
    snprintf(format, sizeof format, "%%%.*s*.*%s%c", flag_count, flags, is_integer ? "j" : "",
             kind);
    if (is_integer) {
        const Type type =
            type_with(strchr("di", kind) ? CLASS_SIGNED : CLASS_UNSIGNED, longs        ? 64
                                                                          : shorts > 1 ? 8
                                                                          : shorts     ? 16
                                                                                       : 32);
        put_text(text, format, width, precision,
                 (uintmax_t)extended(next_argument(caller, longs ? 8 : 4), type));
    } else if (strchr("aAeEfFgG", kind)) {
        put_text(text, format, width, precision, f64_of(next_argument(caller, 8)));
    } else if (kind == 's') {
        put_text(text, format, width, precision,
                 string_at(caller, 1, next_argument(caller, 8),
                           precision < 0 ? UINT32_MAX : (uint32_t)precision));
    } else if (kind == 'c') {
        put_text(text, format, width, -1, (int)next_argument(caller, 4));
    } else if (kind == 'p') {
        put_text(text, format, width, -1, host_pointer(next_argument(caller, 8)));
    } else {
        put_text(text, "%%%.*s", kind == '%' ? 0 : (int)(at + 1 - flags), flags);
    }
    return at + 1;
}

static uint64_t print(Caller *caller, uint64_t format) {
    if (!format) return UINT64_MAX;
    Bytes *text = &caller->executor->staging;
    text->size = 0;
    for (const char *at = string_at(caller, 0, format, UINT32_MAX); *at;) {
        const size_t plain = strcspn(at, "%");
        put_bytes(text, at, plain);
        if (at[plain] != '%') break;
        at = print_conversion(caller, at + plain + 1, text);
    }
    gs_say(caller->executor, caller->executor->machine->output, text);
    return caller->argument_count;
}

static void give_result(const BuiltinCall *call, uint64_t value) {
    for (uint32_t at = 0; at < call->result_bytes; at++)
        call->result[at / 4][at % 4] = (uint8_t)(value >> 8 * at);
}

// The heap is shared by all SMs, so a live run changes it at a commit.
typedef struct HeapCall {
    Machine *machine;
    uint64_t argument, alignment;
    BuiltinCall call;  // only for its result
    RunningWarp *warp; // that waits for the result
} HeapCall;

static bool allocate(void *details, gsim_error *error) {
    (void)error;
    const HeapCall *call = details;
    Machine *machine = call->machine;
    const uint64_t size = max_u64(call->argument, 1),
                   address = size > machine->heap_limit ||
                                     machine->heap_used + size > machine->heap_limit ||
                                     count_bits(call->alignment) != 1 ||
                                     call->alignment > machine->heap_limit
                                 ? 0
                                 : gs_space_allocate(&machine->space, size,
                                                     max_u64(call->alignment, HEAP_ALIGNMENT),
                                                     ALLOCATION_HEAP);
    machine->heap_used += address ? size : 0;
    give_result(&call->call, address);
    call->warp->errands--;
    return true;
}

static const Allocation *heap_allocation(const HeapCall *call, gsim_error *error) {
    const Allocation *found = gs_space_find(&call->machine->space, call->argument, 1);
    if (found && found->address == call->argument && found->kind == ALLOCATION_HEAP) return found;
    gs_error_set(error, GSIM_FAILED, "free of 0x%" PRIx64 ", which a kernel's malloc did not give",
                 call->argument);
    return NULL;
}

static bool release(void *details, gsim_error *error) {
    const HeapCall *call = details;
    const Allocation *allocation = heap_allocation(call, error);
    if (!allocation) return false;
    call->machine->heap_used -= allocation->size;
    gs_space_free(&call->machine->space, allocation);
    return true;
}

static void use_heap(Executor *executor, Errand errand, uint64_t alignment,
                     const BuiltinCall *call) {
    HeapCall heap = {executor->machine, call->arguments[0], alignment, *call, executor->warp};
    need_real_memory(executor);
    gsim_error error;
    if (errand == release && !heap_allocation(&heap, &error))
        gs_fault(executor, FAULT_ADDRESS, call->instruction, call->lane, "%s", error.message);
    executor->warp->errands += errand == allocate;
    executor->is_steered = true;
    if (executor->memory)
        *POST(executor, errand, HeapCall, 0) = heap;
    else
        errand(&heap, &error);
}

// The line on the message stream is the one that CUDA's documentation gives.
static _Noreturn void fail_assertion(const Caller *caller, const uint64_t *arguments) {
    Executor *executor = caller->executor;
    const char *condition = string_at(caller, 0, arguments[0], UINT32_MAX),
               *file = string_at(caller, 1, arguments[1], UINT32_MAX);
    const uint32_t *size = executor->grid->shape.block, *index = executor->block->index,
                   thread = warp_number(executor) * WARP_LANES + caller->lane;
    executor->staging.size = 0;
    put_text(&executor->staging,
             "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
             (uint32_t)arguments[2], string_at(caller, 2, arguments[3], UINT32_MAX), index[0],
             index[1], index[2], thread % size[0], thread / size[0] % size[1],
             thread / size[0] / size[1], condition);
    gs_say(executor, executor->machine->messages, &executor->staging);
    gs_fault(executor, FAULT_ASSERT, caller->instruction, caller->lane,
             "the assertion '%.500s' at %.500s:%u failed", condition, file, (uint32_t)arguments[2]);
}

static void take_turn_at(Executor *executor, const BuiltinCall *call, uint64_t head) {
    Addresses *seen = &executor->effects[call->instruction->effects_at].addresses;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) seen->of_lane[lane] = head;
    seen->mask |= 1U << call->lane;
    seen->space = SPACE_GLOBAL;
    seen->width = sizeof(uint32_t);
}

void gs_call_builtin(Executor *executor, Builtin builtin, const BuiltinCall *call) {
    const uint64_t *arguments = call->arguments;
    Caller caller = {executor, call->instruction, call->lane, .next_argument = arguments[1]};
    if (builtin == BUILTIN_ASSERT_FAIL) fail_assertion(&caller, arguments);
    take_turn_at(executor, call, builtin == BUILTIN_VPRINTF ? BUFFER_HEAD : HEAP_HEAD);
    if (builtin == BUILTIN_MALLOC) use_heap(executor, allocate, HEAP_ALIGNMENT, call);
    if (builtin == BUILTIN_ALIGNED_MALLOC) use_heap(executor, allocate, arguments[1], call);
    if (builtin == BUILTIN_FREE && arguments[0]) use_heap(executor, release, 0, call);
    if (builtin != BUILTIN_VPRINTF) return;
    give_result(call, print(&caller, arguments[0]));
}
