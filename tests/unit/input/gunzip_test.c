#include <criterion/criterion.h>
#include <zlib.h>

#include "core/base/buffer.h"
#include "core/base/random.h"
#include "core/input/gunzip.h"

TestSuite(gunzip, .timeout = TEST_SECONDS);

/* A member as zlib writes it, with any of the optional header fields. */
static void add_member(struct random *random, struct buffer *plain, struct buffer *packed)
{
    size_t start = plain->size;
    for (uint32_t rows = random_below(random, random_below(random, 4) ? 30 : 30000); rows; rows--) {
        buffer_printf(plain, "%u,north\n", random_below(random, 1000));
    }
    uint32_t fields = random_below(random, 8);
    gz_header header = {.extra = fields & 1 ? (Bytef *)"BC\2\0ab" : NULL,
                        .extra_len = 6,
                        .name = fields & 2 ? (Bytef *)"predictions.csv" : NULL,
                        .comment = fields & 4 ? (Bytef *)"made for a test" : NULL};
    static Bytef member[1 << 19];
    z_stream stream = {.next_in = (Bytef *)buffer_text(plain).data + start,
                       .avail_in = plain->size - start,
                       .next_out = member,
                       .avail_out = sizeof member};
    deflateInit2(&stream, (int)random_below(random, 7), Z_DEFLATED, MAX_WBITS + 16, 8, 0);
    deflateSetHeader(&stream, &header);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer_append(packed, (struct text){(const char *)member, stream.total_out});
    deflateEnd(&stream);
}

static bool unpack_in_pieces(struct random *random, struct text packed, struct buffer *plain)
{
    struct gunzip *gunzip = gunzip_create(plain->arena);
    uint32_t longest = 1 + random_below(random, random_below(random, 2) ? 20 : 5000);
    struct text piece = {packed.data, 0};
    struct error error;
    for (;;) {
        if (!piece.size) {
            size_t left = (size_t)(packed.data + packed.size - piece.data);
            size_t size = 1 + random_below(random, longest);
            piece.size = size < left ? size : left;
        }
        bool is_at_end = !piece.size;
        struct text output;
        if (!gunzip_step(gunzip, &piece, &output, &error)) {
            return false;
        }
        buffer_append(plain, output);
        if (is_at_end && !output.size) {
            return true;
        }
    }
}

Test(gunzip, members_are_read_whole_however_they_arrive_and_a_cut_or_wrong_one_is_refused)
{
    struct random random = {11};
    for (int round = 0; round < 300; round++) {
        struct arena *arena = arena_create(SIZE_MAX, NULL);
        struct buffer plain = {.arena = arena};
        struct buffer packed = {.arena = arena};
        struct buffer unpacked = {.arena = arena};
        for (uint32_t members = 1 + random_below(&random, 3); members; members--) {
            add_member(&random, &plain, &packed);
        }
        struct text whole = buffer_text(&packed);
        cr_assert(unpack_in_pieces(&random, whole, &unpacked), "round %d", round);
        cr_assert(text_equal(buffer_text(&unpacked), buffer_text(&plain)), "round %d", round);

        struct text cut = {whole.data, whole.size - 1 - random_below(&random, 19)};
        cr_assert_not(unpack_in_pieces(&random, cut, &unpacked), "round %d", round);
        ((char *)whole.data)[whole.size - 1 - random_below(&random, 8)] ^= 1;
        cr_assert_not(unpack_in_pieces(&random, whole, &unpacked), "round %d", round);
        arena_destroy(arena);
    }
}
