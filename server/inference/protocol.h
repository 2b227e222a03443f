/* The forms in which an image goes to a model and its answer comes back. */
#pragma once

#include "server/inference/answer.h"

struct question {
    struct text body;
    const char *headers[3]; /* ends with NULL */
};

/* Fails only when memory is short. */
bool protocol_ask(struct arena *arena, const struct inference *inference, const struct image *image,
                  struct question *question, struct error *error);

/* Reads and settles the answer about `image`, of which only the size is used. A reply that is not
 * in the protocol's form is ERROR_INPUT. */
bool protocol_read(struct arena *arena, const struct inference *inference,
                   const struct image *image, struct text reply, struct answer *answer,
                   struct error *error);

/* The halves of each protocol, for protocol.c. */

bool hugging_face_ask(struct arena *arena, const struct inference *inference,
                      const struct image *image, struct question *question, struct error *error);
bool hugging_face_read(struct arena *arena, const struct inference *inference, const json_t *reply,
                       struct answer *answer, struct error *error);

bool open_inference_ask(struct arena *arena, const struct inference *inference,
                        const struct image *image, struct question *question, struct error *error);
bool open_inference_read(struct arena *arena, const struct inference *inference,
                         const struct image *image, const json_t *reply, struct answer *answer,
                         struct error *error);
