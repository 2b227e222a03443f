/* Each value x becomes Poisson(x * photons) / photons, drawn by inverting the distribution. */
#include <math.h>

#include "core/images/noise.h"
#include "core/images/transform.h"

enum {
    PHOTON_LIMIT = 60,
    GUIDE_SIZE = 256,
    DRAWS_PER_GUIDE = NOISE_DRAWS / GUIDE_SIZE
};

/* The photon counts of one level. */
struct photon_table {
    uint16_t last_draw[PHOTON_LIMIT + 1]; /* the highest draw that gives at most this count */
    uint8_t guide[GUIDE_SIZE];            /* where a draw's search starts */
};

/* Counts above `photons` clip to white, so they are all one. */
static void tabulate(struct photon_table *counts, double mean, int photons)
{
    double chance = exp(-mean);
    double total = 0;
    int least = 0;
    for (int count = 0; count <= photons; count++) {
        total += chance;
        chance *= mean / (count + 1);
        long draws = count < photons ? lround(total * NOISE_DRAWS) : NOISE_DRAWS;
        counts->last_draw[count] = (uint16_t)(draws - 1);
        least += draws == 0;
    }
    for (int guide = 0, count = least; guide < GUIDE_SIZE; guide++) {
        while (counts->last_draw[count] < guide * DRAWS_PER_GUIDE) {
            count++;
        }
        counts->guide[guide] = (uint8_t)count;
    }
}

static int count_of(const struct photon_table *counts, uint16_t draw)
{
    int count = counts->guide[draw / DRAWS_PER_GUIDE];
    while (counts->last_draw[count] < draw) {
        count++;
    }
    return count;
}

static bool apply(const struct transform_call *call)
{
    int photons = (int)call->parameters[0];
    size_t size = image_row_size(call->in);
    struct photon_table *by_level = ARENA_NEW(call->scratch, struct photon_table, UINT8_MAX + 1);
    uint16_t *draws = noise_row_create(call->scratch, size);
    if (!by_level || !draws) {
        return false;
    }
    for (int level = 0; level <= UINT8_MAX; level++) {
        tabulate(&by_level[level], (double)level * photons / UINT8_MAX, photons);
    }
    uint8_t level_of[PHOTON_LIMIT + 1];
    for (int count = 0; count <= photons; count++) {
        level_of[count] = (uint8_t)(count * UINT8_MAX / photons);
    }
    for (int y = 0; y < call->in->height; y++) {
        const uint8_t *from = image_row(call->in, y);
        uint8_t *to = image_row(call->out, y);
        noise_row(call->seed, y, draws, size);
        for (size_t i = 0; i < size; i++) {
            to[i] = level_of[count_of(&by_level[from[i]], draws[i])];
        }
    }
    return true;
}

const struct transform transform_shot_noise = {
    .name = "shot_noise",
    .group = "noise",
    .description = "Poisson noise, as if white were only a few photons.",
    .is_random = true,
    .parameter_names = {"photons"},
    .parameters = {{PHOTON_LIMIT}, {25}, {12}, {5}, {3}},
    .apply = apply,
};
