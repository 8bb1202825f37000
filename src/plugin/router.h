// The switch that carries mechanisms' messages from any site to any other. It is one hop of the
// crossbar from each, and takes none of the crossbar's width.
#pragma once

#include "plugin/site.h"

typedef struct RoutedMessage {
    uint64_t words[2];
    uint16_t to_site, from_number;
    uint8_t choice, to_place, from_place;
} RoutedMessage;

_Static_assert(sizeof(RoutedMessage) == sizeof(Message), "a link carries one whole");

typedef struct Router Router;

// Both raise.
Router *gs_router_create(Plugins *plugins);
void gs_router_connect(Router *router, Site *site);
