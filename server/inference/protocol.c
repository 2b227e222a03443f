#include "server/inference/protocol.h"

#include "server/inference/letterbox.h"

bool protocol_write_request(struct arena *arena, const struct inference *inference,
                            const struct image *image, struct model_request *message,
                            struct error *error)
{
    return inference->protocol == PROTOCOL_HUGGING_FACE
               ? hugging_face_write_request(arena, inference, image, message, error)
               : open_inference_write_request(arena, inference, image, message, error);
}

bool protocol_read_reply(struct arena *arena, const struct inference *inference,
                         const struct image *image, const struct model_reply *reply,
                         struct model_answer *answer, struct error *error)
{
    bool has_tensors = inference->protocol == PROTOCOL_OPEN_INFERENCE;
    bool read = has_tensors ? open_inference_read_reply(arena, inference, reply, answer, error)
                            : hugging_face_read_reply(arena, inference, reply, answer, error);
    if (!read || !answer_postprocess(arena, inference, answer, error)) {
        return false;
    }
    /* Duplicates were judged before this clips the boxes, as in a model's own post-processing. */
    for (size_t i = 0; has_tensors && inference->detects && i < answer->count; i++) {
        struct corners *box = &answer->predictions[i].box;
        *box =
            letterbox_box_to_image(&inference->input, image, inference->outputs.normalized, *box);
    }
    return true;
}
