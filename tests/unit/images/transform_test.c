#include <criterion/criterion.h>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/images/codec.h"
#include "core/images/transform.h"

static struct arena *arena;

static void open_arena(void)
{
    arena = arena_create(SIZE_MAX, NULL);
}

static void close_arena(void)
{
    arena_destroy(arena);
}

TestSuite(images, .init = open_arena, .fini = close_arena, .timeout = TEST_SECONDS);

static struct image speckled(int width, int height)
{
    struct image image;
    struct random random = {7};
    cr_assert(image_create(arena, width, height, &image));
    for (size_t i = 0; i < image_size(&image); i++) {
        image.pixels[i] = (uint8_t)(i / 50 + random_below(&random, 64));
    }
    return image;
}

static uint64_t hash_image(const struct image *image, uint64_t seed)
{
    return hash_text((struct text){(const char *)image->pixels, image_size(image)}, seed);
}

static struct image applied(const char *name, int severity, uint64_t seed, const struct image *in)
{
    struct image out;
    struct error error;
    cr_assert(transform_apply(arena, transform_find(name), severity, seed, in, &out, &error));
    return out;
}

/* Stored runs repeat only while these stand, on every CPU and compiler. That they are the right
 * pixels is shown against NumPy in test_transforms.py. */
Test(images, seeded_pixels_never_change)
{
    static const uint64_t expected[] = {
        0x1c3097dd1c775dd4, 0x9c762fb652d8b344, 0x44ff77f9a300251c, 0x831ebbf2e8672c0f,
        0xe838ce9ab34fcfeb, 0x4f06b34353d7dd78, 0x4d38d1ee47b8c4e8, 0xd4e66d146419ff79,
        0x7e70ad757028ba5f, 0xb200fc0a9120d63f, 0x4233d691f5839d07, 0xfe76ccb4d4c22327,
        0x7636a5cf162a2927, 0x510d6db5fa710c0e,
    };
    struct image wide = speckled(811, 37);
    for (size_t i = 0; transforms[i]; i++) {
        uint64_t hash = 0;
        for (int severity = 1; severity <= SEVERITY_COUNT; severity++) {
            struct image out =
                applied(transforms[i]->name, severity, transform_seed(42, TEXT("a")), &wide);
            hash = hash_image(&out, hash);
        }
        cr_assert_lt(i, COUNT_OF(expected));
        cr_expect_eq(hash, expected[i], "%s gave 0x%016lx", transforms[i]->name, hash);
    }
}

Test(images, at_any_size_the_input_stands_and_only_random_transforms_heed_the_seed)
{
    static const int sizes[][2] = {{1, 1}, {1, 70}, {70, 1}, {2, 3}, {9, 9}, {33, 32}, {1025, 3}};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        struct image in = speckled(sizes[size][0], sizes[size][1]);
        uint64_t before = hash_image(&in, 0);
        for (size_t i = 0; transforms[i]; i++) {
            for (int severity = 1; severity <= SEVERITY_COUNT; severity += 2) {
                struct image first = applied(transforms[i]->name, severity, 1, &in);
                struct image second = applied(transforms[i]->name, severity, 2, &in);
                bool differ = hash_image(&first, 0) != hash_image(&second, 0);
                bool has_room = in.width >= 32 && in.height >= 32;
                cr_expect(differ == transforms[i]->is_random || (!differ && !has_room), "%s",
                          transforms[i]->name);
            }
        }
        cr_expect_eq(hash_image(&in, 0), before);
    }
}

Test(images, blurs_leave_a_flat_image_as_it_is)
{
    static const char *const names[] = {"glass_blur", "motion_blur",       "zoom_blur",
                                        "pixelate",   "elastic_transform", "defocus_blur"};
    struct image flat = speckled(40, 40);
    for (int level = 0; level <= UINT8_MAX; level += 51) {
        memset(flat.pixels, level, image_size(&flat));
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            struct image out = applied(names[i], 3, 1, &flat);
            cr_expect_eq(hash_image(&out, 0), hash_image(&flat, 0), "%s at %d", names[i], level);
        }
    }
}

/* The whole height map of this strip would be a gigabyte. */
Test(images, memory_follows_the_area_and_not_the_longer_side)
{
    struct image strip = speckled(IMAGE_SIDE_LIMIT, 8);
    struct arena *small = arena_create(16 << 20, NULL);
    struct image out;
    struct error error;
    cr_expect(transform_apply(small, transform_find("fog"), 5, 1, &strip, &out, &error));
    arena_destroy(small);
}

static bool round_trip(struct arena *scratch, const struct transform *transform,
                       enum image_encoding encoding, const struct image *in, struct image *back,
                       struct error *error)
{
    struct image out;
    struct text file;
    return transform_apply(scratch, transform, 5, 1, in, &out, error) &&
           image_encode(scratch, &out, encoding, &file, error) &&
           image_decode(scratch, file, back, error);
}

Test(images, each_failed_allocation_is_reported)
{
    struct image in = speckled(20, 12);
    for (size_t i = 0; transforms[i]; i++) {
        enum image_encoding encoding = i % 2 ? ENCODING_JPEG : ENCODING_PNG;
        bool has_failed = true;
        for (size_t allowed = 0; has_failed; allowed++) {
            struct arena *failing = arena_create(SIZE_MAX, NULL);
            struct image back;
            struct error error;
            arena_fail_after(failing, allowed);
            bool done = round_trip(failing, transforms[i], encoding, &in, &back, &error);
            has_failed = arena_has_failed(failing);
            cr_assert(has_failed ? !done && error.kind == ERROR_MEMORY : done, "%s after %zu",
                      transforms[i]->name, allowed);
            arena_destroy(failing);
        }
    }
}

Test(images, a_file_cut_anywhere_is_refused)
{
    struct image in = speckled(20, 12);
    for (enum image_encoding encoding = ENCODING_PNG; encoding <= ENCODING_JPEG; encoding++) {
        struct text file;
        struct image back;
        struct error error;
        cr_assert(image_encode(arena, &in, encoding, &file, &error));
        cr_assert(image_decode(arena, file, &back, &error));
        cr_expect_eq(hash_image(&back, 0) == hash_image(&in, 0), encoding == ENCODING_PNG);
        while (file.size-- > 0) {
            cr_assert_not(image_decode(arena, file, &back, &error), "%zu bytes", file.size);
            cr_assert_eq(error.kind, ERROR_INPUT);
        }
    }
}
