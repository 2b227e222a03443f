/* libpng's full interface: the simplified one applies gamma, which would change the levels. It
 * reports errors by longjmp, so each setjmp sits in a function that owns nothing. */
#include <png.h>
#include <zlib.h>

#include "core/base/buffer.h"
#include "core/images/codec_formats.h"
#include "core/images/png_inflate.h"

static void on_error(png_structp png, png_const_charp message)
{
    struct error *error = png_get_error_ptr(png);
    if (error) {
        error_set(error, ERROR_INPUT, "the PNG is damaged (%s)", message);
    }
    png_longjmp(png, 1);
}

/* Warnings are about metadata, and would go to stderr. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* The bytes that libpng reads: `rest`, and then the chunks of `inflater` if there is one. */
struct png_input {
    struct text rest;
    struct png_inflater *inflater;
};

static void take_bytes(png_structp png, png_bytep to, size_t size)
{
    struct png_input *input = png_get_io_ptr(png);
    struct text *rest = &input->rest;
    if (rest->size == 0 && input->inflater && !png_inflater_next(input->inflater, rest)) {
        png_error(png, "its pixel data is corrupt or ends too soon");
    }
    if (size > rest->size) {
        png_error(png, "the file ends too soon");
    }
    memcpy(to, rest->data, size);
    *rest = (struct text){rest->data + size, rest->size - size};
}

/* Reads the pixels, after the header, into `target`. */
typedef bool (*png_pixel_reader)(struct arena *arena, png_structp png, png_infop info, void *target,
                                 struct error *error);

static bool read_header(png_structp png, png_infop info, struct error *error)
{
    /* Compressed text and profiles can be large, and we have no use for them. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    return codec_check_size(png_get_image_width(png, info), png_get_image_height(png, info), error);
}

static bool read_picture(struct arena *arena, png_structp png, png_infop info, void *target,
                         struct error *error)
{
    struct stored_image *stored = target;
    png_uint_32 width = png_get_image_width(png, info);
    png_uint_32 height = png_get_image_height(png, info);
    if (!image_create(arena, (int)width, (int)height, &stored->image)) {
        return FAIL_MEMORY(error);
    }
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < stored->image.height; y++) {
            png_read_row(png, image_row(&stored->image, y), NULL);
        }
    }
    png_read_end(png, info);

    png_uint_32 size;
    png_bytep exif;
    if (png_get_eXIf_1(png, info, &size, &exif)) {
        stored->exif = text_copy(arena, (struct text){(const char *)exif, size});
        return stored->exif.data || FAIL_MEMORY(error);
    }
    return true;
}

static bool read_labels(struct arena *arena, png_structp png, png_infop info, void *target,
                        struct error *error)
{
    struct label_image *image = target;
    int type = png_get_color_type(png, info);
    if (type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGB_ALPHA) {
        return FAIL(error, "it is a colour image: save the class numbers themselves, as a grey or "
                           "palette PNG");
    }
    image->width = png_get_image_width(png, info);
    image->height = png_get_image_height(png, info);
    /* The inflater has checked the pixel data already. */
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_NO_CHANGE);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_set_packing(png);
    png_set_strip_alpha(png);
    png_set_check_for_invalid_index(png, 0); /* an index needs no colour */
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_size = png_get_rowbytes(png, info);
    /* An interlaced image's rows are complete only in its last pass, so all of them are kept. */
    size_t stride = passes > 1 ? row_size : 0;
    uint8_t *rows =
        ARENA_NEW(arena, uint8_t, row_size + stride * image->height + LABEL_ROW_PADDING);
    for (int pass = 1; rows && pass <= passes; pass++) {
        for (size_t y = 0; y < image->height; y++) {
            png_read_row(png, rows + y * stride, NULL);
            if (pass == passes &&
                !label_image_add_row(image, rows + y * stride, row_size / image->width)) {
                return FAIL_MEMORY(error);
            }
        }
    }
    return rows || FAIL_MEMORY(error);
}

static bool try_reading(struct arena *arena, png_structp png, png_infop info, png_pixel_reader read,
                        void *target, struct error *error)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    return read_header(png, info, error) && read(arena, png, info, target, error);
}

static bool read_png(struct arena *arena, struct png_input input, png_pixel_reader read,
                     void *target, struct error *error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &input, take_bytes);
    bool ok = info ? try_reading(arena, png, info, read, target, error) : FAIL_MEMORY(error);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

bool codec_read_png(struct arena *arena, struct text bytes, struct stored_image *stored,
                    struct error *error)
{
    return read_png(arena, (struct png_input){bytes, NULL}, read_picture, stored, error);
}

bool codec_read_png_labels(struct arena *scratch, struct text bytes, struct label_image *image,
                           struct error *error)
{
    struct png_input input = {.rest = {bytes.data, png_pixel_data_offset(bytes)}};
    struct text pixel_data = text_between(bytes.data + input.rest.size, bytes.data + bytes.size);
    return png_inflater_start(scratch, pixel_data, &input.inflater, error) &&
           read_png(scratch, input, read_labels, image, error);
}

static void put_bytes(png_structp png, png_bytep from, size_t size)
{
    buffer_append(png_get_io_ptr(png), (struct text){(const char *)from, size});
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void write_picture(png_structp png, png_infop info, const struct image *image)
{
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height, 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    /* Photographs hold few repeats, so searching for them takes long and gains little. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < image->height; y++) {
        png_write_row(png, image_row(image, y));
    }
    png_write_end(png, NULL);
}

static bool try_writing(png_structp png, png_infop info, const struct image *image)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    write_picture(png, info, image);
    return true;
}

bool codec_write_png(struct arena *arena, const struct image *image, struct text *bytes)
{
    struct buffer file = {.arena = arena};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, put_bytes, flush_nothing);
    bool written = info && try_writing(png, info, image);
    png_destroy_write_struct(&png, &info);
    *bytes = buffer_text(&file);
    return written && !file.failed;
}
