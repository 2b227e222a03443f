/* The Hugging Face tasks object-detection and image-classification
 * (huggingface.co/docs/inference-providers/tasks). The image goes as raw bytes, or as base64 in
 * JSON when there are parameters. */
#include "server/inference/protocol.h"

#include "core/base/json_writer.h"
bool hugging_face_write_request(struct arena *arena, const struct inference *inference,
                                const struct image *image, struct model_request *message,
                                struct error *error)
{
    struct text file;
    if (!image_encode(arena, image, inference->encoding, &file, error)) {
        return false;
    }
    const char *type = inference->encoding == ENCODING_PNG ? "Content-Type: image/png"
                                                           : "Content-Type: image/jpeg";
    *message = (struct model_request){file, {type, "Accept: application/json"}};
    if (json_object_size(inference->parameters) == 0) {
        return true;
    }
    struct buffer body = {.arena = arena};
    json_begin_object(&body, NULL);
    json_add_base64(&body, "inputs", file);
    json_add_key(&body, TEXT("parameters"));
    json_write(&body, inference->parameters, 0);
    json_end_object(&body);
    message->body = buffer_text(&body);
    message->headers[0] = "Content-Type: application/json";
    return !body.failed || FAIL_MEMORY(error);
}

static bool read_number(const json_t *object, const char *key, double *number, struct error *error)
{
    const json_t *value = json_object_get(object, key);
    *number = json_number_value(value);
    return json_is_number(value) || FAIL(error, "\"%s\" is missing or not a number", key);
}

static bool read_box(const json_t *box, struct corners *corners, struct error *error)
{
    if (!json_is_object(box)) {
        return FAIL(error, "\"box\" is missing or not an object");
    }
    return read_number(box, "xmin", &corners->left, error) &&
           read_number(box, "ymin", &corners->top, error) &&
           read_number(box, "xmax", &corners->right, error) &&
           read_number(box, "ymax", &corners->bottom, error);
}

bool hugging_face_read_reply(struct arena *arena, const struct inference *inference,
                             const struct model_reply *message, struct model_answer *answer,
                             struct error *error)
{
    json_error_t problem;
    json_t *reply =
        json_loadb(message->body.data, message->body.size, JSON_REJECT_DUPLICATES, &problem);
    if (!reply && json_error_code(&problem) != json_error_out_of_memory) {
        return FAIL(error, "it is not a JSON array or object (line %d, column %d)", problem.line,
                    problem.column);
    }
    if (!json_owned_by(arena, reply)) {
        return FAIL_MEMORY(error);
    }
    if (!json_is_array(reply)) {
        return FAIL(error, "it is not a list of {\"label\", \"score\"%s}",
                    inference->detects ? ", \"box\"" : "");
    }
    if (!answer_create(arena, json_array_size(reply), answer, error)) {
        return false;
    }
    for (size_t i = 0; i < answer->count; i++) {
        const json_t *item = json_array_get(reply, i);
        struct model_prediction *prediction = &answer->predictions[i];
        if (!(json_is_object(item) || FAIL(error, "it is not an object")) ||
            !read_number(item, "score", &prediction->score, error) ||
            !answer_read_label(arena, json_object_get(item, "label"), &prediction->label, error) ||
            (inference->detects &&
             !read_box(json_object_get(item, "box"), &prediction->box, error))) {
            return FAIL_WITHIN(error, "item %zu", i);
        }
    }
    return true;
}
