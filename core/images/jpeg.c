/* Reads and writes JPEG with TurboJPEG. It always uses the accurate DCT, whose results are the same
 * on every CPU. */
#include <turbojpeg.h>

#include "core/images/codec_formats.h"

enum {
    CMYK_CHANNELS = 4,
    MARKER_APP1 = 0xe1,
    MARKER_END = 0xd9,
    MARKER_START_OF_SCAN = 0xda
};

/* TurboJPEG does not give out segments, and libexif's own search stops at ones it does not know. */
static struct text find_exif(struct text bytes)
{
    static const char signature[] = "Exif\0";
    const unsigned char *data = (const unsigned char *)bytes.data;
    size_t at = 2;
    while (at + 4 <= bytes.size && data[at] == 0xff && data[at + 1] != MARKER_START_OF_SCAN) {
        if (data[at + 1] == 0xff) {
            at++;
            continue;
        }
        size_t end = at + 2 + ((size_t)data[at + 2] << 8 | data[at + 3]);
        size_t content = at + 4 + sizeof signature;
        if (data[at + 1] == MARKER_APP1 && content <= end && end <= bytes.size &&
            memcmp(data + at + 4, signature, sizeof signature) == 0) {
            return text_between(bytes.data + content, bytes.data + end);
        }
        at = end;
    }
    return TEXT("");
}

/* Whether an end marker follows the last scan. Neither marker can occur within a scan's data. */
static bool is_complete(struct text bytes)
{
    const unsigned char *data = (const unsigned char *)bytes.data;
    for (size_t at = bytes.size - 1; at > 0; at--) {
        if (data[at - 1] == 0xff && (data[at] == MARKER_END || data[at] == MARKER_START_OF_SCAN)) {
            return data[at] == MARKER_END;
        }
    }
    return false;
}

/* libjpeg fills in what a cut or corrupt file lacks, and only warns. So a warning is damage, except
 * for the oddities that cameras and editors leave in whole pictures. */
static bool accept(tjhandle handle, int status, struct text bytes, struct error *error)
{
    static const char *const harmless[] = {"extraneous bytes before marker",
                                           "unknown JFIF revision",
                                           "Invalid SOS parameters for sequential JPEG"};
    if (status == 0) {
        return true;
    }
    bool is_warning = tjGetErrorCode(handle) == TJERR_WARNING;
    const char *message = tjGetErrorStr2(handle);
    for (size_t i = 0; is_warning && i < COUNT_OF(harmless); i++) {
        if (strstr(message, harmless[i])) {
            /* Only the first warning is told, so this one could hide a cut. */
            return is_complete(bytes) || FAIL(error, "the JPEG is damaged (it ends too soon)");
        }
    }
    return FAIL(error, "the JPEG is damaged or unsupported (%s)", message);
}

/* Files store the inks inverted, as Adobe's programs do: 255 is no ink. */
static void inks_to_rgb(const uint8_t *inks, const struct image *image)
{
    for (size_t at = 0; at < image_size(image); at += IMAGE_CHANNELS, inks += CMYK_CHANNELS) {
        for (size_t channel = 0; channel < IMAGE_CHANNELS; channel++) {
            image->pixels[at + channel] = (uint8_t)((inks[channel] * inks[3] + 127) / 255);
        }
    }
}

static bool decompress(struct arena *arena, tjhandle handle, struct text bytes, struct image *image,
                       struct error *error)
{
    const unsigned char *data = (const unsigned char *)bytes.data;
    int width = 0;
    int height = 0;
    int sampling;
    int space = TJCS_RGB;
    /* Its status is of no use: it also fails on unusual subsampling, which decodes well. */
    int status = tjDecompressHeader3(handle, data, bytes.size, &width, &height, &sampling, &space);
    if (width < 1 || height < 1) {
        return FAIL(error, "the JPEG is damaged or unsupported (%s)",
                    status == 0 ? "it holds no picture" : tjGetErrorStr2(handle));
    }
    if (!codec_check_size((uint32_t)width, (uint32_t)height, error)) {
        return false;
    }
    if (!image_create(arena, width, height, image)) {
        return FAIL_MEMORY(error);
    }
    bool is_inked = space == TJCS_CMYK || space == TJCS_YCCK;
    uint8_t *target = is_inked ? arena_alloc(arena, (size_t)width * (size_t)height, CMYK_CHANNELS)
                               : image->pixels;
    if (!target) {
        return FAIL_MEMORY(error);
    }
    status = tjDecompress2(handle, data, bytes.size, target, width, 0, height,
                           is_inked ? TJPF_CMYK : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS);
    if (is_inked) {
        inks_to_rgb(target, image);
    }
    return accept(handle, status, bytes, error);
}

bool codec_read_jpeg(struct arena *arena, struct text bytes, struct stored_image *stored,
                     struct error *error)
{
    tjhandle handle = tjInitDecompress();
    if (!handle) {
        return FAIL_MEMORY(error);
    }
    bool read = decompress(arena, handle, bytes, &stored->image, error);
    tjDestroy(handle);
    stored->exif = find_exif(bytes);
    return read;
}

bool codec_write_jpeg(struct arena *arena, const struct image *image, int quality,
                      bool halve_colour, struct text *bytes)
{
    tjhandle handle = tjInitCompress();
    if (!handle) {
        return false;
    }
    unsigned char *file = NULL;
    unsigned long size = 0;
    bool written =
        tjCompress2(handle, image->pixels, image->width, 0, image->height, TJPF_RGB, &file, &size,
                    halve_colour ? TJSAMP_420 : TJSAMP_444, quality, TJFLAG_ACCURATEDCT) == 0;
    if (written) {
        *bytes = text_copy(arena, (struct text){(const char *)file, size});
    }
    tjFree(file);
    tjDestroy(handle);
    return written && bytes->data;
}
