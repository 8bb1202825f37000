// Adds a trace or a program to a sweep, under the label that its rows will have.
#include "sweep/sweep.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *command_text(char *const *command, Arena *arena) {
    size_t size = 1;
    for (char *const *word = command; *word; word++) size += strlen(*word) + 1;
    char *text = NEW(arena, char, size), *end = text;
    for (char *const *word = command; *word; word++)
        end = stpcpy(stpcpy(end, *word), word[1] ? " " : "");
    return text;
}

void gs_add_workload(Sweep *sweep, Workload workload) {
    Arena *arena = &sweep->arena;
    workload.label = workload.trace ? workload.trace : command_text(workload.command, arena);
    const char *folder = workload.folder ? workload.folder : ".";
    if (workload.command && !(workload.folder = realpath(folder, NEW(arena, char, PATH_MAX))))
        gs_raise(arena, GSIM_BAD_INPUT, "cannot find the folder %s: %s", folder, strerror(errno));
    APPEND(arena, sweep->table.workloads, workload);
}
