/* Finds the entry of an ascending list that is nearest to each of a rising series of targets, in
 * one pass over the list. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <sys/param.h>

/* Entry i is numbers[i * stride] + shift. */
struct sorted_series {
    const double *numbers;
    size_t count;
    size_t stride;
    double shift;
};

static inline double series_at(struct sorted_series list, size_t index)
{
    return list.numbers[index * list.stride] + list.shift;
}

/* `struct nearest_search search = {.list = list}` */
struct nearest_search {
    struct sorted_series list;
    size_t best; /* the latest answer */
    size_t next; /* the first entry that may yet beat it */
};

struct nearest {
    size_t index;
    double distance; /* infinite if there is no entry to choose */
};

/* The entry from `first` on whose excess over `origin` is nearest to `gap`; the first on a tie.
 * `gap` is fixed for a search, and `origin` never falls. */
static inline struct nearest nearest_find(struct nearest_search *search, size_t first,
                                          double origin, double gap)
{
    struct sorted_series list = search->list;
    size_t best = MAX(search->best, first);
    if (best >= list.count) {
        return (struct nearest){best, INFINITY};
    }
    size_t next = search->next > best ? search->next : best + 1;
    double held = series_at(list, best);
    for (; next < list.count; next++) {
        double entry = series_at(list, next);
        if (entry == held) {
            continue;
        }
        /* Signed, so that one branch decides, which jitter around the target does not upset. */
        if (entry - origin - gap >= fabs(held - origin - gap)) {
            break;
        }
        best = next;
        held = entry;
    }
    search->best = best;
    search->next = next;
    return (struct nearest){best, fabs(held - origin - gap)};
}
