#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/input/chunks.h"
#include "core/input/ref.h"
#include "server/runtime/pool.h"

TestSuite(chunks, .timeout = TEST_SECONDS);

struct numbered_lines {
    const struct context *context;
    const char *encoding;
    size_t record_limit;
    atomic_size_t count;
};

/* Each line holds its own number. */
static bool check_lines(void *data, const struct chunk *chunk, size_t thread, struct error *error)
{
    (void)thread;
    struct numbered_lines *lines = data;
    uint64_t line = chunk->position.line;
    for (char *at = chunk->begin; at < chunk->end; at++, line++) {
        if (strtoull(at, &at, 10) != line) {
            return FAIL(error, "line %zu is wrong", (size_t)line);
        }
        atomic_fetch_add(&lines->count, 1);
    }
    return true;
}

static bool read_lines(void *data, struct stream *stream, struct error *error)
{
    struct numbered_lines *lines = data;
    struct chunk_parser parser = {chunks_cut_at_newline, NULL, check_lines, NULL,
                                  lines->record_limit};
    return (!lines->encoding || stream_convert_from(stream, lines->encoding, error)) &&
           chunks_parse(lines->context, stream, &parser, lines, error);
}

static struct text numbered(struct arena *arena, size_t count, size_t wrong_from)
{
    struct buffer out = {.arena = arena};
    buffer_puts(&out, "\xef\xbb\xbf");
    for (size_t line = 1; line <= count; line++) {
        buffer_printf(&out, line < count ? "%zu\n" : "%zu", line + (line >= wrong_from));
    }
    return buffer_text(&out);
}

static bool read_bytes(struct numbered_lines *lines, struct text bytes, struct source **source,
                       struct error *error)
{
    return source_of_bytes(lines->context, "input", bytes, source, error) &&
           source_read(lines->context, *source, read_lines, lines, error);
}

Test(chunks, every_line_is_seen_once_and_every_byte_hashed)
{
    struct executor *pool = pool_create(3);
    struct context context = {.arena = arena_create(SIZE_MAX, NULL), .executor = pool};
    const size_t counts[] = {0, 1, 1000, 50000, 400000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct numbered_lines lines = {.context = &context};
        struct text bytes = numbered(context.arena, counts[i], SIZE_MAX);
        struct source *source = NULL;
        struct digest expected;
        struct error error;
        cr_assert(read_bytes(&lines, bytes, &source, &error), "%s", error.message);
        cr_assert_eq(atomic_load(&lines.count), counts[i]);
        cr_assert(digest_of(bytes.data, bytes.size, &expected));
        cr_assert_arr_eq(source_record(source)->digest.bytes, expected.bytes, DIGEST_BYTES);
    }
    struct numbered_lines lines = {.context = &context};
    struct source *source;
    struct error error;
    cr_assert_not(read_bytes(&lines, numbered(context.arena, 400000, 200000), &source, &error));
    cr_assert_str_eq(error.message, "input: line 200000 is wrong");
    arena_destroy(context.arena);
    pool_destroy(pool);
}

Test(chunks, a_record_past_the_limit_is_refused)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    struct numbered_lines lines = {.context = &context, .record_limit = 1 << 20};
    struct buffer out = {.arena = context.arena};
    buffer_printf(&out, "1\n%*d\n", 5 << 20, 2);
    struct source *source;
    struct error error;
    cr_assert_not(read_bytes(&lines, buffer_text(&out), &source, &error));
    cr_assert_eq(error.kind, ERROR_LIMIT);
    cr_assert(strstr(error.message, "line 2"), "%s", error.message);
    arena_destroy(context.arena);
}

Test(chunks, a_named_encoding_is_converted_and_half_a_character_is_an_error)
{
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    struct text narrow = numbered(context.arena, 60000, SIZE_MAX);
    struct buffer wide = {.arena = context.arena};
    buffer_puts(&wide, "\xff\xfe");
    for (size_t i = 3; i < narrow.size; i++) {
        buffer_append(&wide, (struct text){(const char[]){narrow.data[i], 0}, 2});
    }
    struct numbered_lines lines = {.context = &context, .encoding = "utf-16"};
    struct source *source;
    struct error error;
    cr_assert(read_bytes(&lines, buffer_text(&wide), &source, &error), "%s", error.message);
    cr_assert_eq(atomic_load(&lines.count), 60000);
    wide.size--;
    cr_assert_not(read_bytes(&lines, buffer_text(&wide), &source, &error));
    cr_assert(strstr(error.message, "line 60000"), "%s", error.message);
    arena_destroy(context.arena);
}

struct ordered_output {
    size_t produced[8]; /* by thread */
    size_t appended;
    size_t failing;
};

static bool produce(void *data, size_t index, size_t thread, struct error *error)
{
    struct ordered_output *output = data;
    output->produced[thread] = index;
    return index != output->failing || FAIL(error, "task %zu", index);
}

static bool append_next(void *data, size_t thread, struct error *error)
{
    struct ordered_output *output = data;
    return output->produced[thread] == output->appended++ || FAIL(error, "out of order");
}

Test(chunks, output_is_appended_in_order_and_not_after_a_failure)
{
    struct executor *pool = pool_create(3);
    struct context context = {.executor = pool};
    struct error error;
    struct ordered_output whole = {.failing = SIZE_MAX};
    cr_assert(parallel_for_in_order(&context, 300, produce, append_next, &whole, &error));
    cr_assert_eq(whole.appended, 300);
    struct ordered_output cut = {.failing = 100};
    cr_assert_not(parallel_for_in_order(&context, 300, produce, append_next, &cut, &error));
    cr_assert_eq(cut.appended, 100);
    cr_assert_str_eq(error.message, "task 100");
    pool_destroy(pool);
}
