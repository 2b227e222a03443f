#include <libexif/exif-data.h>
#include <sys/param.h>

#include "core/images/codec_formats.h"

enum {
    UPRIGHT = 1,
    LAST_ORIENTATION = 8,
    EXIF_BYTE_LIMIT = 1 << 16, /* a JPEG segment's, and all that libexif reads */
    JPEG_QUALITY = 95,
    PREVIEW_QUALITY = 70
};

const char *const image_encoding_names[] = {"png", "jpeg", NULL};

bool image_has_extension(struct text path)
{
    return text_ends_with_any_case(path, ".jpg") || text_ends_with_any_case(path, ".jpeg") ||
           text_ends_with_any_case(path, ".png");
}

struct text image_without_extension(struct text path)
{
    struct text stem = text_file_stem(path);
    return image_has_extension(path) ? text_between(path.data, stem.data + stem.size) : path;
}

struct text image_stem(struct text path)
{
    return text_file_name(image_without_extension(path));
}

bool codec_check_size(uint32_t width, uint32_t height, struct error *error)
{
    if (width > IMAGE_SIDE_LIMIT || height > IMAGE_SIDE_LIMIT ||
        width * height > IMAGE_PIXEL_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT,
                       "the image is %ux%u; the limit is %d pixels, and %d on a side", width,
                       height, IMAGE_PIXEL_LIMIT, IMAGE_SIDE_LIMIT);
    }
    return true;
}

bool codec_refuse(struct text bytes, const char *expected, struct error *error)
{
    if (text_starts_with(bytes, "version https://git-lfs")) {
        return FAIL(error, "the file is a Git LFS pointer, not the image: run git lfs pull");
    }
    return bytes.size == 0 ? FAIL(error, "the file is empty")
                           : FAIL(error, "the file is not %s", expected);
}

/* Metadata that cannot be understood leaves the picture as stored, as in any viewer. */
static bool read_orientation(struct arena *arena, struct text exif, int *orientation)
{
    static const char header[] = "Exif\0";
    *orientation = UPRIGHT;
    if (exif.size == 0) {
        return true;
    }
    size_t size = MIN(exif.size, EXIF_BYTE_LIMIT);
    unsigned char *segment = ARENA_NEW(arena, unsigned char, sizeof header + size);
    ExifData *data = segment ? exif_data_new() : NULL;
    if (!data) {
        return false;
    }
    memcpy(segment, header, sizeof header);
    memcpy(segment + sizeof header, exif.data, size);
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, segment, (unsigned)(sizeof header + size));
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifByteOrder order = exif_data_get_byte_order(data);
    ExifLong value = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort)) {
        value = exif_get_short(entry->data, order);
    } else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= sizeof(ExifLong)) {
        value = exif_get_long(entry->data, order);
    }
    if (value >= UPRIGHT && value <= LAST_ORIENTATION) {
        *orientation = (int)value;
    }
    exif_data_unref(data);
    return true;
}

static bool turn_upright(struct arena *arena, const struct image *stored, int orientation,
                         struct image *image)
{
    /* How the upright picture's axes run through the stored one. */
    static const struct {
        bool swapped, from_right, from_bottom;
    } turns[LAST_ORIENTATION] = {
        {false, false, false}, {false, true, false}, {false, true, true}, {false, false, true},
        {true, false, false},  {true, false, true},  {true, true, true},  {true, true, false},
    };
    bool swapped = turns[orientation - 1].swapped;
    if (!image_create(arena, swapped ? stored->height : stored->width,
                      swapped ? stored->width : stored->height, image)) {
        return false;
    }
    const uint8_t *origin = stored->pixels;
    ptrdiff_t across = IMAGE_CHANNELS;
    ptrdiff_t down = (ptrdiff_t)image_row_size(stored);
    if (turns[orientation - 1].from_right) {
        origin += (stored->width - 1) * across;
        across = -across;
    }
    if (turns[orientation - 1].from_bottom) {
        origin += (stored->height - 1) * down;
        down = -down;
    }
    ptrdiff_t x_step = swapped ? down : across;
    ptrdiff_t y_step = swapped ? across : down;
    uint8_t *to = image->pixels;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++, to += IMAGE_CHANNELS) {
            memcpy(to, origin + (y * y_step + x * x_step), IMAGE_CHANNELS);
        }
    }
    return true;
}

static bool read_stored(struct arena *arena, struct text bytes, struct stored_image *stored,
                        struct error *error)
{
    if (text_starts_with(bytes, JPEG_SIGNATURE)) {
        return codec_read_jpeg(arena, bytes, stored, error);
    }
    if (text_starts_with(bytes, PNG_SIGNATURE)) {
        return codec_read_png(arena, bytes, stored, error);
    }
    return codec_refuse(bytes, "a JPEG or a PNG", error);
}

bool image_decode(struct arena *arena, struct text bytes, struct image *image, struct error *error)
{
    struct stored_image stored = {0};
    int orientation;
    if (!read_stored(arena, bytes, &stored, error)) {
        return false;
    }
    if (!read_orientation(arena, stored.exif, &orientation)) {
        return FAIL_MEMORY(error);
    }
    if (orientation == UPRIGHT) {
        *image = stored.image;
        return true;
    }
    return turn_upright(arena, &stored.image, orientation, image) || FAIL_MEMORY(error);
}

bool image_encode(struct arena *arena, const struct image *image, enum image_encoding encoding,
                  struct text *bytes, struct error *error)
{
    bool written = encoding == ENCODING_PNG
                       ? codec_write_png(arena, image, bytes)
                       : codec_write_jpeg(arena, image, JPEG_QUALITY, false, bytes);
    return written || FAIL_MEMORY(error);
}

bool image_encode_preview(struct arena *arena, const struct image *image, struct text *bytes)
{
    return codec_write_jpeg(arena, image, PREVIEW_QUALITY, true, bytes);
}
