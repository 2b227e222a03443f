#include "core/input/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/input/origin.h"

enum {
    GZIP_WRAPPER = 16, /* added to the window's bits */
    OUTPUT_BYTES = 64 << 10
};

struct gunzip {
    z_stream stream;
    bool is_between_members;
    char output[OUTPUT_BYTES];
};

static void close_stream(void *stream)
{
    inflateEnd(stream);
}

struct gunzip *gunzip_create(struct arena *arena)
{
    struct gunzip *gunzip = ARENA_NEW(arena, struct gunzip, 1);
    bool is_open = gunzip && inflateInit2(&gunzip->stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK &&
                   arena_defer(arena, close_stream, &gunzip->stream);
    return is_open ? gunzip : NULL;
}

bool gunzip_step(struct gunzip *gunzip, struct text *input, struct text *output,
                 struct error *error)
{
    z_stream *stream = &gunzip->stream;
    *output = TEXT("");
    if (gunzip->is_between_members) {
        while (input->size && input->data[0] == '\0') {
            *input = (struct text){input->data + 1, input->size - 1};
        }
        if (!input->size) {
            return true;
        }
        inflateReset(stream);
    }
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (uInt)input->size;
    stream->next_out = (Bytef *)gunzip->output;
    stream->avail_out = OUTPUT_BYTES;
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) {
        return FAIL_MEMORY(error);
    }
    if (status != Z_OK && status != Z_STREAM_END) {
        return FAIL_DAMAGED(error, stream->msg ? stream->msg : "the gzip data has no end");
    }
    gunzip->is_between_members = status == Z_STREAM_END;
    *input = (struct text){(const char *)stream->next_in, stream->avail_in};
    *output = (struct text){gunzip->output, OUTPUT_BYTES - stream->avail_out};
    return true;
}
