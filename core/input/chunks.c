/* The mutex orders everything sequential: reading, hashing, cutting, admitting and failing. */
#include "core/input/chunks.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>

#include "core/input/lines.h"

struct lane_buffer {
    char *data;
    size_t capacity;
};

struct pipeline {
    const struct work *work;
    struct stream *stream;
    const struct chunk_parser *parser;
    void *data;
    size_t chunk_bytes;

    pthread_mutex_t mutex;
    struct lane_buffer carry; /* the start of a record that the last chunk did not finish */
    size_t carried;
    size_t next_index;
    struct position position;
    bool ended;
    size_t failed_index;
    struct error *error;
};

static bool reserve(const struct pipeline *pipeline, struct lane_buffer *buffer, size_t size,
                    struct error *error)
{
    return ARRAY_RESERVE(pipeline->work->arena, buffer->data, buffer->capacity,
                         size + STREAM_PADDING) ||
           FAIL_MEMORY(error);
}

/* Reads on after the `*size` bytes in the buffer until they hold a whole record. */
static bool read_records(struct pipeline *pipeline, struct lane_buffer *buffer, size_t *size,
                         size_t *whole, struct error *error)
{
    size_t limit = pipeline->parser->record_limit;
    limit = limit ? limit : CHUNK_RECORD_LIMIT;
    for (size_t wanted = pipeline->chunk_bytes;; wanted = *size) {
        size_t got;
        if (!reserve(pipeline, buffer, *size + wanted, error) ||
            !stream_read(pipeline->stream, buffer->data + *size, wanted, &got, error)) {
            return false;
        }
        *size += got;
        memset(buffer->data + *size, 0, STREAM_PADDING);
        pipeline->ended = got < wanted;
        lines_mend_ends(buffer->data, *size, pipeline->ended);
        *whole = pipeline->ended
                     ? *size
                     : pipeline->parser->cut(pipeline->data, (struct text){buffer->data, *size});
        if (*whole || pipeline->ended) {
            return true;
        }
        if (*size > limit) {
            return FAIL_AS(error, ERROR_LIMIT,
                           "line %" PRIu64
                           ": a record is longer than %zu bytes, which is the limit",
                           pipeline->position.line, limit);
        }
    }
}

static bool take_chunk(struct pipeline *pipeline, struct lane_buffer *buffer, struct chunk *chunk,
                       struct error *error)
{
    size_t size = pipeline->carried;
    size_t whole;
    if (!reserve(pipeline, buffer, size + pipeline->chunk_bytes, error) ||
        !reserve(pipeline, &pipeline->carry, 0, error)) {
        return false;
    }
    memcpy(buffer->data, pipeline->carry.data, size);
    if (!read_records(pipeline, buffer, &size, &whole, error) ||
        !reserve(pipeline, &pipeline->carry, size - whole, error)) {
        return false;
    }
    pipeline->carried = size - whole;
    memcpy(pipeline->carry.data, buffer->data + whole, pipeline->carried);
    memset(buffer->data + whole, 0, STREAM_PADDING);

    struct text bytes = {buffer->data, whole};
    chunk->begin = buffer->data;
    chunk->end = buffer->data + whole;
    chunk->position = pipeline->position;
    chunk->newlines = text_count_newlines(bytes);
    chunk->last = pipeline->ended;
    pipeline->position = position_after(pipeline->position, bytes, chunk->newlines);
    return !pipeline->parser->admit || pipeline->parser->admit(pipeline->data, chunk, error);
}

/* Hashing is the narrowest step, and stands idle while a sleeping lane is woken for its turn. So a
 * lane stays awake for about as long as a turn lasts, giving way to any thread with work to do. */
static void await_turn(struct pipeline *pipeline)
{
    enum {
        TRIES = 500
    };
    for (int i = 0; i < TRIES; i++) {
        if (pthread_mutex_trylock(&pipeline->mutex) == 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&pipeline->mutex);
}

static bool run_lane(void *data, size_t index, size_t lane, struct error *error)
{
    (void)index;
    struct pipeline *pipeline = data;
    struct lane_buffer buffer = {0};
    pthread_mutex_lock(&pipeline->mutex);
    while (!pipeline->ended) {
        struct chunk chunk = {.index = pipeline->next_index++};
        bool parsed = take_chunk(pipeline, &buffer, &chunk, error);
        if (parsed) {
            pthread_mutex_unlock(&pipeline->mutex);
            parsed = pipeline->parser->parse(pipeline->data, &chunk, lane, error);
            await_turn(pipeline);
        }
        if (!parsed && chunk.index < pipeline->failed_index) {
            pipeline->ended = true;
            pipeline->failed_index = chunk.index;
            error_set(pipeline->error, error->kind, "%s", error->message);
        }
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return true;
}

bool chunks_parse(const struct work *work, struct stream *stream, const struct chunk_parser *parser,
                  void *data, struct error *error)
{
    struct work scratch;
    if (!work_scratch(work, &scratch, error)) {
        return false;
    }
    uint64_t size = stream_size_hint(stream);
    bool is_short = size > 0 && size < CHUNK_BYTES;
    struct pipeline pipeline = {
        .work = &scratch,
        .stream = stream,
        .parser = parser,
        .data = data,
        .chunk_bytes = is_short ? size + 1 : CHUNK_BYTES,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .position = stream_position(stream),
        .failed_index = SIZE_MAX,
        .error = error,
    };
    bool ran = work_each(work, is_short ? 1 : work_lanes(work), run_lane, &pipeline, error);
    pthread_mutex_destroy(&pipeline.mutex);
    arena_destroy(scratch.arena);
    return ran && pipeline.failed_index == SIZE_MAX;
}

size_t chunks_cut_at_newline(void *data, struct text bytes)
{
    (void)data;
    const char *newline = memrchr(bytes.data, '\n', bytes.size);
    return newline ? (size_t)(newline + 1 - bytes.data) : 0;
}
