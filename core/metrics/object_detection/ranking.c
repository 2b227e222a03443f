#include "core/metrics/object_detection/ranking.h"

#include "core/base/sort.h"

struct sorter {
    const struct work *work;
    const struct boxes *boxes;
    const struct class_map *map;
    struct ranking *ranking;
    uint64_t *keys;
    uint32_t *order;
    uint32_t *image_of;    /* for each detection */
    uint32_t *seen_counts; /* for each lane and image; all 0 between classes */
};

static struct ranking *make_ranking(struct arena *arena, size_t count, size_t class_count)
{
    struct ranking *ranking = ARENA_NEW(arena, struct ranking, 1);
    if (ranking) {
        ranking->items = ARENA_NEW(arena, struct ranked, count);
        ranking->starts = ARENA_NEW(arena, uint32_t, class_count + 2);
    }
    return ranking && ranking->items && ranking->starts ? ranking : NULL;
}

/* A counting sort, in which starts[c + 1] moves from the start of class c to its end. */
static void group_by_class(const struct sorter *sorter)
{
    const struct boxes *boxes = sorter->boxes;
    const uint32_t *class_of_label = sorter->map->class_of_label;
    uint32_t *starts = sorter->ranking->starts;
    for (size_t image = 0; image < boxes->image_count; image++) {
        struct box_list list = boxes->detections[image];
        for (size_t i = 0; i < list.count; i++) {
            starts[class_of_label[list.items[i].label] + 2]++;
        }
    }
    for (size_t i = 2; i <= sorter->map->count; i++) {
        starts[i] += starts[i - 1];
    }
    for (uint32_t image = 0; image < boxes->image_count; image++) {
        struct box_list list = boxes->detections[image];
        for (uint32_t i = 0; i < list.count; i++) {
            uint32_t at = starts[class_of_label[list.items[i].label] + 1]++;
            sorter->keys[at] = ~sort_key_of_number(list.items[i].score);
            sorter->order[at] = list.first + i;
            sorter->image_of[list.first + i] = image;
        }
    }
}

static bool sort_class(void *data, size_t class_index, size_t lane, struct error *error)
{
    const struct sorter *sorter = data;
    size_t begin = sorter->ranking->starts[class_index];
    size_t count = sorter->ranking->starts[class_index + 1] - begin;
    uint64_t *keys = sorter->keys + begin;
    uint32_t *order = sorter->order + begin;
    if (!sort_by_keys(sorter->work, keys, order, count, error)) {
        return false;
    }
    struct ranked *items = sorter->ranking->items + begin;
    uint32_t *seen = sorter->seen_counts + lane * sorter->boxes->image_count;
    for (size_t i = 0; i < count; i++) {
        items[i].image = sorter->image_of[order[i]];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t image = items[i].image;
        bool tied = i > 0 && keys[i] == keys[i - 1] && image == items[i - 1].image;
        items[i] = (struct ranked){order[i], image, seen[image]++ & INT32_MAX, tied};
    }
    for (size_t i = 0; i < count; i++) {
        seen[items[i].image] = 0;
    }
    return true;
}

static bool sort_dataset(struct sorter *sorter, struct error *error)
{
    struct arena *arena = sorter->work->arena;
    size_t count = sorter->boxes->detection_count;
    sorter->keys = ARENA_NEW(arena, uint64_t, count);
    sorter->order = ARENA_NEW(arena, uint32_t, 2 * count);
    sorter->seen_counts =
        ARENA_NEW(arena, uint32_t, work_lanes(sorter->work) * sorter->boxes->image_count);
    if (!sorter->ranking || !sorter->keys || !sorter->order || !sorter->seen_counts) {
        return FAIL_MEMORY(error);
    }
    sorter->image_of = sorter->order + count;
    group_by_class(sorter);
    return work_each(sorter->work, sorter->map->count, sort_class, sorter, error);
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
