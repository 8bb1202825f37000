// Plays several traces' programs on one GPU. The command processor has one host and one order of
// commands, so each program's clock and its own order are kept here.
#include "api/replay/playback.h"

// What has become of a command of a trace.
typedef struct Submitted {
    CommandId itself;    // 0 for what only the host does
    CommandId all_up_to; // ends once it and all before it in its program have
} Submitted;

void gs_prepare_sharing(Playback *playback) {
    Simulation *simulation = playback->simulation;
    Results *results = simulation->results;
    const char *settings = gs_settings_text(results);
    for (Player *player = playback->players; player < playback->players + playback->count;
         player++) {
        const TraceIndex *index = &player->trace->index;
        player->submitted = NEW(&results->arena, Submitted, index->commands.count + 1);
        gs_warn_of_replay(simulation, player->trace, settings);
        for (const Command *command = index->commands.items; command <= &LAST(index->commands);
             command++) {
            if (command->kind != COMMAND_LAUNCH) continue;
            playback->operations += command->launch.operations;
            if (command->launch.depends_on_timing)
                gs_simulation_warn(simulation, "some launches depend on timing, and keep the paths "
                                               "and addresses that they had on a GPU of their own");
        }
    }
}

static Edge translated(const Player *player, Edge edge) {
    const Submitted *target = &player->submitted[edge.command];
    return edge.kind == EDGE_ALL_END ? (Edge){target->all_up_to, EDGE_END}
                                     : (Edge){target->itself, edge.kind};
}

static bool has_ended(const CommandProcessor *processor, Edge edge) {
    return gs_commands_are_met(processor, (Edges){&edge, 1});
}

static bool is_hosts_own(const Command *command) {
    return command->kind == COMMAND_WAIT || command->kind == COMMAND_POLL ||
           command->kind == COMMAND_RESET;
}

static void move_addresses(Command *command) {
    const uint64_t offset = gs_address_offset(command->share);
    if (command->kind == COMMAND_PAGES) command->pages.address += offset;
    if (command->kind != COMMAND_COPY && command->kind != COMMAND_PRELOAD) return;
    command->copy.address += offset;
    command->copy.source += offset;
}

static bool submit(Player *player, CommandProcessor *processor, const Command *recorded,
                   gsim_error *error) {
    Submitted *own = &player->submitted[player->next + 1];
    Command command = *recorded;
    Bytes edges = {0};
    for (uint32_t i = 0; i < recorded->edges.count; i++) {
        const Edge edge = translated(player, recorded->edges.items[i]);
        put_bytes(&edges, &edge, sizeof edge);
    }
    command.edges.items = (const Edge *)edges.data;
    command.share = player->share;
    move_addresses(&command);
    if (!edges.failed || FAIL_NO_MEMORY(error))
        own->itself = gs_commands_submit(
            processor, &command, command.kind == COMMAND_LAUNCH ? (void *)recorded : NULL, error);
    gs_bytes_free(&edges);
    const Edge both[] = {{own[-1].all_up_to, EDGE_END}, {own->itself, EDGE_END}};
    return own->itself &&
           (own->all_up_to = gs_commands_submit(
                processor, &(Command){COMMAND_MARK, .edges = {both, 2}}, NULL, error));
}

// Returns whether the host has got past it.
static bool wait_for(Player *player, CommandProcessor *processor, const Command *command) {
    for (uint32_t i = 0; i < command->edges.count; i++)
        if (!has_ended(processor, translated(player, command->edges.items[i]))) return false;
    const Time chip = gs_commands_gpu_time(processor);
    if (chip > processor->host.time)
        processor->host.time = chip + processor->config->host_wake_latency * NANOSECOND;
    player->submitted[player->next + 1].all_up_to = player->submitted[player->next].all_up_to;
    return true;
}

// Up to its next wait, or its first launch.
static bool play(Player *player, CommandProcessor *processor, gsim_error *error) {
    const TraceIndex *index = &player->trace->index;
    bool is_well = true;
    processor->host = player->host;
    for (; is_well && player->next < index->commands.count; player->next++) {
        const Command *command = &index->commands.items[player->next];
        if (is_any_launch(command) && !player->has_launched) break;
        if (!player->has_begun_next) gs_commands_charge_all(processor, command->calls);
        player->has_begun_next = is_hosts_own(command) && !wait_for(player, processor, command);
        if (player->has_begun_next) break;
        is_well = is_hosts_own(command) || submit(player, processor, command, error);
    }
    player->host = processor->host;
    return is_well;
}

// Programs take very different times to set up, so the first launches wait for each other.
static bool start_together(Playback *playback) {
    const CommandProcessor *processor = &playback->simulation->processor;
    Time start = gs_commands_gpu_time(processor);
    if (playback->players[0].has_launched || processor->graph.all_end < processor->graph.last)
        return false;
    for (uint32_t i = 0; i < playback->count; i++) {
        if (playback->players[i].has_begun_next) return false;
        start = max_u64(start, playback->players[i].host.time);
    }
    for (uint32_t i = 0; i < playback->count; i++) {
        Player *player = &playback->players[i];
        player->has_launched = player->has_begun_next = true;
        player->host.time = start;
    }
    return true;
}

Step gs_play_together(Playback *playback, gsim_error *error) {
    CommandProcessor *processor = &playback->simulation->processor;
    do {
        for (uint32_t i = 0; i < playback->count; i++)
            if (!play(&playback->players[i], processor, error)) return STEP_FAILED;
    } while (start_together(playback));
    const Step step = gs_commands_drain(processor, error);
    return step == STEP_DONE ? STEP_MORE : step;
}
