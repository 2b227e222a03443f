/* A block is read, hashed and cut, each step under its own mutex. A thread takes the next mutex
 * before it lets go of the last, so blocks keep their order, and hashing, which is the slowest
 * step, never waits for the other two. */
#include "core/input/chunks.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>

#include "core/input/lines.h"

enum {
    HEADROOM = 16 << 10 /* before a block, for the start of its first record */
};

struct thread_buffer {
    char *data;
    size_t capacity;
};

/* What a thread has read, HEADROOM bytes into its buffer. */
struct read_block {
    struct thread_buffer buffer;
    size_t size;
    bool last;
};

struct chunk_pipeline {
    const struct context *context;
    struct stream *stream;
    const struct chunk_parser *parser;
    void *data;
    size_t block_bytes;
    atomic_bool ended;
    struct turns appending;

    pthread_mutex_t reading;
    pthread_mutex_t hashing;
    pthread_mutex_t cutting;    /* guards all below */
    struct thread_buffer carry; /* the start of a record that no block has finished yet */
    size_t carried;
    size_t searched; /* how many bytes `cut` last found no record in */
    size_t next_index;
    struct position position;
    size_t failed_index;
    struct error *error;
};

static bool reserve(const struct chunk_pipeline *pipeline, struct thread_buffer *buffer,
                    size_t size, struct error *error)
{
    return ARRAY_RESERVE(pipeline->context->arena, buffer->data, buffer->capacity,
                         size + STREAM_PADDING) ||
           FAIL_MEMORY(error);
}

static bool read_block(struct chunk_pipeline *pipeline, struct read_block *block,
                       struct text *unhashed, struct error *error)
{
    bool read = reserve(pipeline, &block->buffer, HEADROOM + pipeline->block_bytes, error) &&
                stream_read_unhashed(pipeline->stream, block->buffer.data + HEADROOM,
                                     pipeline->block_bytes, &block->size, unhashed, error);
    block->last = !read || block->size < pipeline->block_bytes;
    if (block->last) {
        atomic_store(&pipeline->ended, true);
    }
    return read;
}

static bool add_to_carry(struct chunk_pipeline *pipeline, const char *bytes, size_t size,
                         struct error *error)
{
    if (!reserve(pipeline, &pipeline->carry, pipeline->carried + size, error)) {
        return false;
    }
    memcpy(pipeline->carry.data + pipeline->carried, bytes, size);
    pipeline->carried += size;
    return true;
}

/* Finds how many of the bytes are whole records. A long record is searched again only once it has
 * doubled. */
static bool find_record_end(struct chunk_pipeline *pipeline, char *bytes, size_t size, bool last,
                            size_t *whole, struct error *error)
{
    size_t limit = pipeline->parser->record_limit;
    limit = limit ? limit : CHUNK_RECORD_LIMIT;
    *whole = 0;
    if (!last && size < 2 * pipeline->searched && size <= limit) {
        return true;
    }
    memset(bytes + size, 0, STREAM_PADDING);
    lines_normalise_ends(bytes, size, last);
    *whole = last ? size : pipeline->parser->cut(pipeline->data, (struct text){bytes, size});
    pipeline->searched = *whole ? 0 : size;
    return pipeline->searched <= limit ||
           FAIL_AS(error, ERROR_LIMIT,
                   "line %" PRIu64 ": a record is longer than %zu bytes, which is the limit",
                   pipeline->position.line, limit);
}

static void prepare_chunk(struct chunk_pipeline *pipeline, struct chunk *chunk)
{
    struct text bytes = text_between(chunk->begin, chunk->end);
    memset(chunk->end, 0, STREAM_PADDING);
    chunk->position = pipeline->position;
    chunk->newlines = text_count_newlines(bytes);
    pipeline->position = position_after(pipeline->position, bytes, chunk->newlines);
    pipeline->next_index++;
    if (pipeline->parser->prepare) {
        pipeline->parser->prepare(pipeline->data, chunk);
    }
}

/* Makes a chunk of the carry and the block, in the block's buffer. Its `begin` stays NULL if they
 * hold no whole record. */
static bool cut_chunk(struct chunk_pipeline *pipeline, struct read_block *block,
                      struct chunk *chunk, struct error *error)
{
    char *begin = block->buffer.data + HEADROOM;
    size_t size = pipeline->carried + block->size;
    bool is_long = pipeline->carried > HEADROOM;
    if (is_long) {
        if (!add_to_carry(pipeline, begin, block->size, error)) {
            return false;
        }
        begin = pipeline->carry.data;
    } else if (pipeline->carried) {
        begin = memcpy(begin - pipeline->carried, pipeline->carry.data, pipeline->carried);
    }
    size_t whole;
    if (!find_record_end(pipeline, begin, size, block->last, &whole, error)) {
        return false;
    }
    bool has_chunk = whole || block->last;
    if (is_long && !has_chunk) {
        return true;
    }
    if (is_long) {
        struct thread_buffer spare = block->buffer;
        block->buffer = pipeline->carry;
        pipeline->carry = spare;
    }
    pipeline->carried = 0;
    if (!add_to_carry(pipeline, begin + whole, size - whole, error)) {
        return false;
    }
    if (!has_chunk) {
        return true;
    }
    chunk->begin = begin;
    chunk->end = begin + whole;
    chunk->last = block->last;
    prepare_chunk(pipeline, chunk);
    return true;
}

static void lock_step(pthread_mutex_t *step)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (pthread_mutex_trylock(step) == 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(step);
}

static void go_to_next_step(pthread_mutex_t *from, pthread_mutex_t *to)
{
    lock_step(to);
    pthread_mutex_unlock(from);
}

/* The caller holds `cutting`. */
static void note_failure(struct chunk_pipeline *pipeline, size_t index, const struct error *error)
{
    atomic_store(&pipeline->ended, true);
    if (index < pipeline->failed_index) {
        pipeline->failed_index = index;
        error_set(pipeline->error, error->kind, "%s", error->message);
    }
}

static bool parse_and_append(struct chunk_pipeline *pipeline, const struct chunk *chunk,
                             size_t thread, struct error *error)
{
    const struct chunk_parser *parser = pipeline->parser;
    bool succeeded = parser->parse(pipeline->data, chunk, thread, error);
    return parser->append ? turns_append(&pipeline->appending, chunk->index, succeeded,
                                         parser->append, pipeline->data, thread, error)
                          : succeeded;
}

/* Takes one block through every step. False if there was none left. */
static bool run_block(struct chunk_pipeline *pipeline, struct read_block *block, size_t thread,
                      struct error *error)
{
    lock_step(&pipeline->reading);
    if (atomic_load(&pipeline->ended)) {
        pthread_mutex_unlock(&pipeline->reading);
        return false;
    }
    struct text unhashed;
    bool read = read_block(pipeline, block, &unhashed, error);

    go_to_next_step(&pipeline->reading, &pipeline->hashing);
    if (read) {
        stream_hash(pipeline->stream, unhashed);
    }

    go_to_next_step(&pipeline->hashing, &pipeline->cutting);
    struct chunk chunk = {.index = pipeline->next_index};
    if (pipeline->failed_index == SIZE_MAX &&
        !(read && cut_chunk(pipeline, block, &chunk, error))) {
        note_failure(pipeline, chunk.index, error);
        chunk.begin = NULL;
    }
    pthread_mutex_unlock(&pipeline->cutting);

    if (chunk.begin && !parse_and_append(pipeline, &chunk, thread, error)) {
        pthread_mutex_lock(&pipeline->cutting);
        note_failure(pipeline, chunk.index, error);
        pthread_mutex_unlock(&pipeline->cutting);
    }
    return true;
}

static bool run_thread(void *data, size_t index, size_t thread, struct error *error)
{
    (void)index;
    struct read_block block = {0};
    while (run_block(data, &block, thread, error)) {
    }
    return true;
}

bool chunks_parse(const struct context *context, struct stream *stream,
                  const struct chunk_parser *parser, void *data, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    uint64_t size = stream_size_hint(stream);
    bool is_short = size > 0 && size < CHUNK_BYTES;
    struct chunk_pipeline pipeline = {
        .context = &scratch,
        .stream = stream,
        .parser = parser,
        .data = data,
        .block_bytes = is_short ? size + 1 : CHUNK_BYTES,
        .appending = TURNS_START,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .hashing = PTHREAD_MUTEX_INITIALIZER,
        .cutting = PTHREAD_MUTEX_INITIALIZER,
        .position = stream_position(stream),
        .failed_index = SIZE_MAX,
        .error = error,
    };
    bool ran = parallel_for(context, is_short ? 1 : context_thread_count(context), run_thread,
                            &pipeline, error);
    pthread_mutex_destroy(&pipeline.reading);
    pthread_mutex_destroy(&pipeline.hashing);
    pthread_mutex_destroy(&pipeline.cutting);
    arena_destroy(scratch.arena);
    return ran && pipeline.failed_index == SIZE_MAX;
}

size_t chunks_cut_at_newline(void *data, struct text bytes)
{
    (void)data;
    const char *newline = memrchr(bytes.data, '\n', bytes.size);
    return newline ? (size_t)(newline + 1 - bytes.data) : 0;
}
