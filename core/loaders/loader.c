#include "core/loaders/loader.h"

const struct loader *loader_of(enum data_kind kind)
{
    static const struct loader *const loaders[DATA_KIND_COUNT] = {
#define DATA_KIND(name, loader) &(loader),
#include "core/data/kinds.def"
#undef DATA_KIND
    };
    return loaders[kind];
}
