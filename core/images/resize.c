#include "core/images/resize.h"

#include <math.h>

#include "core/base/cpu.h"

enum {
    LINEAR_BITS = 11,
    WEIGHT_BITS = 22,
    HALF = 1 << (WEIGHT_BITS - 1)
};

/* The source pixels that make one new pixel. Their weights sum to 1 in fixed point. */
struct resize_kernel {
    int first;
    int count;
    int32_t *weights;
};

static double weight_at(enum resize_filter filter, double distance)
{
    if (filter == RESIZE_BOX) {
        return distance > -0.5 && distance <= 0.5;
    }
    return fmax(0, 1 - fabs(distance));
}

static const struct resize_kernel *map_axis(struct arena *arena, int from, int to,
                                            enum resize_filter filter)
{
    double scale = (double)from / to;
    double spread = fmax(scale, 1);
    double shrink = 1 / spread;
    double reach = filter == RESIZE_BOX ? spread / 2 : spread;
    size_t widest = 2 * (size_t)ceil(reach) + 1;
    struct resize_kernel *kernels = ARENA_NEW(arena, struct resize_kernel, (size_t)to);
    int32_t *weights = ARENA_NEW(arena, int32_t, (size_t)to * widest);
    if (!kernels || !weights) {
        return NULL;
    }
    for (int i = 0; i < to; i++, weights += widest) {
        double centre = (i + 0.5) * scale;
        int first = image_clamp((int)floor(centre - reach + 0.5), 0, from);
        int end = image_clamp((int)floor(centre + reach + 0.5), 0, from);
        double total = 0;
        for (int at = first; at < end; at++) {
            total += weight_at(filter, (at - centre + 0.5) * shrink);
        }
        for (int at = first; total > 0 && at < end; at++) {
            double weight = weight_at(filter, (at - centre + 0.5) * shrink) / total;
            weights[at - first] = (int32_t)lround(weight * (1 << WEIGHT_BITS));
        }
        kernels[i] = (struct resize_kernel){first, end - first, weights};
    }
    return kernels;
}

static inline uint8_t level_of(int32_t sum)
{
    return (uint8_t)image_clamp((sum + HALF) >> WEIGHT_BITS, 0, UINT8_MAX);
}

static void resize_row(const uint8_t *from, const struct resize_kernel *columns, int width,
                       uint8_t *to)
{
    for (int x = 0; x < width; x++, to += IMAGE_CHANNELS) {
        const uint8_t *pixel = from + columns[x].first * IMAGE_CHANNELS;
        int32_t red = 0;
        int32_t green = 0;
        int32_t blue = 0;
        for (int i = 0; i < columns[x].count; i++, pixel += IMAGE_CHANNELS) {
            red += columns[x].weights[i] * pixel[0];
            green += columns[x].weights[i] * pixel[1];
            blue += columns[x].weights[i] * pixel[2];
        }
        to[0] = level_of(red);
        to[1] = level_of(green);
        to[2] = level_of(blue);
    }
}

VECTORISED static void merge_rows(const struct image *from, struct resize_kernel line,
                                  int32_t *restrict sums, uint8_t *restrict to)
{
    size_t size = image_row_size(from);
    for (int i = 0; i < line.count; i++) {
        const uint8_t *row = image_row(from, line.first + i);
        for (size_t at = 0; at < size; at++) {
            sums[at] += line.weights[i] * row[at];
        }
    }
    for (size_t at = 0; at < size; at++) {
        to[at] = level_of(sums[at]);
        sums[at] = 0;
    }
}

bool image_resize(struct arena *arena, const struct image *in, int width, int height,
                  enum resize_filter filter, struct image *out)
{
    const struct resize_kernel *columns = map_axis(arena, in->width, width, filter);
    const struct resize_kernel *lines = map_axis(arena, in->height, height, filter);
    int32_t *sums = ARENA_NEW(arena, int32_t, (size_t)width * IMAGE_CHANNELS);
    struct image narrowed;
    if (!columns || !lines || !sums || !image_create(arena, width, in->height, &narrowed) ||
        !image_create(arena, width, height, out)) {
        return false;
    }
    for (int y = 0; y < in->height; y++) {
        resize_row(image_row(in, y), columns, width, image_row(&narrowed, y));
    }
    for (int y = 0; y < height; y++) {
        merge_rows(&narrowed, lines[y], sums, image_row(out, y));
    }
    return true;
}

/* Two neighbouring source pixels and their weights, in OpenCV's fixed point. */
struct linear_sample {
    int first, second;
    int32_t first_weight, second_weight;
};

/* OpenCV gives an edge column its whole weight, but splits the weight of an edge row. */
static struct linear_sample linear_sample_at(int index, int from, int to, bool is_column)
{
    const float one = 1 << LINEAR_BITS;
    float place = (float)((index + 0.5) * (1 / ((double)to / from)) - 0.5);
    int first = (int)floorf(place);
    float weight = is_column && (first < 0 || first >= from - 1) ? 0 : place - (float)first;
    return (struct linear_sample){
        image_clamp(first, 0, from - 1), image_clamp(first + 1, 0, from - 1),
        (int32_t)lrintf((1 - weight) * one), (int32_t)lrintf(weight * one)};
}

static inline int32_t weigh_row(const uint8_t *row, struct linear_sample column, int32_t weight)
{
    int32_t sum = row[column.first * IMAGE_CHANNELS] * column.first_weight +
                  row[column.second * IMAGE_CHANNELS] * column.second_weight;
    return (weight * (sum >> 4)) >> 16;
}

bool image_resize_linear(struct arena *arena, const struct image *in, int width, int height,
                         struct image *out)
{
    struct linear_sample *columns = ARENA_NEW(arena, struct linear_sample, (size_t)width);
    if (!columns || !image_create(arena, width, height, out)) {
        return false;
    }
    for (int x = 0; x < width; x++) {
        columns[x] = linear_sample_at(x, in->width, width, true);
    }
    uint8_t *to = out->pixels;
    for (int y = 0; y < height; y++) {
        struct linear_sample line = linear_sample_at(y, in->height, height, false);
        const uint8_t *upper = image_row(in, line.first);
        const uint8_t *lower = image_row(in, line.second);
        for (int x = 0; x < width; x++) {
            for (int channel = 0; channel < IMAGE_CHANNELS; channel++) {
                *to++ =
                    (uint8_t)((weigh_row(upper + channel, columns[x], line.first_weight) +
                               weigh_row(lower + channel, columns[x], line.second_weight) + 2) >>
                              2);
            }
        }
    }
    return true;
}
