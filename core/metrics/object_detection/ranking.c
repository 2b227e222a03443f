#include "core/metrics/object_detection/ranking.h"

#include <sys/param.h>

#include "core/base/sort.h"

enum {
    STRETCH_LIMIT = 8
};

struct sorter {
    const struct work *work;
    const struct boxes *boxes;
    const struct class_map *map;
    struct ranking *ranking;
    size_t stretch_count; /* of images, which are dealt into classes side by side */
    uint32_t *next;       /* for each stretch and class: a count, and then the next free place */
    size_t next_stride;
    uint64_t *keys;
    uint32_t *order;
    uint32_t *seen_counts; /* for each lane and image; all 0 between classes */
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

static bool count_stretch(void *data, size_t stretch, size_t lane, struct error *error)
{
    (void)lane;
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

static bool deal_stretch(void *data, size_t stretch, size_t lane, struct error *error)
{
    (void)lane;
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

static bool sort_class(void *data, size_t class_index, size_t lane, struct error *error)
{
    const struct sorter *sorter = data;
    size_t begin = sorter->ranking->starts[class_index];
    size_t count = sorter->ranking->starts[class_index + 1] - begin;
    struct ranked *items = sorter->ranking->items + begin;
    uint32_t *order = sorter->order + begin;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
    }
    if (!sort_by_keys(sorter->work, sorter->keys + begin, order, count, error)) {
        return false;
    }
    move_into_order(items, sorter->keys + begin, order, count);
    uint32_t *seen = sorter->seen_counts + lane * sorter->boxes->image_count;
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
    const struct work *work = sorter->work;
    size_t count = sorter->boxes->detection_count;
    sorter->stretch_count = MIN(work_lanes(work), STRETCH_LIMIT);
    sorter->next_stride = sorter->map->count + 32; /* apart from the next one's cache lines */
    sorter->next = ARENA_NEW(work->arena, uint32_t, sorter->stretch_count * sorter->next_stride);
    sorter->keys = ARENA_NEW(work->arena, uint64_t, count);
    sorter->order = ARENA_NEW(work->arena, uint32_t, count);
    sorter->seen_counts =
        ARENA_NEW(work->arena, uint32_t, work_lanes(work) * sorter->boxes->image_count);
    if (!sorter->ranking || !sorter->next || !sorter->keys || !sorter->order ||
        !sorter->seen_counts) {
        return FAIL_MEMORY(error);
    }
    if (!work_each(work, sorter->stretch_count, count_stretch, sorter, error)) {
        return false;
    }
    place_stretches(sorter);
    return work_each(work, sorter->stretch_count, deal_stretch, sorter, error) &&
           work_each(work, sorter->map->count, sort_class, sorter, error);
}

static bool build_whole(const struct scope *scope, const void *key, const void **shared,
                        struct error *error)
{
    struct work scratch;
    if (!work_scratch(scope->work, &scratch, error)) {
        return false;
    }
    struct sorter sorter = {
        .work = &scratch, .boxes = boxes_of(scope), .map = *(const struct class_map *const *)key};
    sorter.ranking =
        make_ranking(scope->work->arena, sorter.boxes->detection_count, sorter.map->count);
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
    uint32_t *places = ARENA_NEW(scope->work->arena, uint32_t, count);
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
    if (!scope_share(scope, SHARE_DATASET, build_whole, &map, sizeof map, (const void **)&whole,
                     error) ||
        !scope_share(scope, SHARE_DATASET, build_places, &whole, sizeof whole,
                     (const void **)&places, error)) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < scope->selection.count; i++) {
        count += lists[selection_unit(scope->selection, i)].count;
    }
    struct ranking *ranking = make_ranking(scope->work->arena, count, map->count);
    uint64_t *picked = ARENA_NEW(scope->work->arena, uint64_t, count);
    if (!ranking || !picked) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0, next = 0; i < scope->selection.count; i++) {
        struct box_list list = lists[selection_unit(scope->selection, i)];
        for (size_t k = 0; k < list.count; k++) {
            picked[next++] = places[list.first + k];
        }
    }
    if (!sort_keys(scope->work, picked, count, error)) {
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
    return scope_share(scope, whole ? SHARE_DATASET : SHARE_SELECTION,
                       whole ? build_whole : build_selected, &map, sizeof map,
                       (const void **)ranking, error);
}
