/* COCO's greedy matching is redone for every IoU threshold and size range. Here each such setting
 * is one bit of a word, and all are decided at once. */
#include "core/metrics/object_detection/matching.h"

#include "core/metrics/object_detection/overlap_index.h"

enum {
    ANY_SIZE = SIZE_COUNT, /* a further range, without the bounds that even SIZE_ALL has */
    RANGE_BITS = 12,
    RANGE_MASK = (1 << RANGE_BITS) - 1
};

/* An object's flags hold the settings in which it is free: in one word where the model is expected
 * to find it, and in the other where it only excuses a detection. */
enum {
    WORD_EXPECTED,
    WORD_IGNORED
};

#define IN_EVERY_SIZE UINT64_C(0x001001001001)
#define ANY_SIZE_FIRST_THRESHOLD (UINT64_C(1) << ANY_SIZE * RANGE_BITS)

struct detection_matcher {
    const struct boxes *boxes;
    struct detection_matches *matching;
    double thresholds[THRESHOLD_COUNT];
};

static uint64_t settings_reached(const struct detection_matcher *matcher, double iou)
{
    unsigned reached = 0;
    for (size_t i = 0; i < THRESHOLD_COUNT; i++) {
        reached += iou >= matcher->thresholds[i];
    }
    return ((UINT64_C(1) << reached) - 1) * IN_EVERY_SIZE | ANY_SIZE_FIRST_THRESHOLD;
}

static void free_objects(void *data, struct overlap_index *index)
{
    const struct detection_matcher *matcher = data;
    for (size_t i = 0; i < index->objects.count; i++) {
        const struct box *object = &index->objects.items[i];
        uint64_t expected = box_is_target(object) ? ANY_SIZE_FIRST_THRESHOLD : 0;
        for (enum box_size size = 0; size < SIZE_COUNT; size++) {
            expected |= matching_expects(matcher->matching, size, object) * (uint64_t)RANGE_MASK
                        << size * RANGE_BITS;
        }
        index->flags[i] =
            (struct object_flags){{[WORD_EXPECTED] = expected, [WORD_IGNORED] = ~expected}};
    }
}

/* In each of the `open` settings, the selected detection takes the best object that is free in that
 * word. Returns the settings in which it took one. */
static uint64_t take_objects(const struct detection_matcher *matcher, struct overlap_index *index,
                             size_t word, uint64_t open, uint32_t *matched_object)
{
    uint64_t all_taken = 0;
    for (struct object_overlap best; open && overlaps_best(index, word, open, &best);) {
        open &= settings_reached(matcher, best.iou); /* no other object can reach more */
        uint64_t taken = open & index->flags[best.object].words[word];
        open &= ~taken;
        all_taken |= taken;
        if (!index->objects.items[best.object].crowd) {
            overlaps_clear_flags(index, best, word, taken);
        }
        if (taken & ANY_SIZE_FIRST_THRESHOLD) {
            *matched_object = word == WORD_EXPECTED ? best.object : MATCHED_IGNORED;
        }
    }
    return all_taken;
}

static void start_as_false_alarms(const struct detection_matcher *matcher,
                                  struct box_list detections)
{
    const struct detection_matches *matching = matcher->matching;
    uint16_t all = (uint16_t)((1U << matching->threshold_count) - 1);
    for (size_t i = 0; i < detections.count; i++) {
        double area = boxes_detection_size(matcher->boxes, &detections.items[i]);
#pragma GCC unroll 4
        for (enum box_size size = 0; size < SIZE_COUNT; size++) {
            matching->all_flags[size][detections.first + i] =
                (struct match_flags){.false_alarms = (uint16_t)(all * box_size_holds(size, area))};
        }
        matching->matched_object[detections.first + i] = MATCHED_NOTHING;
    }
}

static void match_as_coco(void *data, struct overlap_index *index)
{
    const struct detection_matcher *matcher = data;
    const struct detection_matches *matching = matcher->matching;
    start_as_false_alarms(matcher, index->detections);
    uint64_t all = settings_reached(matcher, INFINITY);
    size_t ranked_count = overlaps_rank_detections(index);
    for (size_t i = 0; i < ranked_count; i++) {
        size_t detection = index->detections.first + index->ranked[i].detection;
        uint32_t *matched_object = &matching->matched_object[detection];
        overlaps_select(index, index->ranked[i].detection);
        uint64_t hits = take_objects(matcher, index, WORD_EXPECTED, all, matched_object);
        uint64_t matched =
            hits | take_objects(matcher, index, WORD_IGNORED, all & ~hits, matched_object);
        for (enum box_size size = 0; size < SIZE_COUNT; size++) {
            struct match_flags *flags = &matching->all_flags[size][detection];
            flags->hits = hits >> size * RANGE_BITS & RANGE_MASK;
            flags->false_alarms &= (uint16_t) ~(matched >> size * RANGE_BITS);
        }
    }
}

/* VOC searches all objects, and only then asks whether the best is free. */
enum {
    VOC_ANY = 1,
    VOC_FREE = 2
};

static void free_voc_objects(void *data, struct overlap_index *index)
{
    (void)data;
    for (size_t i = 0; i < index->objects.count; i++) {
        index->flags[i] = (struct object_flags){{VOC_ANY | VOC_FREE}};
    }
}

static void match_as_voc(void *data, struct overlap_index *index)
{
    const struct detection_matcher *matcher = data;
    struct match_flags *flags = matcher->matching->all_flags[SIZE_ALL] + index->detections.first;
    for (size_t i = 0; i < index->detections.count; i++) {
        flags[i].false_alarms = 1;
    }
    size_t ranked_count = overlaps_rank_detections(index);
    for (size_t i = 0; i < ranked_count; i++) {
        struct object_overlap best;
        overlaps_select(index, index->ranked[i].detection);
        if (overlaps_best(index, 0, VOC_ANY, &best) &&
            index->flags[best.object].words[0] & VOC_FREE) {
            bool hit =
                matching_expects(matcher->matching, SIZE_ALL, &index->objects.items[best.object]);
            flags[index->ranked[i].detection] = (struct match_flags){.hits = hit};
            overlaps_clear_flags(index, best, 0, hit ? VOC_FREE : 0);
        }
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
    const double *sigmas;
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
    struct detection_matcher matcher = {.boxes = boxes, .matching = matching};
    set_thresholds(&matcher, key->iou_threshold);
    struct overlap_rule rule = {
        .map = key->map,
        .settings = {matcher.thresholds[0], key->sigmas},
        .as_voc = is_voc,
        .first_on_tie = is_voc,
        .set_flags = is_voc ? free_voc_objects : free_objects,
        .visit = is_voc ? match_as_voc : match_as_coco,
        .data = &matcher,
    };
    if (is_voc && boxes->kind) {
        rule.settings.least = nextafter(rule.settings.least, 1); /* the DOTA kit's test is strict */
    }
    *shared = matching;
    return overlaps_each_image(scope->context, boxes, rule, error);
}

bool matching_of(const struct scope *scope, struct operating_point point,
                 enum match_convention convention, const struct detection_matches **matching,
                 struct error *error)
{
    struct matching_key key = {point.map, point.sigmas, point.iou_threshold, convention};
    return scope_cached(scope, CACHE_DATASET, build, &key, sizeof key, (const void **)matching,
                        error);
}
