#include "import/gpgpusim_config.h"

#include "base/bits.h"
#include "base/warp.h"
#include "config/config.h"
#include "config/value.h"
#include "import/gpgpusim_options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct Conversion {
    Arena arena;
    const char *const *paths;
    const gsim_import_listener *listener;
    FILE *out;
    ForeignOptions options;
    Config config;
    const char *source_of[OPTION_COUNT];
} Conversion;

// What GPGPU-Sim takes for the options that are carried over, if no file sets them.
static void add_defaults(Conversion *conversion) {
    static const char *const defaults[][2] = {
        {"gpgpu_clock_domains", "500:2000:2000:2000"},
        {"gpgpu_n_clusters", "10"},
        {"gpgpu_n_cores_per_cluster", "3"},
        {"gpgpu_shader_core_pipeline", "1024:32"},
        {"gpgpu_shader_registers", "8192"},
        {"gpgpu_shader_cta", "32"},
        {"gpgpu_num_sched_per_core", "1"},
        {"gpgpu_scheduler", "gto"},
        {"gpgpu_num_sp_units", "1"},
        {"gpgpu_num_sfu_units", "1"},
        {"ptx_opcode_latency_int", "1,1,19,25,145,32"},
        {"ptx_opcode_initiation_int", "1,1,4,4,32,4"},
        {"ptx_opcode_latency_fp", "1,1,1,1,30"},
        {"ptx_opcode_initiation_fp", "1,1,1,1,5"},
        {"ptx_opcode_latency_dp", "8,8,8,8,335"},
        {"ptx_opcode_initiation_dp", "8,8,8,8,130"},
        {"ptx_opcode_latency_sfu", "8"},
        {"ptx_opcode_initiation_sfu", "8"},
        {"gpgpu_shmem_size", "16384"},
        {"gpgpu_shmem_num_banks", "16"},
        {"gpgpu_smem_latency", "3"},
        {"gpgpu_cache:dl1", "none"},
        {"gpgpu_l1_latency", "1"},
        {"gpgpu_l1_banks", "1"},
        {"gpgpu_cache:dl2", "64:128:8,L:B:m:N,A:16:4,4"},
        {"gpgpu_l2_rop_latency", "85"},
        {"gpgpu_n_mem", "8"},
        {"gpgpu_dram_buswidth", "4"},
        {"gpgpu_dram_scheduler", "1"},
        {"dram_latency", "30"},
        {"gpgpu_dram_timing_opt", "4:2:8:12:21:13:34:9:4:5:13:1:0:0"},
        {"gpgpu_kernel_launch_latency", "0"},
        {"gpgpu_TB_launch_latency", "0"}};
    ForeignOptions *options = &conversion->options;
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        const Slice name = gs_slice(defaults[i][0]);
        if (gs_names_find(&options->by_name, name) != NOT_FOUND) continue;
        gs_names_put(&conversion->arena, &options->by_name, name, options->all.count);
        APPEND(&conversion->arena, options->all,
               (ForeignOption){defaults[i][0], defaults[i][1], .is_carried = true});
    }
}

// NULL if it is not set. Otherwise it counts as carried over.
static ForeignOption *take(Conversion *conversion, const char *name) {
    const uint32_t number = gs_names_find(&conversion->options.by_name, gs_slice(name));
    if (number == NOT_FOUND) return NULL;
    conversion->options.all.items[number].is_carried = true;
    return &conversion->options.all.items[number];
}

static _Noreturn void refuse(Conversion *conversion, const ForeignOption *option) {
    gs_raise(&conversion->arena, GSIM_BAD_INPUT, "%s:%u: -%.100s has the malformed value '%.200s'",
             option->path ? option->path : "the defaults", option->line, option->name,
             option->value);
}

// Of the parts between colons and commas. NULL if there are not that many.
static const char *field(const ForeignOption *option, uint32_t index) {
    const char *at = option->value;
    for (; at && index; index--) at = (at = strpbrk(at, ":,")) ? at + 1 : NULL;
    return at;
}

// Rounded to a whole number.
static uint64_t number_at(Conversion *conversion, const ForeignOption *option, const char *text) {
    char *end = NULL;
    uint64_t value = text && isdigit((uint8_t)*text) ? strtoull(text, &end, 10) : 0;
    if (end && *end == '.') {
        value += end[1] >= '5' && end[1] <= '9';
        end += 1 + strspn(end + 1, "0123456789");
    }
    if (!end || !strchr(":,", *end) || value > INT32_MAX) refuse(conversion, option);
    return value;
}

static uint64_t number(Conversion *conversion, const ForeignOption *option, uint32_t index) {
    return number_at(conversion, option, field(option, index));
}

static uint64_t number_or(Conversion *conversion, const char *name, uint64_t otherwise) {
    const ForeignOption *option = take(conversion, name);
    return option ? number(conversion, option, 0) : otherwise;
}

static void add_loss(Conversion *conversion, ForeignOption *option, const char *loss) {
    gsim_error both;
    gs_error_set(&both, GSIM_OK, "%s%s%s", option->loss ? option->loss : "",
                 option->loss ? "; " : "", loss);
    option->loss = gs_arena_string(&conversion->arena, both.message, strlen(both.message));
}

static void set_text(Conversion *conversion, ForeignOption *from, const char *key,
                     const char *value) {
    gsim_error problem;
    if (gs_config_set(&conversion->config, key, value, &problem)) {
        const Option *option = gs_option_named(&conversion->config, key);
        if (!option->owner) conversion->source_of[option - gs_options] = from ? from->name : "";
    } else if (from) {
        add_loss(conversion, from, problem.message);
    }
}

// A value that is out of range becomes the nearest that is not.
static void set(Conversion *conversion, ForeignOption *from, const char *key, uint64_t value) {
    const Option *option = gs_option_named(&conversion->config, key);
    const uint64_t nearest = option ? min_u64(max_u64(value, option->least), option->most) : value;
    char text[160];
    snprintf(text, sizeof text, "%" PRIu64, nearest);
    set_text(conversion, from, key, text);
    if (nearest == value || !from) return;
    snprintf(text, sizeof text, "%s cannot be %" PRIu64 ", and is %" PRIu64, key, value, nearest);
    add_loss(conversion, from, text);
}

static uint64_t nanoseconds(uint64_t cycles, uint64_t megahertz) {
    return (1000 * cycles + megahertz / 2) / megahertz;
}

static void carry_plain_numbers(Conversion *conversion) {
    static const struct {
        const char *name, *key;
        uint32_t field;
    } plain[] = {
        {"gpgpu_clock_domains", "clock.core", 0},
        {"gpgpu_clock_domains", "clock.icnt", 1},
        {"gpgpu_clock_domains", "clock.l2", 2},
        {"gpgpu_clock_domains", "clock.dram", 3},
        {"gpgpu_shader_core_pipeline", "sm.max_threads", 0},
        {"gpgpu_shader_registers", "sm.registers", 0},
        {"gpgpu_shader_cta", "sm.max_blocks", 0},
        {"gpgpu_num_sched_per_core", "sm.subcores", 0},
        {"gpgpu_n_cores_per_cluster", "gpu.sms_per_cluster", 0},
        {"gpgpu_n_mem", "dram.channels", 0},
        {"gpgpu_shmem_size", "shared.size", 0},
        {"gpgpu_shmem_num_banks", "shared.banks", 0},
        {"gpgpu_smem_latency", "shared.latency", 0},
        {"gpgpu_l1_latency", "l1.latency", 0},
        {"gpgpu_l1_banks", "l1.tags", 0},
        {"gpgpu_TB_launch_latency", "launch.block_latency", 0},
        {"gpgpu_frfcfs_dram_sched_queue_size", "dram.read_queue", 0},
        {"gpgpu_frfcfs_dram_sched_queue_size", "dram.write_queue", 0},
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        ForeignOption *option = take(conversion, plain[i].name);
        if (option)
            set(conversion, option, plain[i].key, number(conversion, option, plain[i].field));
    }
}

static void carry_layout(Conversion *conversion) {
    const Config *config = &conversion->config;
    ForeignOption *option;
    if ((option = take(conversion, "gpgpu_n_clusters")))
        set(conversion, option, "gpu.sms",
            number(conversion, option, 0) * number_or(conversion, "gpgpu_n_cores_per_cluster", 1));
    if ((option = take(conversion, "gpgpu_n_mem")))
        set(conversion, option, "l2.slices",
            number(conversion, option, 0) *
                number_or(conversion, "gpgpu_n_sub_partition_per_mchannel", 1));
    if ((option = take(conversion, "gpgpu_kernel_launch_latency")))
        set(conversion, option, "launch.latency",
            nanoseconds(number(conversion, option, 0), config->clock_core));
    if ((option = take(conversion, "gpgpu_memory_partition_indexing")))
        set_text(conversion, option, "l2.mapping",
                 number(conversion, option, 0) ? "hashed" : "linear");
    // Theirs is one delay before the slice. Here that is four hops and the slice's own pipeline.
    if ((option = take(conversion, "gpgpu_l2_rop_latency"))) {
        set(conversion, option, "icnt.latency",
            max_u64(1,
                    number(conversion, option, 0) * config->clock_icnt / config->clock_core / 5));
        set(conversion, option, "l2.latency",
            number(conversion, option, 0) * config->clock_l2 / config->clock_core / 5);
    }
    if ((option = take(conversion, "gpgpu_shader_core_pipeline")) && field(option, 1) &&
        number(conversion, option, 1) != WARP_LANES)
        add_loss(conversion, option, "a warp always has 32 threads");
    set(conversion, NULL, "launch.gap", 0);
    set(conversion, NULL, "launch.graph_saving", 0);
    set(conversion, NULL, "l2.halves", 1);
    set(conversion, NULL, "shared.reserved", 0);
    set(conversion, NULL, "launch.cold_latency", 0);
}

static void carry_scheduler(Conversion *conversion) {
    ForeignOption *option = take(conversion, "gpgpu_scheduler");
    if (!option) return;
    if (strncasecmp(option->value, "two_level_active:", 17) == 0) {
        set_text(conversion, option, "sm.scheduler", "two_level");
        set(conversion, option, "two_level.active_warps", number(conversion, option, 1));
    } else if (strcasecmp(option->value, "gto") == 0 || strcasecmp(option->value, "lrr") == 0) {
        set_text(conversion, option, "sm.scheduler",
                 tolower(option->value[0]) == 'g' ? "greedy_oldest" : "round_robin");
    } else {
        option->loss = "no built-in policy does this";
    }
}

static void carry_pipes(Conversion *conversion) {
    static const struct {
        const char *ours, *traced, *in_ptx;
        uint32_t ptx_field;
    } pipes[] = {{"alu", "int", "int", 0},
                 {"imad", "int", "int", 3},
                 {"fp32", "sp", "fp", 3},
                 {"fp64", "dp", "dp", 3},
                 {"sfu", "sfu", "sfu", 0}};
    for (size_t i = 0; i < 2 * COUNT_OF(pipes); i++) {
        const bool is_interval = i % 2;
        char name[64], key[32];
        snprintf(key, sizeof key, "%s.%s", pipes[i / 2].ours, is_interval ? "interval" : "latency");
        snprintf(name, sizeof name, "trace_opcode_latency_initiation_%s", pipes[i / 2].traced);
        ForeignOption *traced = take(conversion, name);
        snprintf(name, sizeof name, "ptx_opcode_%s_%s", is_interval ? "initiation" : "latency",
                 pipes[i / 2].in_ptx);
        ForeignOption *option = traced ? traced : take(conversion, name);
        if (!option) continue;
        const uint64_t value = number(conversion, option,
                                      traced ? is_interval : pipes[i / 2].ptx_field),
                       subcores = conversion->config.sm_subcores;
        snprintf(name, sizeof name, "gpgpu_num_%s_units", pipes[i / 2].traced);
        const uint64_t units = is_interval ? number_or(conversion, name, 0) : 0;
        set(conversion, option, key, units ? divide_up(value * subcores, units) : value);
        if (!traced && field(option, 1) && !option->loss && option->path)
            option->loss = "a pipe has one value, which is that of MAD, or for the ALU that of "
                           "ADD; a division is made of such operations";
    }
}

// type:sets:line:ways,replace:write:allocate:write-allocate:index,mshr:entries:merges,queue
// Returns its bytes, or 0 if there is no such cache.
static uint64_t carry_cache(Conversion *conversion, ForeignOption *option, const char *ways_key,
                            const char *misses_key) {
    if (!option) return 0;
    if (strcasecmp(option->value, "none") == 0)
        return option->loss = "a cache cannot be left out", 0;
    const uint32_t sets = !isdigit((uint8_t)option->value[0]);
    const uint64_t ways = number(conversion, option, sets + 2);
    const uint64_t set_bytes = min_u64(number(conversion, option, sets + 1) * ways, INT32_MAX);
    option->loss = "only its size, its ways (up to 16) and its count of misses are carried over";
    set(conversion, option, ways_key, min_u64(ways, 16));
    if (field(option, sets + 10))
        set(conversion, option, misses_key,
            min_u64(16384,
                    number(conversion, option, sets + 9) * number(conversion, option, sets + 10)));
    return min_u64(number(conversion, option, sets) * set_bytes, 1024 * GIB);
}

static void carry_caches(Conversion *conversion) {
    ForeignOption *l1 = take(conversion, "gpgpu_cache:dl1"),
                  *l2 = take(conversion, "gpgpu_cache:dl2");
    const uint64_t l1_bytes = carry_cache(conversion, l1, "l1.ways", "l1.misses"),
                   l2_bytes = carry_cache(conversion, l2, "l2.ways", "l2.misses");
    ForeignOption *unified = number_or(conversion, "gpgpu_adaptive_cache_config", 0)
                                 ? take(conversion, "gpgpu_unified_l1d_size")
                                 : NULL;
    if (unified) {
        set(conversion, unified, "l1.size", number(conversion, unified, 0) * KIB);
    } else if (l1_bytes) {
        set(conversion, l1, "l1.size", l1_bytes + conversion->config.shared_size);
        set(conversion, l1, "shared.granule", max_u64(conversion->config.shared_size, 128));
    }
    if (l2_bytes) set(conversion, l2, "l2.size", l2_bytes * conversion->config.l2_slices);
}

// Either "key=value" pairs in any order, or bare numbers in the order of this table.
static void carry_dram_timing(Conversion *conversion, ForeignOption *option) {
    static const char *const timings[][2] = {{"nbk", "dram.banks"},
                                             {"CCD", NULL},
                                             {"RRD", "dram.t_rrd"},
                                             {"RCD", "dram.t_rcd"},
                                             {"RAS", "dram.t_ras"},
                                             {"RP", "dram.t_rp"},
                                             {"RC", NULL},
                                             {"CL", "dram.t_cl"},
                                             {"WL", NULL},
                                             {"CDLR", "dram.t_wtr"},
                                             {"WR", "dram.t_wr"},
                                             {"nbkgrp", "dram.bank_groups"},
                                             {"CCDL", "dram.t_ccd_l"},
                                             {"RTPL", NULL}};
    option->loss = "CCD, RC, WL and RTPL have no counterpart";
    set(conversion, option, "dram.bank_groups", 1);
    const char *text;
    for (uint32_t place = 0; (text = field(option, place)) && *text; place++) {
        const size_t length = isdigit((uint8_t)*text) ? 0 : strcspn(text, "=");
        size_t row = length ? 0 : place;
        while (
            length && row < COUNT_OF(timings) &&
            (strlen(timings[row][0]) != length || strncasecmp(text, timings[row][0], length) != 0))
            row++;
        if (row >= COUNT_OF(timings) || place >= 2 * COUNT_OF(timings) || !text[length])
            refuse(conversion, option);
        const uint64_t value = number_at(conversion, option, text + (length ? length + 1 : 0));
        const char *key = timings[row][1];
        if (key)
            set(conversion, option, key,
                gs_option_named(&conversion->config, key)->unit == UNIT_NS
                    ? nanoseconds(value, conversion->config.clock_dram)
                    : value);
    }
}

static void carry_dram(Conversion *conversion) {
    ForeignOption *option;
    if ((option = take(conversion, "gpgpu_dram_buswidth")))
        set(conversion, option, "dram.bus_bits",
            min_u64(number(conversion, option, 0) *
                        number_or(conversion, "gpgpu_n_mem_per_ctrlr", 1),
                    INT16_MAX) *
                number_or(conversion, "dram_data_command_freq_ratio", 2) * 4);
    if ((option = take(conversion, "gpgpu_dram_scheduler")))
        set_text(conversion, option, "dram.scheduler",
                 number(conversion, option, 0) ? "fr_fcfs" : "fcfs");
    if ((option = take(conversion, "dram_latency")))
        set(conversion, option, "dram.latency",
            max_u64(1,
                    nanoseconds(number(conversion, option, 0), conversion->config.clock_core) / 2));
    if ((option = take(conversion, "gpgpu_dram_timing_opt"))) carry_dram_timing(conversion, option);
}

static void write_config(const Conversion *conversion) {
    const Config *config = &conversion->config;
    const Option *option;
    fputs("# Converted from GPGPU-Sim's options. What is not set here is as in the "
          "h100.\nname = A GPGPU-Sim config\nchecked_against = nothing\n\n",
          conversion->out);
    for (size_t i = 0; (option = option_at(config, i)); i++) {
        const char *source =
            option->owner ? (gs_policy_is_chosen(config, option->owner) ? "gpgpu_scheduler" : NULL)
                          : conversion->source_of[i];
        char setting[500];
        snprintf(setting, sizeof setting, "%s = %s", option->key,
                 gs_value_text(config, option, option_value(config, option)).text);
        if (source)
            fprintf(conversion->out, "%-36s # %s%s\n", setting,
                    *source ? "-" : "as GPGPU-Sim has it", source);
    }
}

// Most of the others only choose what is printed, or describe parts that the models do not share.
static bool changes_much(const ForeignOption *option) {
    static const char *const names[] = {"gpgpu_perfect_mem",       "gpgpu_perfect_inst_const_cache",
                                        "gpgpu_gmem_skip_L1D",     "gpgpu_flush_l2_cache",
                                        "gpgpu_simple_dram_model", "gpgpu_max_cycle",
                                        "gpgpu_max_insn",          "gpgpu_max_cta"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(option->name, names[i]) == 0) return strcmp(option->value, "0") != 0;
    return false;
}

static void report_losses(const Conversion *conversion) {
    uint32_t others = 0;
    fputs("\n# Not carried over:\n", conversion->out);
    for (const ForeignOption *left = conversion->options.all.items;
         left <= &LAST(conversion->options.all); left++) {
        if (left->is_carried && !left->loss) continue;
        const char *colon = left->loss ? ": " : "", *loss = left->loss ? left->loss : "";
        fprintf(conversion->out, "#   -%.100s %.200s%s%s\n", left->name, left->value, colon, loss);
        if (!left->path)
            gs_import_warn(conversion->listener, "-%s is not set, so it is '%s': %s", left->name,
                           left->value, loss);
        else if (left->loss || changes_much(left))
            gs_import_warn(conversion->listener, "%s:%u: -%.100s%s%s", left->path, left->line,
                           left->name, left->loss ? colon : " is not carried over", loss);
        else
            others++;
    }
    if (others)
        gs_import_warn(conversion->listener,
                       "the end of the config lists %u more option%s with no counterpart", others,
                       others == 1 ? "" : "s");
}

static void convert(void *context) {
    Conversion *conversion = context;
    Arena *arena = &conversion->arena;
    if (!gs_config_init(&conversion->config, arena->error)) gs_reraise(arena);
    for (const char *const *path = conversion->paths; *path; path++)
        gs_read_foreign_options(&conversion->options, *path, arena);
    if (!conversion->options.all.count)
        gs_raise(arena, GSIM_BAD_INPUT, "%s sets no option",
                 conversion->paths[0] ? conversion->paths[0] : "the list of files");
    add_defaults(conversion);
    carry_plain_numbers(conversion);
    carry_layout(conversion);
    carry_scheduler(conversion);
    carry_pipes(conversion);
    carry_caches(conversion);
    carry_dram(conversion);
    set(conversion, NULL, "power.limit", 0);
    if (!gs_config_check(&conversion->config, arena->error)) {
        gs_error_prefix(arena->error,
                        "%s describes a GPU that gsim cannot model: ", conversion->paths[0]);
        gs_reraise(arena);
    }
    write_config(conversion);
    report_losses(conversion);
}

bool gs_convert_config(const char *const paths[], FILE *out, const gsim_import_listener *listener,
                       gsim_error *error) {
    Conversion conversion = {.paths = paths, .listener = listener, .out = out};
    const bool converted = gs_arena_try(&conversion.arena, error, convert, &conversion);
    gs_arena_free(&conversion.arena);
    return converted;
}
