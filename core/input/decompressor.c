#include "core/input/decompressor.h"

#include <sys/param.h>
#include <zstd.h>

#include "core/input/gunzip.h"

enum {
    BLOCK_BYTES = 128 << 10
};

/* pzstd starts with a skippable frame. */
static bool is_zstd(struct text head)
{
    return text_starts_with(head, "\x28\xb5\x2f\xfd") ||
           (head.size >= 4 && (head.data[0] & 0xf0) == 0x50 &&
            memcmp(head.data + 1, "\x2a\x4d\x18", 3) == 0);
}

/* As gunzip_step(). */
static bool zstd_step(struct compression_layer *layer, struct text *input, struct error *error)
{
    if (!input->size && !layer->in_frame) {
        return true;
    }
    ZSTD_inBuffer in = {input->data, input->size, 0};
    ZSTD_outBuffer out = {layer->block, BLOCK_BYTES, 0};
    size_t status = ZSTD_decompressStream(layer->zstd, &out, &in);
    if (ZSTD_isError(status)) {
        return FAIL_DAMAGED(error, ZSTD_getErrorName(status));
    }
    layer->in_frame = status != 0;
    layer->pending = (struct text){layer->block, out.pos};
    *input = (struct text){input->data + in.pos, in.size - in.pos};
    return in.size || out.pos || !layer->in_frame ||
           FAIL_DAMAGED(error, "the zstd data has no end");
}

static bool read_stored(struct decompressor *decompressor, struct error *error)
{
    struct compression_layer *layer = &decompressor->layers[0];
    layer->pending.data = layer->block;
    if (!stored_bytes_read(decompressor->stored, layer->block, decompressor->block_size,
                           &layer->pending.size, error)) {
        return false;
    }
    if (decompressor->hasher) {
        hasher_add(decompressor->hasher, layer->block, layer->pending.size);
    }
    return true;
}

/* Leaves the layer without pending bytes only at its end. */
static bool refill(struct decompressor *decompressor, size_t depth, struct error *error)
{
    struct compression_layer *layer = &decompressor->layers[depth];
    for (bool at_end = false; !layer->pending.size && !at_end;) {
        if (!context_may_continue(decompressor->context, error)) {
            return false;
        }
        if (depth == 0) {
            return read_stored(decompressor, error);
        }
        if (!refill(decompressor, depth - 1, error)) {
            return false;
        }
        struct text *input = &layer[-1].pending;
        at_end = input->size == 0;
        if (!(layer->gunzip ? gunzip_step(layer->gunzip, input, &layer->pending, error)
                            : zstd_step(layer, input, error))) {
            return false;
        }
    }
    return true;
}

static void close_zstd(void *zstd)
{
    ZSTD_freeDCtx(zstd);
}

static bool start_layer(struct arena *arena, struct compression_layer *layer, bool gzip)
{
    if (gzip) {
        return (layer->gunzip = gunzip_create(arena));
    }
    return (layer->block = arena_alloc(arena, BLOCK_BYTES, 1)) &&
           (layer->zstd = ZSTD_createDCtx()) && arena_defer(arena, close_zstd, layer->zstd);
}

bool decompressor_open(struct arena *arena, struct decompressor *decompressor, struct error *error)
{
    uint64_t size = decompressor->stored->size;
    decompressor->block_size = size && size < BLOCK_BYTES ? size : BLOCK_BYTES;
    decompressor->layers[0].block = arena_alloc(arena, decompressor->block_size, 1);
    if (!decompressor->layers[0].block) {
        return FAIL_MEMORY(error);
    }
    while (refill(decompressor, decompressor->depth, error)) {
        struct text head = decompressor->layers[decompressor->depth].pending;
        if (!is_gzip(head) && !is_zstd(head)) {
            return true;
        }
        if (decompressor->depth == COMPRESSION_DEPTH_LIMIT) {
            return FAIL_AS(error, ERROR_LIMIT, "it is compressed more than %d times over",
                           COMPRESSION_DEPTH_LIMIT);
        }
        if (!start_layer(arena, &decompressor->layers[++decompressor->depth], is_gzip(head))) {
            return FAIL_MEMORY(error);
        }
    }
    return false;
}

bool decompressor_next(struct decompressor *decompressor, size_t most, struct text *bytes,
                       struct error *error)
{
    if (!refill(decompressor, decompressor->depth, error)) {
        return false;
    }
    struct text *pending = &decompressor->layers[decompressor->depth].pending;
    *bytes = (struct text){pending->size ? pending->data : "", MIN(pending->size, most)};
    *pending = (struct text){bytes->data + bytes->size, pending->size - bytes->size};
    return true;
}
