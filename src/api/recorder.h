#pragma once

#include "config/config.h"

#include <gsim/gsim.h>
#include <stdatomic.h>
#include <sys/types.h>

struct gsim_recorder {
    Config config;
    int output;
    gsim_launch_choice choice;
    uint64_t instruction_limit;
    _Atomic(pid_t) child;
    atomic_bool was_signalled;
};
