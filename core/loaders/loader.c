#include "core/loaders/loader.h"

const struct loader *loader_of(enum data_kind kind)
{
    static const struct loader *const loaders[DATA_KIND_COUNT] = {
        [DATA_TABLE] = &table_loader,
        [DATA_BOXES] = &boxes_loader,
        [DATA_TRACKS] = &tracks_loader,
        [DATA_POSES] = &poses_loader,
    };
    return loaders[kind];
}
