#include "device/wait.h"

#include "base/host.h"
#include "device/launch.h"
#include "device/managed.h"

#include <dirent.h>
#include <fenv.h>

enum { MOST_JOBS = 16384, MOST_STAGED_BYTES = 32 << 20, CALLS_PER_STEP = 1024 };

// In seconds of real time: how long the chip waits for a host function, how long a stuck chip waits
// for another thread, and how often it looks again.
#define HOST_FUNCTION_PATIENCE 1.0
#define DEADLOCK_PATIENCE 10.0
#define NAP 0.001

typedef enum GoalKind { GOAL_WAIT, GOAL_QUERY, GOAL_CATCH_UP, GOAL_DRAIN, GOAL_UNASKED } GoalKind;

typedef struct Goal {
    GoalKind kind;
    Edges edges;
    bool is_met;
    double began; // in real time: the last step, or for a query the first
} Goal;

static void note_failure(Device *device, const gsim_error *error) {
    static const Status statuses[] = {
        [FAULT_ADDRESS] = STATUS_BAD_ADDRESS, [FAULT_MISALIGNED] = STATUS_MISALIGNED,
        [FAULT_TRAP] = STATUS_TRAPPED,        [FAULT_ASSERT] = STATUS_ASSERTED,
        [FAULT_STACK] = STATUS_BAD_ADDRESS,   [FAULT_STUCK] = STATUS_STUCK};
    Queue *queue = &device->queue;
    if (queue->fault == FAULT_NONE || queue->fault == FAULT_HOST) {
        break_device(device, error);
        return;
    }
    device->fault = statuses[queue->fault];
    if (queue->untimed_culprit) {
        gs_report_failure(device, queue->untimed_culprit->name, error);
        gs_queue_failure(device, queue->untimed_culprit->name, error);
    }
    queue->fault = FAULT_NONE;
    queue->untimed_culprit = NULL;
}

static Step step_towards(CommandProcessor *commands, Goal *goal, gsim_error *error) {
    switch (goal->kind) {
    case GOAL_WAIT: return gs_commands_wait(commands, goal->edges, error);
    case GOAL_QUERY: return gs_commands_query(commands, goal->edges, &goal->is_met, error);
    case GOAL_CATCH_UP: return gs_commands_catch_up(commands, error);
    case GOAL_DRAIN: return gs_commands_drain(commands, error);
    default: return gs_commands_advance(commands, error);
    }
}

static void tell_of_progress(Device *device) {
    const DeviceHooks *hooks = &device->settings.hooks;
    gsim_error error;
    if (device->settings.writer && !gs_writer_check(device->settings.writer, &error))
        break_device(device, &error);
    const Backlog backlog = gs_commands_backlog(device->commands);
    const RunProgress so_far = {nanoseconds_of(gs_commands_gpu_time(device->commands)),
                                device->selection.ended, backlog.done, backlog.given};
    if (hooks->progress && !hooks->progress(hooks->user, &so_far))
        break_device(device, &(gsim_error){GSIM_CANCELLED, "interrupted"});
    if (gs_selection_is_ending(device) && device->selection.ended == device->selection.chosen &&
        !device->is_finishing && hooks->has_enough)
        hooks->has_enough(hooks->user);
}

// The program's own rounding mode, or its flushing of subnormal numbers, must not reach the model.
static Step take_step(Device *device, Goal *goal) {
    Stepping *stepping = &device->stepping;
    gsim_error error;
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    stepping->is_stepping = true;
    const Step step = step_towards(device->commands, goal, &error);
    stepping->is_stepping = false;
    fesetenv(&environment);
    stepping->calls_since_step = 0;
    if (step == STEP_FAILED) note_failure(device, &error);
    tell_of_progress(device);
    return step;
}

static void wait_for_news(Device *device, double seconds) {
    const DeviceHooks *hooks = &device->settings.hooks;
    if (hooks->idle) hooks->idle(hooks->user, true);
    gs_lock_sleep(&device->lock, &device->stepping.news, seconds);
    if (hooks->idle) hooks->idle(hooks->user, false);
}

// Returns false once it has taken too long.
static bool wait_for_host_function(Device *device) {
    const double left = device->stepping.called_at + HOST_FUNCTION_PATIENCE - gs_host_seconds();
    if (left > 0) wait_for_news(device, left);
    return left > 0;
}

static bool has_other_threads(const Device *device) {
    const Stepping *stepping = &device->stepping;
    const uint32_t known = device->settings.engine.threads + stepping->unasked.is_started +
                           stepping->caller.is_started;
    uint32_t count = 0;
    DIR *threads = device->settings.has_no_host ? NULL : opendir("/proc/self/task");
    if (!threads) return !device->settings.has_no_host;
    for (const struct dirent *entry; (entry = readdir(threads));) count += entry->d_name[0] != '.';
    closedir(threads);
    return count > known;
}

static void declare_deadlock(Device *device) {
    gsim_error error;
    gs_commands_give_up(device->commands, &error);
    device->queue.fault = FAULT_STUCK;
    device->stepping.stuck_seconds = 0;
    note_failure(device, &error);
}

// Whether a standstill is a deadlock if it lasts. A host that only asks may still mean to write to
// memory that a kernel watches, and a host function may yet return.
static bool host_is_stuck_too(const Device *device, GoalKind goal) {
    return !has_host_calls(device) && goal != GOAL_UNASKED &&
           (goal != GOAL_QUERY || widest_reach(device) != REACH_HOST);
}

// Nothing on the GPU can move by itself. Another thread, or a host that only asks, gets a while to
// end that.
static void face_standstill(Device *device, const Goal *goal) {
    Stepping *stepping = &device->stepping;
    const bool may_be_deadlock = host_is_stuck_too(device, goal->kind);
    const bool had_company = stepping->has_company;
    if (may_be_deadlock)
        stepping->has_company = goal->kind == GOAL_QUERY || has_other_threads(device);
    // The last other thread may have written what the kernels wait for, just before it ended.
    if (had_company && !stepping->has_company) gs_commands_note_host_writes(device->commands);
    if (may_be_deadlock &&
        (stepping->stuck_seconds > DEADLOCK_PATIENCE || !(had_company || stepping->has_company))) {
        declare_deadlock(device);
        return;
    }
    if (goal->kind != GOAL_QUERY) wait_for_news(device, NAP);
    if (may_be_deadlock) stepping->stuck_seconds += gs_host_seconds() - goal->began;
}

// Returns whether to go on.
static bool advance(Device *device, Goal *goal) {
    if (goal->kind != GOAL_QUERY || goal->began == 0) goal->began = gs_host_seconds();
    const Step step = take_step(device, goal);
    const bool has_moved =
        goal->kind == GOAL_QUERY ? step == STEP_DONE && !goal->is_met : step == STEP_MORE;
    if (has_moved) device->stepping.stuck_seconds = 0;
    if (step == STEP_STILL && goal->kind == GOAL_CATCH_UP) return false;
    if (step == STEP_DONE || device->fault) return false;
    if (step == STEP_HELD && !wait_for_host_function(device) && !device->fault)
        gs_commands_overtake(device->commands);
    if (step == STEP_STILL) face_standstill(device, goal);
    gs_lock_pass(&device->lock);
    return !device->fault && (step != STEP_STILL || goal->kind != GOAL_QUERY);
}

void gs_advance_unasked(Device *device) {
    advance(device, &(Goal){.kind = GOAL_UNASKED});
}

static Status pursue(Device *device, Goal *goal) {
    Stepping *stepping = &device->stepping;
    REQUIRE(!device->fault && gs_device_start(device), device->fault);
    // There is nothing to wait for yet, and no recording that could take the wait as a command.
    if (device->settings.hooks.begin && !device->has_begun && goal->kind != GOAL_DRAIN)
        return goal->is_met = true, STATUS_OK;
    REQUIRE(!stepping->is_stepping && !gs_is_in_host_function(device), STATUS_NOT_PERMITTED);
    Order own = {0};
    put_bytes(&own, goal->edges.items, goal->edges.count * sizeof(Edge));
    REQUIRE(!own.failed, STATUS_NO_MEMORY);
    goal->edges = edges_of(&own);
    const uint64_t untimed = device->queue.untimed_launches;
    if (device->queue.jobs) gs_note_thread(device);
    if (goal->kind == GOAL_WAIT && !device->is_charged) gs_device_charge(device, CALL_PLAIN);
    if (!stepping->waiters++) gs_gather_touches(device);
    stepping->has_company = true;
    while (advance(device, goal)) continue;
    while (device->fault && has_host_calls(device) && wait_for_host_function(device)) continue;
    gs_forget_touches(device);
    stepping->waiters--;
    device->is_charged = true;
    gs_bytes_free(&own);
    if (device->settings.host_reads_clock && goal->kind != GOAL_DRAIN &&
        device->queue.untimed_launches != untimed)
        gs_device_warn(device, "the program's clocks leave out the launches that were not chosen, "
                               "which take no time");
    return device->fault;
}

Status gs_wait(Device *device, Edges edges) {
    return pursue(device, &(Goal){GOAL_WAIT, .edges = edges});
}

Status gs_wait_for_device(Device *device) {
    REQUIRE(gs_device_start(device), device->fault);
    return gs_wait(device, (Edges){&(Edge){gs_commands_last(device->commands), EDGE_ALL_END}, 1});
}

Status gs_query(Device *device, Edges edges) {
    Goal goal = {GOAL_QUERY, .edges = edges};
    TRY(pursue(device, &goal));
    return goal.is_met ? STATUS_OK : STATUS_NOT_READY;
}

// Another thread may submit more meanwhile.
Status gs_wait_until_idle(Device *device) {
    Status status = device->simulation ? gs_wait_for_device(device) : STATUS_OK;
    while (!status && device->queue.jobs) status = gs_wait_for_device(device);
    return device->queue.jobs ? status : STATUS_OK;
}

void gs_drain(Device *device) {
    pursue(device, &(Goal){.kind = GOAL_DRAIN});
}

void gs_catch_up(Device *device) {
    pursue(device, &(Goal){.kind = GOAL_CATCH_UP});
}

void gs_keep_pace(Device *device) {
    if (widest_reach(device) && ++device->stepping.calls_since_step > CALLS_PER_STEP)
        gs_catch_up(device);
}

Status gs_after_submitting(Device *device, Edges edges) {
    const Queue *queue = &device->queue;
    if (gs_is_in_host_function(device)) return STATUS_OK;
    // Unless a kernel may still need the host, the program has nothing more to give.
    if (gs_selection_is_ending(device) && widest_reach(device) != REACH_HOST)
        gs_wait_for_device(device);
    if (queue->jobs <= MOST_JOBS && queue->staged_bytes <= MOST_STAGED_BYTES) return STATUS_OK;
    return gs_wait(device, edges);
}
