#include "core/images/label_image.h"

#include "core/images/codec_formats.h"

bool label_image_has_extension(struct text path)
{
    return text_ends_with_any_case(path, ".png") || text_ends_with_any_case(path, ".pgm");
}

typedef uint64_t word_pair __attribute__((vector_size(LABEL_ROW_PADDING)));

/* The first byte from `at` on that differs from the byte one pixel before it, or `size`. */
static inline size_t find_change(const uint8_t *row, size_t at, size_t size, size_t pixel_size)
{
    for (word_pair words, before; at < size; at += sizeof words) {
        memcpy(&words, row + at, sizeof words);
        memcpy(&before, row + at - pixel_size, sizeof before);
        words ^= before;
        uint64_t low = words[0], high = words[1];
        if (low | high) {
            at += (low ? 0 : sizeof low) + (size_t)__builtin_ctzll(low ? low : high) / 8;
            break;
        }
    }
    return MIN(at, size);
}

bool label_image_add_row(struct label_image *image, const uint8_t *row, size_t pixel_size)
{
    size_t count = image->run_count;
    if (!ARRAY_RESERVE(image->arena, image->runs, image->capacity, count + image->width)) {
        return false;
    }
    struct label_run *runs = image->runs;
    uint32_t start = count > 0 ? runs[count - 1].end : 0;
    size_t size = image->width * pixel_size;
    unsigned shift = pixel_size == 2;
    for (size_t at = 0; at < size;) {
        uint32_t value = shift ? (uint32_t)row[at] << 8 | row[at + 1] : row[at];
        size_t end = find_change(row, at + pixel_size, size, pixel_size) >> shift;
        count -= count > 0 && runs[count - 1].value == value;
        runs[count++] = (struct label_run){start + (uint32_t)end, value};
        at = end << shift;
    }
    image->run_count = count;
    return true;
}

static const char *skip_pgm_blanks(const char *at)
{
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n")) {
        at += strcspn(at, "\r\n");
    }
    return at;
}

static bool read_pgm_number(const char **at, uint32_t *number, struct error *error)
{
    const char *start = *at = skip_pgm_blanks(*at);
    for (*number = 0; ascii_is_digit(**at) && *number < LABEL_VALUE_COUNT; ++*at) {
        *number = *number * 10 + (uint32_t)(**at - '0');
    }
    return (*at > start && *number < LABEL_VALUE_COUNT) ||
           FAIL(error, "the PGM ends too soon, or holds something other than a number up to 65535");
}

/* "P2", the width, the height, the highest level, and then the pixels. Being text, such a map can
 * be written inside a job. */
static bool read_plain_pgm(struct arena *scratch, struct text bytes, struct label_image *image,
                           struct error *error)
{
    const char *at = bytes.data + strlen("P2");
    uint32_t value;
    if (!read_pgm_number(&at, &image->width, error) ||
        !read_pgm_number(&at, &image->height, error) || !read_pgm_number(&at, &value, error) ||
        !codec_check_size(image->width, image->height, error)) {
        return false;
    }
    if (image->width == 0 || image->height == 0) {
        return FAIL(error, "the PGM has no pixels");
    }
    uint8_t *row = ARENA_NEW(scratch, uint8_t, 2 * (size_t)image->width + LABEL_ROW_PADDING);
    for (uint32_t y = 0; y < image->height; y++) {
        for (size_t x = 0; row && x < image->width; x++) {
            if (!read_pgm_number(&at, &value, error)) {
                return FAIL_WITHIN(error, "row %u", y + 1);
            }
            row[2 * x] = (uint8_t)(value >> 8);
            row[2 * x + 1] = (uint8_t)value;
        }
        if (!row || !label_image_add_row(image, row, 2)) {
            return FAIL_MEMORY(error);
        }
    }
    return skip_pgm_blanks(at) == bytes.data + bytes.size ||
           FAIL(error, "the PGM has more pixels than its size of %ux%u", image->width,
                image->height);
}

bool label_image_decode(struct arena *scratch, struct text bytes, struct label_image *image,
                        struct error *error)
{
    image->run_count = 0;
    if (text_starts_with(bytes, PNG_SIGNATURE)) {
        return codec_read_png_labels(scratch, bytes, image, error);
    }
    if (text_starts_with(bytes, "P2")) {
        return read_plain_pgm(scratch, bytes, image, error);
    }
    if (text_starts_with(bytes, JPEG_SIGNATURE)) {
        return FAIL(error, "it is a JPEG, whose compression changes class numbers: save it as PNG");
    }
    return codec_refuse(bytes, "a PNG or a plain-text PGM", error);
}
