#include "server/inference/protocol.h"

bool protocol_write_request(struct arena *arena, const struct inference *inference,
                            const struct image *image, struct model_request *message,
                            struct error *error)
{
    return inference->protocol == PROTOCOL_HUGGING_FACE
               ? hugging_face_write_request(arena, inference, image, message, error)
               : open_inference_write_request(arena, inference, image, message, error);
}

bool protocol_read_reply(struct arena *arena, const struct inference *inference,
                         const struct image *image, struct text reply, struct model_answer *answer,
                         struct error *error)
{
    json_error_t fault;
    json_t *json = json_loadb(reply.data, reply.size, JSON_REJECT_DUPLICATES, &fault);
    if (!json) {
        return json_error_code(&fault) == json_error_out_of_memory
                   ? FAIL_MEMORY(error)
                   : FAIL(error, "it is not a JSON array or object (line %d, column %d)",
                          fault.line, fault.column);
    }
    if (!json_owned_by(arena, json)) {
        return FAIL_MEMORY(error);
    }
    bool read = inference->protocol == PROTOCOL_HUGGING_FACE
                    ? hugging_face_read_reply(arena, inference, json, answer, error)
                    : open_inference_read_reply(arena, inference, image, json, answer, error);
    return read && answer_postprocess(arena, inference, answer, error);
}
