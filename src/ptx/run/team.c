// Executes untimed blocks on all the threads, with the result of one thread taking them in order.
//
// In each round the workers run drafts of the next few stretches of blocks, against memory as it
// stands. The drafts are then taken in order, up to the first that could not finish or that read
// what an earlier one wrote. From there one thread goes on for a while, longer after each setback.
#include "ptx/run/draft.h"
#include "ptx/run/untimed.h"

#include <stdlib.h>

enum {
    DRAFTS_PER_WORKER = 4,
    // What a draft writes should stay in its worker's cache, and yet be worth a meeting.
    DRAFT_INSTRUCTIONS = 12000,
    FEWEST_SHARED_INSTRUCTIONS = 4000,
    ROUND_BYTES = 96 << 20,
    REHEARSAL_BYTES = 16 << 20,
    LONGEST_REHEARSAL = 1 << 30, // in instructions, of one cluster
};

typedef struct Stretch {
    BlockSpan blocks;
    Survey survey;
    uint32_t worker;
    bool has_finished, is_steered;
    DraftOutcome outcome;
    uint64_t instructions, cycles;
} Stretch;

typedef struct TeamWorker {
    _Alignas(HOST_LINE_PAIR) Executor executor; // made when needed
    Resident resident;
    struct Team *team;
    Stretch *stretch;
    Effort rehearsed;
} TeamWorker;

struct Team {
    uint32_t workers;
    ShareJob share;
    void *user;
    TeamWorker *members;
    Draft *drafts; // one for each stretch
    Stretch *stretches;

    // Of the round in hand.
    RunningGrid *running;
    uint32_t count; // of its stretches, and then of those that are taken
    uint64_t most_instructions;
    bool surveys;
    Rehearsal rehearsal;
    _Atomic(uint32_t) next;
    _Atomic(bool) has_failed;
};

static void *zeroed(size_t count, size_t size) {
    void *memory = aligned_alloc(HOST_LINE_PAIR, round_up(count * size, HOST_LINE_PAIR));
    return memory ? memset(memory, 0, count * size) : NULL;
}

Team *gs_team_create(uint32_t workers, ShareJob share, void *user) {
    Team *team = malloc(sizeof *team);
    if (!team) return NULL;
    const size_t count = (size_t)workers * DRAFTS_PER_WORKER;
    *team = (Team){workers,
                   share,
                   user,
                   zeroed(workers, sizeof(TeamWorker)),
                   zeroed(count, sizeof(Draft)),
                   .stretches = zeroed(count, sizeof(Stretch))};
    if (team->members && team->drafts && team->stretches) return team;
    gs_team_destroy(team);
    return NULL;
}

void gs_team_destroy(Team *team) {
    if (!team) return;
    for (uint32_t i = 0; team->drafts && team->stretches && i < team->workers * DRAFTS_PER_WORKER;
         i++) {
        gs_draft_free(&team->drafts[i]);
        gs_bytes_free(&team->stretches[i].survey.trail);
    }
    free(team->members);
    free(team->drafts);
    free(team->stretches);
    free(team);
}

void gs_team_rest(Team *team) {
    for (TeamWorker *member = team->members; member < team->members + team->workers; member++) {
        if (!member->team) continue;
        gs_executor_free(&member->executor);
        *member = (TeamWorker){0};
    }
}

static void run_stretch(void *context) {
    TeamWorker *member = context;
    Team *team = member->team;
    Stretch *stretch = member->stretch;
    Executor *executor = &member->executor;
    if (!executor->effects) gs_executor_init(executor, team->running);
    executor->draft = &team->drafts[stretch - team->stretches];
    executor->view = &executor->draft->view;
    executor->survey = team->surveys ? &stretch->survey : NULL;
    executor->instructions = executor->cycle = 0;
    executor->is_steered = false;
    for (uint32_t block = stretch->blocks.first; block < stretch->blocks.end;
         block += shape_cluster_blocks(&executor->grid->shape)) {
        gs_resident_start(executor, &member->resident, block);
        gs_resident_run(executor, &member->resident, team->most_instructions);
        if (member->resident.cluster) return;
    }
    stretch->has_finished = true;
    stretch->is_steered = executor->is_steered;
    stretch->instructions = executor->instructions;
    stretch->cycles = executor->cycle;
}

// Whatever stops it will do so again on real memory, if it is no fault of the draft's.
static void draft_stretch(Team *team, uint32_t worker, uint32_t number) {
    TeamWorker *member = &team->members[worker];
    gsim_error ignored;
    member->team = team;
    member->stretch = &team->stretches[number];
    member->stretch->worker = worker;
    member->stretch->has_finished = false;
    member->stretch->survey.effort = (Effort){0};
    member->stretch->survey.trail.size = 0;
    gs_draft_clear(&team->drafts[number]);
    gs_arena_try(&member->executor.arena, &ignored, run_stretch, member);
    if (member->stretch->has_finished) return;
    gs_resident_free(team->running, &member->resident);
    fesetenv(FE_DFL_ENV);
    team->has_failed = true;
}

static void draft_stretches(void *context, uint32_t worker, uint32_t workers) {
    (void)workers;
    Team *team = context;
    for (uint32_t number; !team->has_failed && (number = team->next++) < team->count;)
        draft_stretch(team, worker, number);
}

static void judge_stretches(void *context, uint32_t worker, uint32_t workers) {
    (void)workers;
    Team *team = context;
    for (uint32_t i = 0; i < team->count; i++)
        if (team->stretches[i].worker == worker)
            team->stretches[i].outcome = gs_draft_judge(team->drafts, i + 1);
}

static void write_stretches(void *context, uint32_t worker, uint32_t workers) {
    (void)workers;
    Team *team = context;
    for (uint32_t i = 0; i < team->count; i++)
        if (team->stretches[i].worker == worker && team->stretches[i].outcome == DRAFT_APART)
            gs_draft_write_back(&team->drafts[i]);
}

static void start_round(Team *team, RunningGrid *running, bool surveys,
                        uint64_t most_instructions) {
    team->running = running;
    team->surveys = surveys;
    team->most_instructions = most_instructions;
    team->next = 0;
    team->has_failed = false;
}

static void plan_round(Team *team, const Pacing *pacing, const Executor *executor, BlockSpan blocks,
                       uint64_t instructions_each) {
    // A draft that has read stale values may loop for ever.
    enum { PATIENCE = 64, LEAST_PATIENCE = 1 << 22 };
    const uint32_t size = shape_cluster_blocks(&executor->grid->shape),
                   clusters = (blocks.end - blocks.first) / size,
                   most = team->workers * DRAFTS_PER_WORKER,
                   each = (uint32_t)min_u64(divide_up(DRAFT_INSTRUCTIONS, instructions_each * size),
                                            divide_up(clusters, most));
    team->count = min_u32(most, (uint32_t)divide_up(clusters, each));
    start_round(team, executor->running, executor->survey != NULL,
                LEAST_PATIENCE + PATIENCE * instructions_each * size * each);
    for (uint32_t i = 0; i < team->count; i++) {
        Stretch *stretch = &team->stretches[i];
        stretch->blocks = (BlockSpan){blocks.first + i * each * size,
                                      blocks.first + min_u32((i + 1) * each, clusters) * size};
        stretch->has_finished = false;
        stretch->survey.keeps_trail = executor->survey && executor->survey->keeps_trail;
        team->drafts[i].watched = pacing->watched;
        team->drafts[i].most_bytes = ROUND_BYTES / most;
    }
}

// Leaves in the team's count the stretches that can be taken.
static void judge_round(Team *team, Pacing *pacing) {
    uint32_t good = 0;
    for (; good < team->count && team->stretches[good].has_finished; good++)
        pacing->watched |= team->drafts[good].view.allocations | team->drafts[good].reduced;
    team->count = good;
    team->share(team->user, judge_stretches, team);
    for (good = 0; good < team->count && team->stretches[good].outcome != DRAFT_STALE;) good++;
    team->count = good;
}

static void take_round(Team *team, Executor *executor) {
    team->share(team->user, write_stretches, team);
    for (uint32_t i = 0; i < team->count; i++) gs_draft_write_back(&team->drafts[i]);
    for (uint32_t i = 0; i < team->count; i++) {
        Stretch *stretch = &team->stretches[i];
        gs_draft_reduce(&team->drafts[i]);
        if (executor->survey) gs_survey_merge(executor->survey, &stretch->survey);
        executor->instructions += stretch->instructions;
        executor->cycle += stretch->cycles;
        executor->is_steered |= stretch->is_steered;
        executor->progress++;
    }
}

uint32_t gs_team_run(Team *team, Pacing *pacing, Executor *executor, BlockSpan blocks,
                     uint64_t instructions_each) {
    enum { MOST_SETBACKS = 16 };
    const uint32_t size = shape_cluster_blocks(&executor->grid->shape),
                   left = blocks.end - blocks.first;
    instructions_each = max_u64(instructions_each, 1);
    if (team->workers == 1 || blocks.first < pacing->alone_until || left < 2 * size ||
        left * instructions_each < FEWEST_SHARED_INSTRUCTIONS)
        return 0;
    plan_round(team, pacing, executor, blocks, instructions_each);
    const uint32_t planned = team->count, each = team->stretches[0].blocks.end - blocks.first;
    const uint64_t watched = pacing->watched;
    team->share(team->user, draft_stretches, team);
    judge_round(team, pacing);
    take_round(team, executor);
    const uint32_t end = team->count ? team->stretches[team->count - 1].blocks.end : blocks.first;
    // One that had not kept the reads that it needed may do better next time.
    if (team->count == planned)
        pacing->setbacks = 0;
    else if (pacing->watched == watched)
        pacing->alone_until = (uint32_t)min_u64(
            end + ((uint64_t)each << 2 * min_u32(pacing->setbacks++, MOST_SETBACKS)), blocks.end);
    return end - blocks.first;
}

// Each cluster finds memory as it is, so it makes no difference who takes which.
static void rehearse_clusters(void *context, uint32_t worker, uint32_t workers) {
    (void)workers;
    Team *team = context;
    const Rehearsal plan = team->rehearsal;
    const uint32_t size = shape_cluster_blocks(&team->running->grid.shape);
    Stretch *stretch = &team->stretches[worker];
    team->drafts[worker].watched = 0;
    team->drafts[worker].most_bytes = REHEARSAL_BYTES;
    stretch->survey.keeps_trail = false;
    for (uint32_t number; !team->has_failed && (number = team->next++) < plan.clusters;) {
        const uint32_t first = plan.first_block + number * plan.stride * size;
        stretch->blocks = (BlockSpan){first, first + size};
        draft_stretch(team, worker, worker);
        if (stretch->has_finished && stretch->is_steered) team->has_failed = true;
        add_effort(&team->members[worker].rehearsed, stretch->survey.effort);
    }
}

bool gs_team_rehearse(Team *team, RunningGrid *running, Rehearsal plan, Effort *effort) {
    start_round(team, running, true, LONGEST_REHEARSAL);
    team->rehearsal = plan;
    if (plan.clusters > 1)
        team->share(team->user, rehearse_clusters, team);
    else
        rehearse_clusters(team, 0, 1);
    *effort = (Effort){0};
    for (uint32_t i = 0; i < team->workers; i++) add_effort(effort, team->members[i].rehearsed);
    gs_team_rest(team);
    return !team->has_failed;
}
