/* Parses a stream on every thread in bounded memory. Each thread in turn reads, hashes and cuts the
 * next chunk, and then parses it while it is still in that thread's cache. */
#pragma once

#include "core/input/in_order.h"
#include "core/input/stream.h"

struct chunk {
    char *begin; /* the parser may write over the chunk */
    char *end;   /* STREAM_PADDING zero bytes follow */
    size_t index;
    struct position position; /* of `begin` */
    size_t newlines;
    bool last;
    size_t parser_state; /* set by `prepare`, for `parse` */
};

struct chunk_parser {
    /* In order, one at a time: how many of the bytes are whole records; 0 asks for more bytes. It
     * is not asked about the stream's last bytes, which make the last chunk. */
    size_t (*cut)(void *data, struct text bytes);
    /* Optional; in order, one at a time: sets the state that the chunk starts in. */
    void (*prepare)(void *data, struct chunk *chunk);
    /* In parallel. If several chunks fail, the earliest gives the error. */
    bool (*parse)(void *data, const struct chunk *chunk, size_t thread, struct error *error);
    /* Optional; after each chunk's parse, on the same thread. */
    append_task append;
    /* The longest record; a longer one is ERROR_LIMIT. 0 means CHUNK_RECORD_LIMIT. */
    size_t record_limit;
};

enum {
    CHUNK_BYTES = 256 << 10,
    CHUNK_RECORD_LIMIT = 64 << 20
};

/* Consumes the stream, in which a CR that ends a line on its own becomes LF. There is always a last
 * chunk, which may be empty. */
bool chunks_parse(const struct context *context, struct stream *stream,
                  const struct chunk_parser *parser, void *data, struct error *error);

/* A `cut` for formats with one record on a line. */
size_t chunks_cut_at_newline(void *data, struct text bytes);
