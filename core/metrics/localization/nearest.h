/* Finds the entry of an ascending list that is nearest to each of a rising series of targets, in
 * one pass over the list. */
#pragma once

#include <math.h>
#include <stddef.h>

/* Entry i is numbers[i * stride] + shift. */
struct ascending {
    const double *numbers;
    size_t count;
    size_t stride;
    double shift;
};

static inline double ascending_at(struct ascending list, size_t index)
{
    return list.numbers[index * list.stride] + list.shift;
}

/* `struct nearest_search search = {.list = list}` */
struct nearest_search {
    struct ascending list;
    size_t above; /* the first entry that is not below the target */
    size_t below; /* the first of the equal entries just before that */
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
    struct ascending list = search->list;
    for (; search->above < list.count && ascending_at(list, search->above) - origin < gap;
         search->above++) {
        if (ascending_at(list, search->above) != ascending_at(list, search->below)) {
            search->below = search->above;
        }
    }
    struct nearest best = {search->below > first ? search->below : first, INFINITY};
    if (best.index < search->above) {
        best.distance = gap - (ascending_at(list, best.index) - origin);
    }
    if (search->above < list.count) {
        double distance = ascending_at(list, search->above) - origin - gap;
        best = distance < best.distance ? (struct nearest){search->above, distance} : best;
    }
    return best;
}
