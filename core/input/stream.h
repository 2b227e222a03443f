/* One file's bytes, in order: decompressed (gzip, zstd), without a UTF-8 byte-order mark, and
 * hashed as they are read. Streams come from a source. Their errors do not name the input. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

/* This many zero bytes follow what stream_read_all() and chunks give, so scanners may overread. */
enum {
    STREAM_PADDING = 128
};

struct stream;

typedef bool (*stream_reader)(void *data, struct stream *stream, struct error *error);

/* The next `size` bytes, or fewer at the end, without consuming them. Valid until the next call,
 * and followed by STREAM_PADDING readable bytes. */
bool stream_peek(struct stream *stream, size_t size, struct text *head, struct error *error);

/* Consumes bytes that were peeked at. */
void stream_skip(struct stream *stream, size_t size);

/* Fills the buffer; `*size` is below `capacity` only at the end. */
bool stream_read(struct stream *stream, void *buffer, size_t capacity, size_t *size,
                 struct error *error);

/* The same, but it may leave the hashing of some bytes to stream_hash(), which can run beside the
 * next such read. Each `unhashed` must get there unchanged and in order. */
bool stream_read_unhashed(struct stream *stream, void *buffer, size_t capacity, size_t *size,
                          struct text *unhashed, struct error *error);
void stream_hash(struct stream *stream, struct text unhashed);

/* The rest, in `arena`. More than `limit` bytes is ERROR_LIMIT. */
bool stream_read_all(struct stream *stream, struct arena *arena, size_t limit, struct text *all,
                     struct error *error);

/* From here on, converts from `encoding` (an iconv name) to UTF-8. */
bool stream_convert_from(struct stream *stream, const char *encoding, struct error *error);

/* The file's size if it is known and not compressed, else 0. Only a hint: files can change. */
uint64_t stream_size_hint(const struct stream *stream);

/* Where the next byte is, counting from 1, if all before it were skipped. */
struct position {
    uint64_t line;
    uint64_t column;
};
struct position stream_position(const struct stream *stream);

/* The position after `text`, which holds that many newlines. */
struct position position_after(struct position start, struct text text, size_t newlines);
