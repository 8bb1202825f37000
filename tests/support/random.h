// Random hardware and random kernels, from a seed.
#pragma once

#include "config/config.h"
#include "support/loops.h"

void seed_random(uint32_t seed);
uint32_t between(uint32_t least, uint32_t most);
gsim_config *random_config(void);
Loop random_loop(const Config *config);
