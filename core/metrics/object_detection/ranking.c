/* Sorts the detections by class and score: a parallel counting sort by class, then a radix sort of
 * each class. */
#include "core/metrics/object_detection/ranking.h"

#include <sys/param.h>

#include "core/base/sort.h"

enum {
    PARTITION_LIMIT = 8
};

struct detection_sorter {
    const struct context *context;
    const struct boxes *boxes;
    const struct class_map *map;
    struct detection_ranking *ranking;
    size_t partition_count; /* ranges of images, one for each thread */
    uint32_t *next; /* for each partition and class: a count, and then the next free place */
    size_t next_stride;
    uint64_t *keys;
    uint32_t *order;
    uint32_t *seen_counts; /* for each thread and image; all 0 between classes */
};

static struct detection_ranking *make_ranking(struct arena *arena, size_t count, size_t class_count)
{
    struct detection_ranking *ranking = ARENA_NEW(arena, struct detection_ranking, 1);
    if (ranking) {
        ranking->items = ARENA_NEW(arena, struct ranked_detection, count);
        ranking->starts = ARENA_NEW(arena, uint32_t, class_count + 1);
    }
    return ranking && ranking->items && ranking->starts ? ranking : NULL;
}

static uint32_t partition_start(const struct detection_sorter *sorter, size_t partition)
{
    return (uint32_t)(sorter->boxes->image_count * partition / sorter->partition_count);
}

static bool count_partition(void *data, size_t partition, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct detection_sorter *sorter = data;
    const uint32_t *class_of_label = sorter->map->class_of_label;
    uint32_t *counts = sorter->next + partition * sorter->next_stride;
    uint32_t end = partition_start(sorter, partition + 1);
    for (uint32_t image = partition_start(sorter, partition); image < end; image++) {
        struct box_list list = sorter->boxes->detections[image];
        for (size_t i = 0; i < list.count; i++) {
            counts[class_of_label[list.items[i].label]]++;
        }
    }
    return true;
}

static void offset_partitions(const struct detection_sorter *sorter)
{
    uint32_t place = 0;
    for (size_t class_index = 0; class_index < sorter->map->count; class_index++) {
        for (size_t partition = 0; partition < sorter->partition_count; partition++) {
            uint32_t *next = &sorter->next[partition * sorter->next_stride + class_index];
            uint32_t count = *next;
            *next = place;
            place += count;
        }
        sorter->ranking->starts[class_index + 1] = place;
    }
}

static bool scatter_partition(void *data, size_t partition, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    const struct detection_sorter *sorter = data;
    const uint32_t *class_of_label = sorter->map->class_of_label;
    uint32_t *next = sorter->next + partition * sorter->next_stride;
    uint32_t end = partition_start(sorter, partition + 1);
    for (uint32_t image = partition_start(sorter, partition); image < end; image++) {
        struct box_list list = sorter->boxes->detections[image];
        for (uint32_t i = 0; i < list.count; i++) {
            uint32_t at = next[class_of_label[list.items[i].label]]++;
            sorter->keys[at] = ~sort_key_of_number(list.items[i].score);
            sorter->ranking->items[at] =
                (struct ranked_detection){.detection = list.first + i, .image = image};
        }
    }
    return true;
}

/* Permutes `items` by `order`, using `keys` and `order` as the scratch space. */
static void move_into_order(struct ranked_detection *items, uint64_t *keys, uint32_t *order,
                            size_t count)
{
    for (size_t i = count; i-- > 0;) {
        struct ranked_detection item = items[order[i]];
        order[i] = i > 0 && keys[i] == keys[i - 1];
        keys[i] = (uint64_t)item.image << 32 | item.detection;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t image = (uint32_t)(keys[i] >> 32);
        bool tied = i > 0 && order[i] && image == items[i - 1].image;
        items[i] =
            (struct ranked_detection){.detection = (uint32_t)keys[i], .image = image, .tied = tied};
    }
}

static bool sort_class(void *data, size_t class_index, size_t thread, struct error *error)
{
    const struct detection_sorter *sorter = data;
    size_t begin = sorter->ranking->starts[class_index];
    size_t count = sorter->ranking->starts[class_index + 1] - begin;
    struct ranked_detection *items = sorter->ranking->items + begin;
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

static bool sort_dataset(struct detection_sorter *sorter, struct error *error)
{
    const struct context *context = sorter->context;
    size_t count = sorter->boxes->detection_count;
    sorter->partition_count = MIN(context_thread_count(context), PARTITION_LIMIT);
    sorter->next_stride = sorter->map->count + 32; /* apart from the next one's cache lines */
    sorter->next =
        ARENA_NEW(context->arena, uint32_t, sorter->partition_count * sorter->next_stride);
    sorter->keys = ARENA_NEW(context->arena, uint64_t, count);
    sorter->order = ARENA_NEW(context->arena, uint32_t, count);
    sorter->seen_counts = ARENA_NEW(context->arena, uint32_t,
                                    context_thread_count(context) * sorter->boxes->image_count);
    if (!sorter->ranking || !sorter->next || !sorter->keys || !sorter->order ||
        !sorter->seen_counts) {
        return FAIL_MEMORY(error);
    }
    if (!parallel_for(context, sorter->partition_count, count_partition, sorter, error)) {
        return false;
    }
    offset_partitions(sorter);
    return parallel_for(context, sorter->partition_count, scatter_partition, sorter, error) &&
           parallel_for(context, sorter->map->count, sort_class, sorter, error);
}

static bool build_whole(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(scope->context, &scratch, error)) {
        return false;
    }
    struct detection_sorter sorter = {.context = &scratch,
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
    const struct detection_ranking *whole = *(const struct detection_ranking *const *)key;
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
    const struct detection_ranking *whole;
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
    struct detection_ranking *ranking = make_ranking(scope->context->arena, count, map->count);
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
                const struct detection_ranking **ranking, struct error *error)
{
    bool whole = !scope->selection.units;
    return scope_cached(scope, whole ? CACHE_DATASET : CACHE_SELECTION,
                        whole ? build_whole : build_selected, &map, sizeof map,
                        (const void **)ranking, error);
}
