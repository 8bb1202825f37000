// How a request to the device ended. The numbers are those that CUDA's runtime documents, so its
// skins need no table.
#pragma once

typedef enum Status {
    STATUS_OK = 0,
    STATUS_BAD_VALUE = 1,
    STATUS_DEVICE_FULL = 2,
    STATUS_NO_DEVICE = 3,
    STATUS_FINISHED = 4,
    STATUS_BAD_SHAPE = 9,
    STATUS_BAD_PITCH = 12,
    STATUS_BAD_SYMBOL = 13,
    STATUS_BAD_TEXEL_FORMAT = 20,
    STATUS_BAD_ROUTE = 21,
    STATUS_BAD_FILTER = 26,
    STATUS_BAD_NORMALIZATION = 27,
    STATUS_NO_SHAPE = 52,
    STATUS_BAD_KERNEL = 98,
    STATUS_BAD_ORDINAL = 101,
    STATUS_BAD_CONTEXT = 201,
    STATUS_NO_PTX = 209,
    STATUS_BAD_LIMIT = 215,
    STATUS_BAD_PTX = 218,
    STATUS_NO_FILE = 301,
    STATUS_BAD_HANDLE = 400,
    STATUS_BAD_STATE = 401,
    STATUS_NO_SUCH_NAME = 500,
    STATUS_NOT_READY = 600,
    STATUS_BAD_ADDRESS = 700,
    STATUS_DOES_NOT_FIT = 701,
    STATUS_STUCK = 702,
    STATUS_ASSERTED = 710,
    STATUS_ALREADY_REGISTERED = 712,
    STATUS_NOT_REGISTERED = 713,
    STATUS_MISALIGNED = 716,
    STATUS_TRAPPED = 719,
    STATUS_NOT_ALL_RESIDENT = 720,
    STATUS_NOT_PERMITTED = 800,
    STATUS_UNSUPPORTED = 801,
    STATUS_IN_CAPTURE = 900,
    STATUS_CAPTURE_SPOILT = 901,
    STATUS_CAPTURES_MERGE = 902,
    STATUS_CAPTURE_UNMATCHED = 903,
    STATUS_CAPTURE_UNJOINED = 904,
    STATUS_CAPTURE_OF_LEGACY = 906,
    STATUS_CAPTURED_EVENT = 907,
    STATUS_CAPTURE_OF_OTHER_THREAD = 908,
    STATUS_CANNOT_UPDATE = 910,
    STATUS_BAD_CLUSTER = 912,
    STATUS_GSIM_FAILED = 999,
    STATUS_NO_MEMORY, // of the host. This one is not CUDA's: it fails the run when the call ends
} Status;

#define REQUIRE(condition, status)       \
    do {                                 \
        if (!(condition)) return status; \
    } while (0)
#define TRY(call)                    \
    do {                             \
        const Status tried = (call); \
        if (tried) return tried;     \
    } while (0)
// Stores a result where the caller asked for it.
#define GIVE(out, value) ((Status)((out) ? (*(out) = (value), STATUS_OK) : STATUS_BAD_VALUE))
