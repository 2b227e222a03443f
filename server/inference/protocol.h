/* Encodes an image as a request, and decodes the reply, in the job's protocol. */
#pragma once

#include "server/inference/answer.h"

struct model_request {
    struct text body;
    const char *headers[3]; /* ends with NULL */
};

struct model_reply {
    struct text body;
    size_t json_size; /* what follows the JSON is binary tensor data */
};

/* Fails only when memory is short. */
bool protocol_write_request(struct arena *arena, const struct inference *inference,
                            const struct image *image, struct model_request *message,
                            struct error *error);

/* Reads and post-processes the answer about `image`, of which only the size is used. Boxes come out
 * in its pixels. A reply that is not in the protocol's form is ERROR_INPUT. */
bool protocol_read_reply(struct arena *arena, const struct inference *inference,
                         const struct image *image, const struct model_reply *reply,
                         struct model_answer *answer, struct error *error);

/* Each protocol's encoder and decoder, for protocol.c. */

bool hugging_face_write_request(struct arena *arena, const struct inference *inference,
                                const struct image *image, struct model_request *message,
                                struct error *error);
bool hugging_face_read_reply(struct arena *arena, const struct inference *inference,
                             const struct model_reply *reply, struct model_answer *answer,
                             struct error *error);

bool open_inference_write_request(struct arena *arena, const struct inference *inference,
                                  const struct image *image, struct model_request *message,
                                  struct error *error);
bool open_inference_read_reply(struct arena *arena, const struct inference *inference,
                               const struct model_reply *reply, struct model_answer *answer,
                               struct error *error);
