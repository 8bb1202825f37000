// What a program that measures itself reads of the board.
#pragma once

#include "device/state.h"

// At the host's present time. A thread that only watches, beside the one that submits the work,
// reads the chip where it stands, and changes no result.
PowerState gs_device_power(Device *device);
