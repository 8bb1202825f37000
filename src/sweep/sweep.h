// A sweep's plan, shared by the files that lay it out, run it and gather it.
#pragma once

#include "report/sweep.h"
#include "trace/reader.h"

#include <gsim/sweep.h>
#include <limits.h>

typedef struct SweepWarning {
    const char *text;
    uint32_t first_point, points;
} SweepWarning;

typedef struct Assignment {
    const char *key, *value;
} Assignment;

// Changes to a config. Its plug-ins are loaded first, and turned on after its file is read.
typedef struct Variant {
    VECTOR(const char *) plugins;
    const char *config; // or NULL
    VECTOR(Assignment) settings;
} Variant;

typedef struct gsim_sweep {
    Arena arena;
    Config base;
    Config known;             // with every plug-in that any point has, for its options
    Variant common;           // to all points
    VECTOR(Variant) variants; // of a study, by the steps of its first variation
    const char *folder;
    VECTOR(const char *) dependencies;
    bool cold;
    gsim_sweep_program program; // but for its command: how every program is run
    SweepTable table;
    uint64_t shared_digest;  // of the simulator, the plan and its dependencies; 0 until it is known
    const char *recorded_by; // the version of gsim that a study names, or NULL
    VECTOR(SweepWarning) warnings;
} Sweep;

// workloads.c: raises.
void gs_add_workload(Sweep *sweep, Workload workload);

// study.c: raises, and returns the name of the study's baseline.
const char *gs_read_study(Sweep *sweep, const char *path);

// A flag or a count that a study and a Sweep both have.
typedef struct StudyKey {
    const char *name; // NULL after the last
    size_t offset;
    bool is_flag;
} StudyKey;

extern const StudyKey gs_study_keys[];

// variants.c. The first two raise.
void gs_learn_of_plugin(Sweep *sweep, const char *path);
// Its option and its value must be good at some point.
void gs_add_setting(Sweep *sweep, Variant *variant, const char *key, const char *value);
bool gs_point_config(const Sweep *sweep, size_t point, Config *config, gsim_error *error);

// identity.c. A point's files can be named once its trace has been opened, or its program read.
typedef struct PointFile {
    char path[PATH_MAX];
} PointFile;

bool gs_digest_path(uint64_t *digest, const char *path, gsim_error *error);
Trace *gs_sweep_open_trace(Sweep *sweep, Workload *workload, gsim_error *error);
bool gs_sweep_read_program(Sweep *sweep, Workload *workload, gsim_error *error);
PointFile gs_point_file(const Sweep *sweep, size_t point, const char *suffix);

// record.c: writes a study that repeats the sweep, with copies of its plug-ins.
bool gs_write_record(const Sweep *sweep, gsim_error *error);
