/* Stored bytes pass through the hasher, the decompressor, iconv if asked for, and `peeked`. */
#include "core/input/stream.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <sys/param.h>

#include "core/input/decompressor.h"

enum {
    UNCONVERTED_BYTES = 64 << 10,
    LONGEST_CHARACTER = 8
};

/* Bytes that have been produced and not yet consumed. */
struct byte_window {
    char *data;
    size_t start;
    size_t end;
    size_t capacity;
};

struct stream {
    const struct context *context;
    struct arena *arena;
    struct expansion *expansion;
    struct decompressor decompressor;
    bool defers_hashing;
    bool decoded_all;
    struct byte_window peeked;
    struct position position;

    const char *encoding; /* NULL while there is nothing to convert */
    iconv_t converter;
    struct byte_window unconverted;
    uint64_t converted_lines;
};

static size_t window_size(const struct byte_window *window)
{
    return window->end - window->start;
}

/* Moves the bytes to the front, and makes room for `size` in all and the padding. */
static bool window_reserve(struct arena *arena, struct byte_window *window, size_t size)
{
    if (window->start) {
        memmove(window->data, window->data + window->start, window_size(window));
        window->end -= window->start;
        window->start = 0;
    }
    return ARRAY_RESERVE(arena, window->data, window->capacity, size + STREAM_PADDING);
}

void stream_hash(struct stream *stream, struct text unhashed)
{
    if (unhashed.size && stream->decompressor.hasher) {
        hasher_add(stream->decompressor.hasher, unhashed.data, unhashed.size);
    }
}

/* Whether bytes can now be read straight into the caller's buffer, which saves a copy. */
static bool is_direct(const struct stream *stream)
{
    return stream->decompressor.depth == 0 && !stream->decompressor.layers[0].pending.size;
}

/* Some bytes, or none at the end. */
static bool read_decoded(struct stream *stream, char *buffer, size_t capacity, size_t *size,
                         struct error *error)
{
    *size = 0;
    if (stream->decoded_all) {
        return true;
    }
    if (is_direct(stream)) {
        if (!stored_bytes_read(stream->decompressor.stored, buffer, capacity, size, error)) {
            return false;
        }
        if (!stream->defers_hashing) {
            stream_hash(stream, (struct text){buffer, *size});
        }
    } else {
        struct text bytes;
        if (!decompressor_next(&stream->decompressor, capacity, &bytes, error)) {
            return false;
        }
        memcpy(buffer, bytes.data, bytes.size);
        *size = bytes.size;
    }
    stream->decoded_all = *size == 0;
    return context_may_continue(stream->context, error) &&
           expansion_add(stream->expansion, *size, error);
}

/* Appends some converted bytes to `peeked`, or none at the end. */
static bool convert_more(struct stream *stream, size_t *size, struct error *error)
{
    struct byte_window *in = &stream->unconverted;
    struct byte_window *out = &stream->peeked;
    size_t room = window_size(in) + UNCONVERTED_BYTES;
    size_t got;
    if (!window_reserve(stream->arena, in, room) ||
        !window_reserve(stream->arena, out, window_size(out) + room * LONGEST_CHARACTER)) {
        return FAIL_MEMORY(error);
    }
    if (!read_decoded(stream, in->data + in->end, UNCONVERTED_BYTES, &got, error)) {
        return false;
    }
    in->end += got;
    char *from = in->data;
    char *to = out->data + out->end;
    size_t from_left = in->end;
    size_t to_left = room * LONGEST_CHARACTER;
    bool stopped = iconv(stream->converter, &from, &from_left, &to, &to_left) == (size_t)-1;
    bool is_invalid = stopped && (errno != EINVAL || stream->decoded_all);
    struct text converted = text_between(out->data + out->end, to);
    stream->converted_lines += text_count_newlines(converted);
    if (is_invalid) {
        return FAIL(error, "line %" PRIu64 ": the text is not in the encoding \"%s\"",
                    stream->position.line + stream->converted_lines, stream->encoding);
    }
    in->start = in->end - from_left;
    out->end += *size = converted.size;
    return *size || stream->decoded_all || convert_more(stream, size, error);
}

/* Appends up to `wanted` bytes to `peeked`, or more when converting, or none at the end. */
static bool peek_more(struct stream *stream, size_t wanted, size_t *size, struct error *error)
{
    struct byte_window *peeked = &stream->peeked;
    if (stream->encoding) {
        return convert_more(stream, size, error);
    }
    if (!window_reserve(stream->arena, peeked, window_size(peeked) + wanted)) {
        return FAIL_MEMORY(error);
    }
    if (!read_decoded(stream, peeked->data + peeked->end, wanted, size, error)) {
        return false;
    }
    peeked->end += *size;
    return true;
}

bool stream_peek(struct stream *stream, size_t size, struct text *head, struct error *error)
{
    struct byte_window *peeked = &stream->peeked;
    for (size_t got = 1; got && window_size(peeked) < size;) {
        /* Grows in steps, so that a long peek at a short file allocates little. */
        size_t step = window_size(peeked) + 1024;
        size_t missing = size - window_size(peeked);
        if (!peek_more(stream, MIN(missing, step), &got, error)) {
            return false;
        }
    }
    memset(peeked->data + peeked->end, 0, STREAM_PADDING);
    *head = (struct text){peeked->data + peeked->start, MIN(window_size(peeked), size)};
    return true;
}

struct position position_after(struct position start, struct text text, size_t newlines)
{
    if (!newlines) {
        return (struct position){start.line, start.column + text.size};
    }
    const char *last = memrchr(text.data, '\n', text.size);
    return (struct position){start.line + newlines, (uint64_t)(text.data + text.size - last)};
}

void stream_skip(struct stream *stream, size_t size)
{
    struct text skipped = {stream->peeked.data + stream->peeked.start, size};
    size_t newlines = text_count_newlines(skipped);
    stream->position = position_after(stream->position, skipped, newlines);
    stream->converted_lines -= stream->encoding ? newlines : 0;
    stream->peeked.start += size;
}

bool stream_read(struct stream *stream, void *buffer, size_t capacity, size_t *size,
                 struct error *error)
{
    struct byte_window *peeked = &stream->peeked;
    char *out = buffer;
    size_t got = 1;
    for (*size = 0; got && *size < capacity; *size += got) {
        size_t wanted = capacity - *size;
        if (!window_size(peeked) && !stream->encoding) {
            if (!read_decoded(stream, out + *size, wanted, &got, error)) {
                return false;
            }
            continue;
        }
        if (!window_size(peeked) && !convert_more(stream, &got, error)) {
            return false;
        }
        got = MIN(window_size(peeked), wanted);
        memcpy(out + *size, peeked->data + peeked->start, got);
        peeked->start += got;
    }
    return true;
}

bool stream_read_unhashed(struct stream *stream, void *buffer, size_t capacity, size_t *size,
                          struct text *unhashed, struct error *error)
{
    size_t peeked = window_size(&stream->peeked);
    stream->defers_hashing = is_direct(stream) && !stream->encoding;
    bool read = stream_read(stream, buffer, capacity, size, error);
    size_t hashed = stream->defers_hashing && peeked < *size ? peeked : *size;
    *unhashed = (struct text){(char *)buffer + hashed, *size - hashed};
    stream->defers_hashing = false;
    return read;
}

bool stream_read_all(struct stream *stream, struct arena *arena, size_t limit, struct text *all,
                     struct error *error)
{
    char *data = NULL;
    size_t capacity = 0;
    size_t size = 0;
    size_t wanted = stream_size_hint(stream) ? stream_size_hint(stream) + 1 : 4096;
    for (;; wanted = size) {
        size_t got;
        wanted = wanted > limit - size ? limit - size + 1 : wanted;
        if (!ARRAY_RESERVE(arena, data, capacity, size + wanted + STREAM_PADDING)) {
            return FAIL_MEMORY(error);
        }
        if (!stream_read(stream, data + size, wanted, &got, error)) {
            return false;
        }
        size += got;
        if (size > limit) {
            return FAIL_AS(error, ERROR_LIMIT, "it is larger than %zu bytes, which is the limit",
                           limit);
        }
        if (got < wanted) {
            *all = (struct text){data, size};
            return true;
        }
    }
}

static bool skip_byte_order_mark(struct stream *stream, struct error *error)
{
    struct text head;
    if (!stream_peek(stream, 3, &head, error)) {
        return false;
    }
    stream->peeked.start += text_is(head, "\xef\xbb\xbf") ? head.size : 0;
    return true;
}

static void close_converter(void *converter)
{
    iconv_close(converter);
}

/* Users know encodings by Python's names, a few of which iconv lacks. */
static const char *iconv_name(const char *encoding)
{
    static const char *const names[][2] = {{"latin-1", "latin1"},
                                           {"utf-8-sig", "utf-8"},
                                           {"utf-16-le", "utf-16le"},
                                           {"utf-16-be", "utf-16be"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal_any_case(text_of(encoding), text_of(names[i][0]))) {
            return names[i][1];
        }
    }
    return encoding;
}

bool stream_convert_from(struct stream *stream, const char *encoding, struct error *error)
{
    /* A suffix such as //IGNORE would drop bytes silently. */
    bool is_name = encoding[0] && !strchr(encoding, '/');
    if (is_name) {
        stream->converter = iconv_open("UTF-8", iconv_name(encoding));
    }
    if (!is_name || (intptr_t)stream->converter == -1) {
        return FAIL(error,
                    "the encoding \"%.60s\" is not known; try \"windows-1252\" or \"utf-16\"",
                    encoding);
    }
    if (!arena_defer(stream->arena, close_converter, stream->converter)) {
        return FAIL_MEMORY(error);
    }
    stream->encoding = encoding;
    stream->unconverted = stream->peeked;
    stream->peeked = (struct byte_window){0};
    return skip_byte_order_mark(stream, error);
}

uint64_t stream_size_hint(const struct stream *stream)
{
    return stream->decompressor.depth || stream->encoding ? 0 : stream->decompressor.stored->size;
}

struct position stream_position(const struct stream *stream)
{
    return stream->position;
}

bool stream_run(const struct context *context, struct stored_bytes *stored,
                struct expansion *expansion, stream_reader read, void *data, struct digest *digest,
                struct error *error)
{
    struct stream stream = {
        .context = context,
        .arena = arena_scratch(context->arena),
        .expansion = expansion,
        .decompressor = {.context = context,
                         .stored = stored,
                         .hasher = digest ? hasher_start() : NULL},
        .position = {1, 1},
    };
    bool succeeded =
        (stream.arena && (!digest || stream.decompressor.hasher)) || FAIL_MEMORY(error);
    succeeded = succeeded && decompressor_open(stream.arena, &stream.decompressor, error) &&
                skip_byte_order_mark(&stream, error) && read(data, &stream, error) &&
                (!digest || stream.decoded_all ||
                 stored_bytes_hash_rest(context, stored, stream.decompressor.hasher, error));
    if (stream.decompressor.hasher) {
        hasher_finish(stream.decompressor.hasher, digest);
    }
    arena_destroy(stream.arena);
    return succeeded;
}
