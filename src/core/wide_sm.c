// The SM again, for up to 128 warps: see warp_set.h.
#define WIDE_SM

// NOLINTBEGIN(bugprone-suspicious-include)
#include "core/blocks.c"
#include "core/fetch.c"
#include "core/groups.c"
#include "core/holds.c"
#include "core/issue.c"
#include "core/issue_async.c"
#include "core/l1_gate.c"
#include "core/l1_hooks.c"
#include "core/lsu.c"
#include "core/peer_requests.c"
#include "core/peers.c"
#include "core/prefetch.c"
#include "core/reports.c"
#include "core/spinning.c"
#include "core/stalls.c"
#include "core/standstill.c"
#include "core/supply.c"
#include "core/tensor.c"
#include "core/tma.c"
#include "core/tpc.c"
#include "core/warps.c"
// NOLINTEND(bugprone-suspicious-include)
