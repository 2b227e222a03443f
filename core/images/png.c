/* libpng's full interface: the simplified one applies gamma, which would change the levels. It
 * reports errors by longjmp, so each setjmp sits in a function that owns nothing. */
#include <png.h>
#include <zlib.h>

#include "core/base/buffer.h"
#include "core/images/codec_formats.h"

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

static void take_bytes(png_structp png, png_bytep to, size_t size)
{
    struct text *rest = png_get_io_ptr(png);
    if (size > rest->size) {
        png_error(png, "the file ends too soon");
    }
    memcpy(to, rest->data, size);
    *rest = (struct text){rest->data + size, rest->size - size};
}

static bool read_picture(struct arena *arena, png_structp png, png_infop info,
                         struct stored_image *stored, struct error *error)
{
    /* Compressed text and profiles can be large, and we have no use for them. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    png_uint_32 width = png_get_image_width(png, info);
    png_uint_32 height = png_get_image_height(png, info);
    if (!codec_check_size(width, height, error)) {
        return false;
    }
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

static bool try_reading(struct arena *arena, png_structp png, png_infop info,
                        struct stored_image *stored, struct error *error)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    return read_picture(arena, png, info, stored, error);
}

bool codec_read_png(struct arena *arena, struct text bytes, struct stored_image *stored,
                    struct error *error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &bytes, take_bytes);
    bool read = info ? try_reading(arena, png, info, stored, error) : FAIL_MEMORY(error);
    png_destroy_read_struct(&png, &info, NULL);
    return read;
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
