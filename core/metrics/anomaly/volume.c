/* Computes VUS-PR in about one pass over a series, where the definition makes a pass for each
 * buffer width and threshold. Each row is reduced to the first threshold that flags it, and the
 * buffers then grow one row at a time.
 *
 * One event's credit is at least sqrt(1/2), so a row within reach of two has the full credit of 1.
 * Rows within reach of only one are counted by their distance and first threshold. */
#include "core/metrics/anomaly/volume.h"

#include <sys/param.h>

#include "core/base/cpu.h"
#include "core/base/sort.h"
#include "core/base/sum.h"
#include "core/metrics/tabular/sorted.h"

enum {
    THRESHOLDS = 250,
    FAR = UINT16_MAX /* a distance that no buffer reaches */
};

/* An event with its buffers, merged with any that it overlaps, and the first threshold that flags
 * one of its rows. */
struct buffered_event {
    struct row_span span;
    uint8_t first;
};

/* The normal rows that share a first threshold and a distance from their only event in reach. */
struct buffer_group {
    uint32_t rows;
    uint16_t distance;
    uint8_t first;
};

/* Positions count from the start of the series. */
struct pr_surface {
    uint32_t length;
    uint8_t *firsts;
    uint32_t threshold_count; /* repeats add no area, so are left out */
    double flagged[THRESHOLDS], hits[THRESHOLDS];

    struct buffered_event *events;
    size_t event_count;

    struct buffer_group *groups; /* by rising distance */
    size_t group_count, groups_in_reach;

    /* For each row that a second event can reach: that distance, then the row's buffer group.
     * Ascending. */
    uint64_t *shared_rows;
    size_t shared_rows_count, shared_rows_in_reach;
    double fully_credited[THRESHOLDS]; /* by first threshold */

    double *credits; /* by distance, for the width in hand */
};

/* Fills `edges` with the negated thresholds, ascending from index 1. A row's bin among them is then
 * the first threshold that flags it. */
static bool choose_thresholds(const struct context *context, const struct scored_series *series,
                              double *edges, uint32_t *count, struct error *error)
{
    size_t length = span_length(series->extent);
    double *negated = ARENA_NEW(context->arena, double, length);
    if (!negated) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < length; i++) {
        negated[i] = -series->scores[series->rows[series->extent.start + i]];
    }
    if (!sort_numbers(context, negated, length, error)) {
        return false;
    }
    double step = (double)(length - 1) / (THRESHOLDS - 1);
    *count = 1; /* the last, which flags every row, needs no edge */
    for (size_t k = 0; k < THRESHOLDS - 1; k++) {
        edges[*count] = negated[(size_t)((double)k * step)];
        *count += k == 0 || edges[*count] > edges[*count - 1];
    }
    arena_release(context->arena, negated, length * sizeof *negated);
    return true;
}

struct threshold_binning {
    const struct scored_series *series;
    double edges[THRESHOLDS];
    uint32_t count;
    uint8_t *firsts;
};

static void bin_block(const void *user_data, const struct row_block *block, double *flagged)
{
    const struct threshold_binning *binning = user_data;
    double negated[BLOCK_ROWS];
    uint32_t firsts[BLOCK_ROWS];
    for (size_t i = 0; i < block->count; i++) {
        negated[i] = -binning->series->scores[block->rows[i]];
    }
    sorted_find_bins(binning->edges, binning->count, negated, block->count, firsts);
    for (size_t i = 0; i < block->count; i++) {
        binning->firsts[block->position + i] = (uint8_t)firsts[i];
        flagged[firsts[i]]++;
    }
}

/* Finds each row's first threshold, and lists the events with no buffer yet. */
static bool bin_rows(const struct context *context, const struct scored_series *series,
                     struct pr_surface *surface, struct error *error)
{
    struct threshold_binning binning = {.series = series, .firsts = surface->firsts};
    struct weighted_rows rows = {
        .context = context, .selection = {series->rows + series->extent.start, surface->length}};
    if (!choose_thresholds(context, series, binning.edges, &binning.count, error) ||
        !rows_total(&rows, bin_block, &binning, surface->flagged, THRESHOLDS, error)) {
        return false;
    }
    surface->threshold_count = binning.count;
    for (size_t i = 0; i < series->events.count; i++) {
        struct row_span span = series->events.spans[i];
        struct buffered_event event = {
            {span.start - series->extent.start, span.end - series->extent.start}, THRESHOLDS};
        for (uint32_t at = event.span.start; at < event.span.end; at++) {
            surface->hits[surface->firsts[at]]++;
            event.first = MIN(surface->firsts[at], event.first);
        }
        surface->events[surface->event_count++] = event;
    }
    for (size_t k = 1; k < binning.count; k++) {
        surface->flagged[k] += surface->flagged[k - 1];
        surface->hits[k] += surface->hits[k - 1];
    }
    return true;
}

/* For a normal row before the event `next`: the distances to its two nearest events, with its first
 * threshold between them. */
static uint64_t near_row_key(const struct pr_surface *surface, size_t next, uint32_t at)
{
    const struct buffered_event *events = surface->events;
    size_t count = surface->event_count;
    uint64_t before = next > 0 ? at - events[next - 1].span.end + 1 : FAR;
    uint64_t earlier = next > 1 ? at - events[next - 2].span.end + 1 : FAR;
    uint64_t after = next < count ? events[next].span.start - at : FAR;
    uint64_t later = next + 1 < count ? events[next + 1].span.start - at : FAR;
    uint64_t second = before < after ? MIN(earlier, after) : MIN(before, later);
    return MIN(before, after) << 24 | (uint64_t)surface->firsts[at] << 16 | MIN(second, FAR);
}

/* Describes each normal row within `reach` of an event, and returns how many there are. */
static size_t describe_near_rows(const struct pr_surface *surface, uint32_t reach, uint64_t *keys)
{
    size_t count = 0;
    for (size_t next = 0; next <= surface->event_count; next++) {
        uint32_t start = next > 0 ? surface->events[next - 1].span.end : 0;
        uint32_t end =
            next < surface->event_count ? surface->events[next].span.start : surface->length;
        uint32_t after_last = next > 0 ? MIN(reach, end - start) : 0;
        uint32_t before_next =
            next < surface->event_count ? MIN(reach, end - start - after_last) : 0;
        for (uint32_t at = start; at < start + after_last; at++) {
            keys[count++] = near_row_key(surface, next, at);
        }
        for (uint32_t at = end - before_next; at < end; at++) {
            keys[count++] = near_row_key(surface, next, at);
        }
    }
    return count;
}

static bool find_groups(const struct context *context, uint32_t reach, struct pr_surface *surface,
                        struct error *error)
{
    size_t most = MIN(surface->length, 2 * (size_t)reach * surface->event_count);
    uint64_t *keys = ARENA_NEW(context->arena, uint64_t, most);
    surface->groups = ARENA_NEW(context->arena, struct buffer_group, MIN(most, reach * THRESHOLDS));
    if (!keys || !surface->groups) {
        return FAIL_MEMORY(error);
    }
    size_t count = describe_near_rows(surface, reach, keys);
    if (!sort_keys(context, keys, count, error)) {
        return false;
    }
    /* `shared_rows` is written over the keys that have been read. */
    surface->shared_rows = keys;
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t shared = keys[i] >> 16, second = keys[i] & FAR;
        if (shared != previous) {
            surface->groups[surface->group_count++] =
                (struct buffer_group){0, (uint16_t)(shared >> 8), (uint8_t)shared};
            previous = shared;
        }
        surface->groups[surface->group_count - 1].rows++;
        if (second <= reach) {
            keys[surface->shared_rows_count++] = second << 32 | (surface->group_count - 1);
        }
    }
    return sort_keys(context, surface->shared_rows, surface->shared_rows_count, error);
}

static void widen_events(struct pr_surface *surface)
{
    size_t kept = 0;
    for (size_t i = 0; i < surface->event_count; i++) {
        struct buffered_event event = surface->events[i];
        event.span.start -= event.span.start > 0;
        event.span.end += event.span.end < surface->length;
        event.first = (uint8_t)MIN(event.first, MIN(surface->firsts[event.span.start],
                                                    surface->firsts[event.span.end - 1]));
        if (kept > 0 && surface->events[kept - 1].span.end > event.span.start) {
            kept--;
            event.span.start = surface->events[kept].span.start;
            event.first = (uint8_t)MIN(event.first, surface->events[kept].first);
        }
        surface->events[kept++] = event;
    }
    surface->event_count = kept;
}

/* Takes the buffers one row further, to `reach`. */
static void extend_reach(struct pr_surface *surface, uint32_t reach)
{
    widen_events(surface);
    while (surface->groups_in_reach < surface->group_count &&
           surface->groups[surface->groups_in_reach].distance <= reach) {
        surface->groups_in_reach++;
    }
    while (surface->shared_rows_in_reach < surface->shared_rows_count &&
           surface->shared_rows[surface->shared_rows_in_reach] >> 32 <= reach) {
        struct buffer_group *group =
            &surface->groups[(uint32_t)surface->shared_rows[surface->shared_rows_in_reach++]];
        group->rows--;
        surface->fully_credited[group->first]++;
    }
}

/* From what each threshold adds to the credit and to the events found. Recall is not yet divided by
 * the number of events. */
VECTORISED static double average_precision(const struct pr_surface *surface,
                                           double *restrict credits, int32_t *restrict events)
{
    size_t count = surface->threshold_count;
    double credit = 0;
    int32_t events_found = 0;
    for (size_t k = 0; k < count; k++) {
        credits[k] = credit += credits[k];
        events[k] = events_found += events[k];
    }
    double recall[THRESHOLDS + 1], precision[THRESHOLDS], positives = surface->hits[count - 1];
    recall[0] = 0;
    for (size_t k = 0; k < count; k++) {
        double found = surface->hits[k] + credits[k], wanted = positives + credits[k] / 2;
        recall[k + 1] = MIN(found, wanted) / wanted * events[k];
        precision[k] = found / surface->flagged[k];
    }
    double area = 0;
    for (size_t k = 0; k < count; k++) {
        area += (recall[k + 1] - recall[k]) * precision[k];
    }
    return area;
}

VECTORISED static double area_at(const struct pr_surface *surface, uint32_t width)
{
    size_t in_reach = surface->groups_in_reach;
    int32_t farthest = in_reach ? surface->groups[in_reach - 1].distance : 0;
    for (int32_t distance = 1; distance <= farthest; distance++) {
        surface->credits[distance] = sqrt(1 - distance / (double)width);
    }
    size_t count = surface->threshold_count;
    double credits[THRESHOLDS];
    int32_t events[THRESHOLDS];
    memcpy(credits, surface->fully_credited, count * sizeof *credits);
    memset(events, 0, count * sizeof *events);
    for (const struct buffer_group *at = surface->groups; at < surface->groups + in_reach; at++) {
        credits[at->first] += at->rows * surface->credits[at->distance];
    }
    for (size_t i = 0; i < surface->event_count; i++) {
        events[surface->events[i].first]++;
    }
    return average_precision(surface, credits, events) / (double)surface->event_count;
}

bool volume_of_series(const struct context *context, const struct scored_series *series,
                      uint32_t window, double *volume, struct error *error)
{
    struct pr_surface surface = {
        .length = (uint32_t)span_length(series->extent),
        .firsts = ARENA_NEW(context->arena, uint8_t, span_length(series->extent)),
        .events = ARENA_NEW(context->arena, struct buffered_event, series->events.count),
        .credits = ARENA_NEW(context->arena, double, window / 2 + 1),
    };
    if (!surface.firsts || !surface.events || !surface.credits) {
        return FAIL_MEMORY(error);
    }
    if (!bin_rows(context, series, &surface, error) ||
        !find_groups(context, window / 2, &surface, error)) {
        return false;
    }
    struct sum total = {0};
    for (uint32_t width = 0; width <= window; width++) {
        if (!context_may_continue(context, error)) {
            return false;
        }
        if (width > 0 && width % 2 == 0) {
            extend_reach(&surface, width / 2);
        }
        sum_add(&total, area_at(&surface, width));
    }
    *volume = sum_value(total) / (window + 1);
    return true;
}
