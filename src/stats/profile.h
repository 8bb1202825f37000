// Where one worker's time on the host went.
#pragma once

typedef enum HostWork {
    WORK_CLUSTER,
    WORK_INTERCONNECT,
    WORK_L2,
    WORK_DRAM,
    WORK_TRACE,
    WORK_OTHER, // the dispatcher, choosing windows, and setting up kernels
    WORK_BARRIER,
    WORK_COUNT
} HostWork;

typedef struct WorkerProfile {
    double seconds[WORK_COUNT];
} WorkerProfile;

extern const char *const gs_host_work_names[WORK_COUNT];
