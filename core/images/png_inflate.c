#include "core/images/png_inflate.h"

#include <isa-l/igzip_lib.h>
#include <png.h>

#include "core/base/buffer.h"

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_HEADER_BYTES = 8, /* its length and its type */
    CHECKSUM_BYTES = 4,
    ZLIB_HEADER_BYTES = 2,
    BLOCK_HEADER_BYTES = 5,
    BLOCK_BYTES = UINT16_MAX /* the most that an uncompressed block holds */
};

struct png_inflater {
    struct inflate_state state;
    bool has_begun;
    uint8_t chunk[CHUNK_HEADER_BYTES + ZLIB_HEADER_BYTES + BLOCK_HEADER_BYTES + BLOCK_BYTES +
                  2 * CHECKSUM_BYTES];
};

/* Cuts the first chunk off `rest`. False if it is not whole. */
static bool take_chunk(struct text *rest, bool *is_pixel_data, struct text *data)
{
    size_t overhead = CHUNK_HEADER_BYTES + CHECKSUM_BYTES;
    if (rest->size < overhead) {
        return false;
    }
    size_t size = png_get_uint_32((png_const_bytep)rest->data);
    if (size > rest->size - overhead) {
        return false;
    }
    *is_pixel_data = memcmp(rest->data + 4, "IDAT", 4) == 0;
    *data = (struct text){rest->data + CHUNK_HEADER_BYTES, size};
    *rest = (struct text){rest->data + overhead + size, rest->size - overhead - size};
    return true;
}

size_t png_pixel_data_offset(struct text file)
{
    struct text rest = file.size > SIGNATURE_BYTES
                           ? text_between(file.data + SIGNATURE_BYTES, file.data + file.size)
                           : TEXT("");
    struct text data;
    for (bool is_pixel_data; take_chunk(&rest, &is_pixel_data, &data);) {
        if (is_pixel_data) {
            return (size_t)(data.data - file.data) - CHUNK_HEADER_BYTES;
        }
    }
    return file.size;
}

bool png_inflater_start(struct arena *arena, struct text chunks, struct png_inflater **inflater,
                        struct error *error)
{
    struct buffer compressed = {.arena = arena};
    struct text data;
    for (bool is_pixel_data; take_chunk(&chunks, &is_pixel_data, &data) && is_pixel_data;) {
        buffer_append(&compressed, data);
    }
    *inflater = ARENA_NEW(arena, struct png_inflater, 1);
    if (!*inflater || compressed.failed) {
        return FAIL_MEMORY(error);
    }
    struct inflate_state *state = &(*inflater)->state;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)compressed.data;
    state->avail_in = (uint32_t)compressed.size;
    return true;
}

bool png_inflater_next(struct png_inflater *inflater, struct text *chunk)
{
    struct inflate_state *state = &inflater->state;
    uint8_t *data = inflater->chunk + CHUNK_HEADER_BYTES;
    uint8_t *block = data;
    if (!inflater->has_begun) {
        *block++ = 0x78; /* deflate, with a window of 32 KiB */
        *block++ = 0x01;
        inflater->has_begun = true;
    }
    state->next_out = block + BLOCK_HEADER_BYTES;
    state->avail_out = BLOCK_BYTES;
    if (!state->next_in || state->block_state == ISAL_BLOCK_FINISH ||
        isal_inflate(state) != ISAL_DECOMP_OK) {
        return false;
    }
    uint32_t size = BLOCK_BYTES - state->avail_out;
    bool is_last = state->block_state == ISAL_BLOCK_FINISH;
    const uint8_t header[BLOCK_HEADER_BYTES] = {is_last, (uint8_t)size, (uint8_t)(size >> 8),
                                                (uint8_t)~size, (uint8_t)(~size >> 8)};
    memcpy(block, header, sizeof header);
    uint8_t *end = state->next_out;
    if (is_last) {
        png_save_uint_32(end, state->crc);
        end += CHECKSUM_BYTES;
    }
    png_save_uint_32(inflater->chunk, (png_uint_32)(end - data));
    memcpy(inflater->chunk + 4, "IDAT", 4); // NOLINT(bugprone-not-null-terminated-result)
    *chunk = text_between((const char *)inflater->chunk, (const char *)end + CHECKSUM_BYTES);
    return is_last || size == BLOCK_BYTES;
}
