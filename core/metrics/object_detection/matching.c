/* COCO's greedy matching is redone for every IoU threshold and size range. Here each such setting
 * is one bit of a word, and all are decided at once. */
#include "core/metrics/object_detection/matching.h"

#include "core/metrics/object_detection/overlap_index.h"

enum {
    ANY_SIZE = SIZE_COUNT, /* a further range, without the bounds that even SIZE_ALL has */
    RANGE_BITS = 12,
    RANGE_MASK = (1 << RANGE_BITS) - 1
};

#define IN_EVERY_RANGE UINT64_C(0x001001001001001)
#define ANY_SIZE_FIRST_THRESHOLD (UINT64_C(1) << ANY_SIZE * RANGE_BITS)

struct detection_matcher {
    struct detection_matches *matching;
    double thresholds[THRESHOLD_COUNT];
};

static uint64_t settings_reached(const struct detection_matcher *matcher, double iou)
{
    unsigned reached = 0;
    for (size_t i = 0; i < THRESHOLD_COUNT; i++) {
        reached += iou >= matcher->thresholds[i];
    }
    return ((UINT64_C(1) << reached) - 1) * IN_EVERY_RANGE;
}

static uint64_t settings_expecting(const struct detection_matches *matching,
                                   const struct box *object)
{
    uint64_t settings = object->crowd ? 0 : (uint64_t)RANGE_MASK << ANY_SIZE * RANGE_BITS;
    for (enum box_size size = 0; size < SIZE_COUNT; size++) {
        settings |= matching_expects(matching, size, object) * (uint64_t)RANGE_MASK
                    << size * RANGE_BITS;
    }
    return settings;
}

/* In each of the `open` settings, takes the best free object of those that are expected, or of
 * those that are not. Returns the settings in which it took one. */
static uint64_t take_objects(const struct detection_matcher *matcher,
                             struct overlap_index *overlaps, size_t count, uint64_t open,
                             bool expected, uint32_t *matched_object)
{
    uint64_t all_taken = 0;
    for (size_t i = 0; i < count; i++) {
        struct object_overlap candidate = overlaps->candidates[i];
        const struct box *object = &overlaps->objects.items[candidate.object];
        uint64_t expecting = settings_expecting(matcher->matching, object);
        uint64_t taken = open & ~all_taken & settings_reached(matcher, candidate.iou) &
                         (expected ? expecting : ~expecting) &
                         ~overlaps->taken_flags[candidate.object];
        all_taken |= taken;
        overlaps->taken_flags[candidate.object] |= object->crowd ? 0 : taken;
        if (taken & ANY_SIZE_FIRST_THRESHOLD) {
            *matched_object = expected ? candidate.object : MATCHED_IGNORED;
        }
    }
    return all_taken;
}

static void start_as_false_alarms(const struct detection_matches *matching,
                                  struct box_list detections)
{
    uint16_t all = (uint16_t)((1U << matching->threshold_count) - 1);
    for (size_t i = 0; i < detections.count; i++) {
        double area = box_area(&detections.items[i]);
#pragma GCC unroll 4
        for (enum box_size size = 0; size < SIZE_COUNT; size++) {
            matching->all_flags[size][detections.first + i] =
                (struct match_flags){.false_alarms = (uint16_t)(all * box_size_holds(size, area))};
        }
        matching->matched_object[detections.first + i] = MATCHED_NOTHING;
    }
}

static void match_as_coco(void *data, struct overlap_index *overlaps)
{
    const struct detection_matcher *matcher = data;
    const struct detection_matches *matching = matcher->matching;
    start_as_false_alarms(matching, overlaps->detections);
    size_t ranked_count = overlaps_rank_detections(overlaps);
    for (size_t i = 0; i < ranked_count; i++) {
        uint32_t place = overlaps->ranked[i].detection;
        size_t detection = overlaps->detections.first + place;
        size_t count = overlaps_of_detection(overlaps, &overlaps->detections.items[place]);
        uint32_t *matched_object = &matching->matched_object[detection];
        uint64_t hits = take_objects(matcher, overlaps, count, UINT64_MAX, true, matched_object);
        uint64_t matched =
            hits | take_objects(matcher, overlaps, count, ~hits, false, matched_object);
        for (enum box_size size = 0; size < SIZE_COUNT; size++) {
            struct match_flags *flags = &matching->all_flags[size][detection];
            flags->hits = hits >> size * RANGE_BITS & RANGE_MASK;
            flags->false_alarms &= (uint16_t) ~(matched >> size * RANGE_BITS);
        }
    }
}

/* A detection looks only at its best object, the first in the file on a tie. */
static void match_as_voc(void *data, struct overlap_index *overlaps)
{
    const struct detection_matcher *matcher = data;
    struct match_flags *all_flags =
        matcher->matching->all_flags[SIZE_ALL] + overlaps->detections.first;
    for (size_t i = 0; i < overlaps->detections.count; i++) {
        all_flags[i].false_alarms = 1;
    }
    size_t ranked_count = overlaps_rank_detections(overlaps);
    for (size_t i = 0; i < ranked_count; i++) {
        uint32_t place = overlaps->ranked[i].detection;
        size_t count = overlaps_of_detection(overlaps, &overlaps->detections.items[place]);
        const struct object_overlap *candidates = overlaps->candidates;
        size_t best = 0;
        while (best + 1 < count && candidates[best + 1].iou == candidates[0].iou) {
            best++;
        }
        uint32_t object = candidates[best].object;
        if (count == 0 || overlaps->taken_flags[object]) {
            continue;
        }
        bool hit = matching_expects(matcher->matching, SIZE_ALL, &overlaps->objects.items[object]);
        all_flags[place] = (struct match_flags){.hits = hit};
        overlaps->taken_flags[object] = hit;
    }
}

/* The thresholds are computed as numpy.linspace does, which puts the ninth threshold just under
 * 0.9. Thresholds that are not in use are never reached. */
static void set_thresholds(struct detection_matcher *matcher, double first)
{
    struct detection_matches *matching = matcher->matching;
    bool all = matching->convention == CONVENTION_COCO && first == 0.5;
    matching->threshold_count = all ? THRESHOLD_COUNT : 1;
    for (size_t i = 1; i < THRESHOLD_COUNT; i++) {
        double coco = i + 1 < THRESHOLD_COUNT ? 0.5 + (double)i * ((0.95 - 0.5) / 9) : 0.95;
        matcher->thresholds[i] = all ? coco : NAN;
    }
    matcher->thresholds[0] =
        fmin(first, 1 - 1e-10); /* equal boxes can fall short of 1 by rounding */
}

struct matching_key {
    const struct class_map *map;
    double iou_threshold;
    size_t convention; /* as wide as the rest, since a key may have no padding */
};

static bool build(const struct scope *scope, const void *key_bytes, const void **shared,
                  struct error *error)
{
    const struct matching_key *key = key_bytes;
    const struct boxes *boxes = boxes_of(scope);
    struct arena *arena = scope->context->arena;
    bool is_voc = key->convention == CONVENTION_VOC;
    struct detection_matches *matching = ARENA_NEW(arena, struct detection_matches, 1);
    /* One block is one run of huge pages. */
    size_t sizes = is_voc ? 1 : SIZE_COUNT;
    struct match_flags *all_flags =
        ARENA_NEW(arena, struct match_flags, sizes * boxes->detection_count);
    uint32_t *matched_object = ARENA_NEW(arena, uint32_t, is_voc ? 0 : boxes->detection_count);
    if (!matching || !all_flags || !matched_object) {
        return FAIL_MEMORY(error);
    }
    *matching = (struct detection_matches){.map = key->map,
                                           .convention = (enum match_convention)key->convention,
                                           .matched_object = matched_object};
    for (size_t size = 0; size < sizes; size++) {
        matching->all_flags[size] = all_flags + size * boxes->detection_count;
    }
    struct detection_matcher matcher = {.matching = matching};
    set_thresholds(&matcher, key->iou_threshold);
    struct overlap_rule rule = {key->map, matcher.thresholds[0], is_voc};
    *shared = matching;
    return overlaps_each_image(scope->context, boxes, rule, is_voc ? match_as_voc : match_as_coco,
                               &matcher, error);
}

bool matching_of(const struct scope *scope, const struct class_map *map,
                 enum match_convention convention, double iou_threshold,
                 const struct detection_matches **matching, struct error *error)
{
    struct matching_key key = {map, iou_threshold, convention};
    return scope_cached(scope, CACHE_DATASET, build, &key, sizeof key, (const void **)matching,
                        error);
}
