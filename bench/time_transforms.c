/* Times each transform and severity on one image and one core. Prints a line of JSON for each, with
 * the median CPU time of REPEATS runs. bench/transforms.py runs it.
 *
 * usage: time_transforms WIDTH HEIGHT REPEATS < RGB_BYTES */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/images/transform.h"

enum {
    REPEAT_LIMIT = 101
};

static int compare_times(const void *a, const void *b)
{
    return (*(const clock_t *)a > *(const clock_t *)b) -
           (*(const clock_t *)a < *(const clock_t *)b);
}

/* Each run takes and frees its own memory, as in a job. */
static bool time_one(struct arena *arena, const struct transform *transform, int severity,
                     const struct image *image, size_t repeats)
{
    clock_t times[REPEAT_LIMIT];
    for (size_t i = 0; i < repeats; i++) {
        struct image out;
        struct error error;
        clock_t started = clock();
        struct arena *scratch = arena_scratch(arena);
        if (!scratch || !transform_apply(scratch, transform, severity, i, image, &out, &error)) {
            return false;
        }
        arena_destroy(scratch);
        times[i] = clock() - started;
    }
    qsort(times, repeats, sizeof *times, compare_times);
    clock_t median = times[repeats / 2];
    printf("{\"transform\": \"%s\", \"severity\": %d, \"seconds\": %g}\n", transform->name,
           severity, (double)median / CLOCKS_PER_SEC);
    return true;
}

static int number_in(const char *word, int most)
{
    return image_clamp((int)strtol(word, NULL, 10), 1, most);
}

int main(int argc, char **argv)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    struct image image;
    bool timed = argc == 4 && arena &&
                 image_create(arena, number_in(argv[1], IMAGE_SIDE_LIMIT),
                              number_in(argv[2], IMAGE_SIDE_LIMIT), &image) &&
                 fread(image.pixels, image_size(&image), 1, stdin) == 1;
    for (size_t i = 0; timed && transforms[i]; i++) {
        for (int severity = 1; timed && severity <= SEVERITY_COUNT; severity++) {
            timed = time_one(arena, transforms[i], severity, &image,
                             (size_t)number_in(argv[3], REPEAT_LIMIT));
        }
    }
    arena_destroy(arena);
    return timed ? EXIT_SUCCESS : EXIT_FAILURE;
}
