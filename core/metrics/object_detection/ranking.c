#include "core/metrics/object_detection/ranking.h"

#include <sys/param.h>

#include "core/base/sort.h"

enum {
    STRETCH_LIMIT = 8
};

struct sorter {
    const struct context *context;
    const struct boxes *boxes;
    const struct class_map *map;
    struct ranking *ranking;
    size_t stretch_count; /* of images, which are dealt into classes side by side */
    uint32_t *next;       /* for each stretch and class: a count, and then the next free place */
    size_t next_stride;
    uint64_t *keys;
    uint32_t *order;
    uint32_t *seen_counts; /* for each thread and image; all 0 between classes */
};

static struct ranking *make_ranking(struct arena *arena, size_t count, size_t class_count)
{
    struct ranking *ranking = ARENA_NEW(arena, struct ranking, 1);
    if (ranking) {
        ranking->items = ARENA_NEW(arena, struct ranked, count);
        ranking->starts = ARENA_NEW(arena, uint32_t, class_count + 1);
    }
    return ranking && ranking->items && ranking->starts ? ranking : NULL;
}

static uint32_t stretch_start(const struct sorter *sorter, size_t stretch)
{
    return (uint32_t)(sorter->boxes->image_count * stretch / sorter->stretch_count);
}

static bool count_stretch(void *data, size_t stretch, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct sorter *sorter = data;
    const uint32_t *class_of_label = sorter->map->class_of_label;
    uint32_t *counts = sorter->next + stretch * sorter->next_stride;
    uint32_t end = stretch_start(sorter, stretch + 1);
    for (uint32_t image = stretch_start(sorter, stretch); image < end; image++) {
        struct box_list list = sorter->boxes->detections[image];
        for (size_t i = 0; i < list.count; i++) {
            counts[class_of_label[list.items[i].label]]++;
        }
    }
    return true;
}

static void place_stretches(const struct sorter *sorter)
{
    uint32_t place = 0;
    for (size_t class_index = 0; class_index < sorter->map->count; class_index++) {
        for (size_t stretch = 0; stretch < sorter->stretch_count; stretch++) {
            uint32_t *next = &sorter->next[stretch * sorter->next_stride + class_index];
            uint32_t count = *next;
            *next = place;
            place += count;
        }
        sorter->ranking->starts[class_index + 1] = place;
    }
}

static bool deal_stretch(void *data, size_t stretch, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct sorter *sorter = data;
    const uint32_t *class_of_label = sorter->map->class_of_label;
    uint32_t *next = sorter->next + stretch * sorter->next_stride;
    uint32_t end = stretch_start(sorter, stretch + 1);
    for (uint32_t image = stretch_start(sorter, stretch); image < end; image++) {
        struct box_list list = sorter->boxes->detections[image];
        for (uint32_t i = 0; i < list.count; i++) {
            uint32_t at = next[class_of_label[list.items[i].label]]++;
            sorter->keys[at] = ~sort_key_of_number(list.items[i].score);
            sorter->ranking->items[at] =
                (struct ranked){.detection = list.first + i, .image = image};
        }
    }
    return true;
}

/* The sorted keys and their order are used up, to hold what moves. */
static void move_into_order(struct ranked *items, uint64_t *keys, uint32_t *order, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        struct ranked item = items[order[i]];
        order[i] = i > 0 && keys[i] == keys[i - 1];
        keys[i] = (uint64_t)item.image << 32 | item.detection;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t image = (uint32_t)(keys[i] >> 32);
        bool tied = i > 0 && order[i] && image == items[i - 1].image;
        items[i] = (struct ranked){.detection = (uint32_t)keys[i], .image = image, .tied = tied};
    }
}

static bool sort_class(void *data, size_t class_index, size_t thread, struct error *error)
{
    const struct sorter *sorter = data;
    size_t begin = sorter->ranking->starts[class_index];
    size_t count = sorter->ranking->starts[class_index + 1] - begin;
    struct ranked *items = sorter->ranking->items + begin;
    uint32_t *order = sorter->order + begin;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
    }
    if (!sort_by_keys(sorter->context, sorter->keys + begin, order, count, error)) {
        return false;
    }
    move_into_order(items, sorter->keys + begin, order, count);
    uint32_t *seen = sorter->seen_counts + thread * sorter->boxes->image_count;
    for (size_t i = 0; i < count; i++) {
        items[i].depth = seen[items[i].image]++ & INT32_MAX;
    }
    for (size_t i = 0; i < count; i++) {
        seen[items[i].image] = 0;
    }
    return true;
}

static bool sort_dataset(struct sorter *sorter, struct error *error)
{
    const struct context *context = sorter->context;
    size_t count = sorter->boxes->detection_count;
    sorter->stretch_count = MIN(context_thread_count(context), STRETCH_LIMIT);
    sorter->next_stride = sorter->map->count + 32; /* apart from the next one's cache lines */
    sorter->next = ARENA_NEW(context->arena, uint32_t, sorter->stretch_count * sorter->next_stride);
    sorter->keys = ARENA_NEW(context->arena, uint64_t, count);
    sorter->order = ARENA_NEW(context->arena, uint32_t, count);
    sorter->seen_counts = ARENA_NEW(context->arena, uint32_t,
                                    context_thread_count(context) * sorter->boxes->image_count);
    if (!sorter->ranking || !sorter->next || !sorter->keys || !sorter->order ||
        !sorter->seen_counts) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for(context, sorter->stretch_count, count_stretch, sorter, error)) {
        return false;
    }
    place_stretches(sorter);
    return parallel_for(context, sorter->stretch_count, deal_stretch, sorter, error) &&
           parallel_for(context, sorter->map->count, sort_class, sorter, error);
}

static bool build_whole(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(scope->context, &scratch, error)) {
        return false;
    }
    struct sorter sorter = {.context = &scratch,
                            .boxes = boxes_of(scope),
                            .map = *(const struct class_map *const *)key};
    sorter.ranking =
        make_ranking(scope->context->arena, sorter.boxes->detection_count, sorter.map->count);
    bool sorted = sort_dataset(&sorter, error);
    arena_destroy(scratch.arena);
    *shared = sorter.ranking;
    return sorted;
}

/* Each detection's place in the whole ranking. */
static bool build_places(const struct scope *scope, const void *key, const void **shared,
                         struct error *error)
{
    const struct ranking *whole = *(const struct ranking *const *)key;
    size_t count = boxes_of(scope)->detection_count;
    uint32_t *places = ARENA_NEW(scope->context->arena, uint32_t, count);
    for (uint32_t place = 0; places && place < count; place++) {
        places[whole->items[place].detection] = place;
    }
    *shared = places;
    return places || FAIL_MEMORY(error);
}

static bool build_selected(const struct scope *scope, const void *key, const void **shared,
                           struct error *error)
{
    const struct class_map *map = *(const struct class_map *const *)key;
    const struct box_list *lists = boxes_of(scope)->detections;
    const struct ranking *whole;
    const uint32_t *places;
    if (!scope_cached(scope, CACHE_DATASET, build_whole, &map, sizeof map, (const void **)&whole,
                      error) ||
        !scope_cached(scope, CACHE_DATASET, build_places, &whole, sizeof whole,
                      (const void **)&places, error)) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < scope->selection.count; i++) {
        count += lists[selection_unit(scope->selection, i)].count;
    }
    struct ranking *ranking = make_ranking(scope->context->arena, count, map->count);
    uint64_t *picked = ARENA_NEW(scope->context->arena, uint64_t, count);
    if (!ranking || !picked) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0, next = 0; i < scope->selection.count; i++) {
        struct box_list list = lists[selection_unit(scope->selection, i)];
        for (size_t k = 0; k < list.count; k++) {
            picked[next++] = places[list.first + k];
        }
    }
    if (!sort_keys(scope->context, picked, count, error)) {
        return false;
    }
    uint32_t next = 0;
    for (size_t after = 1; after <= map->count; after++) {
        for (; next < count && picked[next] < whole->starts[after]; next++) {
            ranking->items[next] = whole->items[picked[next]];
        }
        ranking->starts[after] = next;
    }
    *shared = ranking;
    return true;
}

bool ranking_of(const struct scope *scope, const struct class_map *map,
                const struct ranking **ranking, struct error *error)
{
    bool whole = !scope->selection.units;
    return scope_cached(scope, whole ? CACHE_DATASET : CACHE_SELECTION,
                        whole ? build_whole : build_selected, &map, sizeof map,
                        (const void **)ranking, error);
}
