#include "api/replay/playback.h"

bool gs_check_launch(const Config *config, const Command *command, gsim_error *error) {
    const LaunchShape *shape = &command->launch.shape;
    if (gs_check_fit(config, shape, error) &&
        (!command->launch.is_cooperative ||
         gs_check_cooperative_fit(config, shape, &command->launch.hints, error)))
        return true;
    gs_error_prefix(error, "kernel %.1000s: ", command->launch.name);
    return false;
}

static WarpSource *open_launch(void *user, void *work, Command *launch, Arena *arena) {
    Playback *playback = user;
    Player *player = playback->players;
    while (player->share.program != launch->share.program) player++;
    return gs_source_of_trace(player->trace, work, &player->allowance, arena);
}

// The launch that is to blame ends first.
static void note_end(void *user, void *work, Time time, const gsim_error *failure) {
    Playback *playback = user;
    (void)time;
    if (failure && !playback->failed) playback->failed = work;
}

static void expect_launches(void *context) {
    Playback *playback = context;
    Results *results = playback->simulation->results;
    const TraceIndex *index = &playback->players[0].trace->index;
    for (uint32_t i = 0; i < index->commands.count; i++) {
        const Command *command = &index->commands.items[i];
        if (command->kind == COMMAND_LAUNCH) {
            if (!gs_check_launch(&results->config, command, results->arena.error))
                gs_reraise(&results->arena);
            playback->operations += command->launch.operations;
        }
        if (is_any_launch(command)) gs_tally_expect(playback->simulation, command);
    }
    gs_warn_of_replay(playback->simulation, playback->players[0].trace, gs_settings_text(results));
}

static void prepare_sharing(void *playback) {
    gs_prepare_sharing(playback);
}

bool gs_playback_begin(Playback *playback, SimulationSettings settings, gsim_error *error) {
    settings.hooks = (CommandHooks){playback, open_launch, .ended = note_end};
    Simulation *simulation = playback->simulation = gs_simulation_create(&settings, error);
    if (!simulation) return false;
    for (Player *player = playback->players; player < playback->players + playback->count;
         player++) {
        player->allowance = allowance_of(player->trace);
        if (player->trace->index.is_unrepeatable) gs_commands_note_race(&simulation->processor);
    }
    return gs_arena_try(&simulation->results->arena, error,
                        is_shared(playback) ? prepare_sharing : expect_launches, playback);
}

// Gives STEP_DONE once the host has got past the command.
static Step play_command(CommandProcessor *processor, const Command *command, gsim_error *error) {
    if (command->kind == COMMAND_WAIT) return gs_commands_wait(processor, command->edges, error);
    if (command->kind == COMMAND_RESET)
        return gs_commands_reset(processor, error) ? STEP_DONE : STEP_FAILED;
    if (command->kind != COMMAND_POLL)
        return gs_commands_submit(processor, command,
                                  command->kind == COMMAND_LAUNCH ? (void *)command : NULL, error)
                   ? STEP_DONE
                   : STEP_FAILED;
    bool are_met = false;
    const Step step = gs_commands_query(processor, command->edges, &are_met, error);
    return step == STEP_DONE && !are_met ? STEP_MORE : step;
}

static Step play_commands(Player *player, CommandProcessor *processor, gsim_error *error) {
    const TraceIndex *index = &player->trace->index;
    if (player->next == index->commands.count) return gs_commands_drain(processor, error);
    const Command *command = &index->commands.items[player->next];
    if (!player->has_begun_next) gs_commands_charge_all(processor, command->calls);
    const Step step = play_command(processor, command, error);
    player->has_begun_next = step != STEP_DONE;
    player->next += step == STEP_DONE;
    return step == STEP_DONE ? STEP_MORE : step;
}

// As many commands as leave the chip where it is.
static Step play_alone(Player *player, CommandProcessor *processor, gsim_error *error) {
    const Time time = gs_commands_gpu_time(processor);
    Step step = STEP_MORE;
    for (uint32_t before = UINT32_MAX;
         step == STEP_MORE && before != player->next && gs_commands_gpu_time(processor) == time;) {
        before = player->next;
        step = play_commands(player, processor, error);
    }
    return step;
}

static void name_failed_launch(const Playback *playback, gsim_error *error) {
    for (const Player *player = playback->players; player < playback->players + playback->count;
         player++) {
        const TraceIndex *index = &player->trace->index;
        uint32_t number = 0;
        for (uint32_t i = 0; i < index->commands.count; i++) {
            if (&index->commands.items[i] != playback->failed) {
                number += is_any_launch(&index->commands.items[i]);
                continue;
            }
            gs_error_prefix(error, "launch %u (%.1000s): ", number, playback->failed->launch.name);
            return;
        }
    }
}

Step gs_playback_step(Playback *playback, gsim_error *error) {
    Step step = is_shared(playback)
                    ? gs_play_together(playback, error)
                    : play_alone(playback->players, &playback->simulation->processor, error);
    if (step == STEP_STILL) {
        gs_commands_give_up(&playback->simulation->processor, error);
        step = STEP_FAILED;
    }
    if (step == STEP_FAILED && playback->failed) name_failed_launch(playback, error);
    return step;
}

bool gs_playback_is_done(const Playback *playback) {
    const TaskGraph *graph = &playback->simulation->processor.graph;
    for (uint32_t i = 0; i < playback->count; i++)
        if (playback->players[i].next < playback->players[i].trace->index.commands.count)
            return false;
    return graph->all_end == graph->last;
}

CommandId gs_playback_command_of(const Playback *playback, size_t kernel) {
    const Command *commands = playback->players[0].trace->index.commands.items;
    CommandId id = 0;
    for (size_t launches = 0; launches <= kernel; id++) launches += is_any_launch(&commands[id]);
    return id;
}
