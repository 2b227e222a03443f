#include "core/input/gunzip.h"

#include <isa-l/igzip_lib.h>

#include "core/input/stored_bytes.h"

enum {
    OUTPUT_BYTES = 64 << 10
};

enum gunzip_stage {
    BETWEEN_MEMBERS,
    IN_HEADER,
    IN_DATA
};

struct gunzip {
    enum gunzip_stage stage;
    /* Kept here because isal_inflate() forgets a header that spans two inputs. */
    struct isal_gzip_header header;
    struct inflate_state state;
    uint8_t output[OUTPUT_BYTES];
};

struct gunzip *gunzip_create(struct arena *arena)
{
    return ARENA_NEW(arena, struct gunzip, 1);
}

static void start_member(struct gunzip *gunzip)
{
    isal_inflate_init(&gunzip->state);
    isal_gzip_header_init(&gunzip->header);
    gunzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gunzip->stage = IN_HEADER;
}

static int advance(struct gunzip *gunzip)
{
    if (gunzip->stage == IN_HEADER) {
        int status = isal_read_gzip_header(&gunzip->state, &gunzip->header);
        gunzip->stage = status == ISAL_DECOMP_OK ? IN_DATA : IN_HEADER;
        return status == ISAL_END_INPUT ? ISAL_DECOMP_OK : status;
    }
    int status = isal_inflate(&gunzip->state);
    gunzip->stage = gunzip->state.block_state == ISAL_BLOCK_FINISH ? BETWEEN_MEMBERS : IN_DATA;
    return status;
}

bool gunzip_step(struct gunzip *gunzip, struct text *input, struct text *output,
                 struct error *error)
{
    struct inflate_state *state = &gunzip->state;
    *output = TEXT("");
    if (gunzip->stage == BETWEEN_MEMBERS) {
        while (input->size && input->data[0] == '\0') {
            *input = (struct text){input->data + 1, input->size - 1};
        }
        if (!input->size) {
            return true;
        }
        start_member(gunzip);
    }
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)input->size;
    state->next_out = gunzip->output;
    state->avail_out = OUTPUT_BYTES;
    int status = advance(gunzip);
    if (status != ISAL_DECOMP_OK) {
        return FAIL_DAMAGED(error, status == ISAL_INCORRECT_CHECKSUM ? "a gzip checksum is wrong"
                                                                     : "invalid gzip data");
    }
    *output = (struct text){(const char *)gunzip->output, OUTPUT_BYTES - state->avail_out};
    if (!input->size && !output->size && gunzip->stage != BETWEEN_MEMBERS) {
        return FAIL_DAMAGED(error, "the gzip data has no end");
    }
    *input = (struct text){(const char *)state->next_in, state->avail_in};
    return true;
}
