/* Finds the format of a detection input, runs its parser and merges the threads' output. */
#include "core/formats/boxes/input.h"

#include "core/formats/boxes/merge.h"
#include "core/formats/boxes/unsupported.h"

const struct option box_format_option = {
    .name = "box_format",
    .type = OPTION_CHOICE,
    .help = "What the four numbers of a box are in JSON predictions and in per-image rows. Unless "
            "it is stated they are read as xywh, and boxes that look otherwise make checks na.",
    .choices = STRINGS([BOX_XYWH] = "xywh", [BOX_XYXY] = "xyxy", [BOX_CXCYWH] = "cxcywh"),
};

bool box_id_is_integer(struct text id)
{
    size_t at = id.size > 1 && id.data[0] == '-';
    while (at < id.size && ascii_is_digit(id.data[at])) {
        at++;
    }
    return at > 0 && at == id.size;
}

/* One box without an angle is upright, but a whole input without any was not made for these
 * metrics. */
static bool check_oriented(const struct box_input *input, struct error *error)
{
    return input->kind != &quad_kind || input->traits.quad_count > 0 ||
           input->box_counts[SIDE_OBJECTS] + input->box_counts[SIDE_DETECTIONS] == 0 ||
           FAIL(error, "no box has a \"poly\" or an \"attributes\" with a \"rotation\"; use the "
                       "object_detection metrics to score upright boxes");
}

static bool read_and_merge(const struct context *context, const struct context *scratch,
                           struct source *source, struct box_request *request,
                           struct box_input *input, struct error *error)
{
    if (!unsupported_check_source(source_probe(source), error)) {
        return FAIL_WITHIN(error, "%s", source_name(source));
    }
    const struct format *format = format_recognise(DATA_BOXES, source, request->options);
    if (!format) {
        return FAIL(error,
                    "%s: expected one .txt or .xml file for each image, or a single file of COCO "
                    "JSON or per-image rows, but found %s",
                    source_name(source),
                    source_probe(source)->path_count
                        ? "neither; state \"format\" if the labels lie deep in an archive"
                        : "no files at all; if the model found nothing, state \"format\"");
    }
    *input = (struct box_input){.format = format, .kind = request->kind};
    if (!box_merge_start(scratch, context->arena, request, input, error) ||
        !format->read(scratch, source, request, error)) {
        return false;
    }
    return (box_merge_finish(request->merge, error) && check_oriented(input, error)) ||
           FAIL_WITHIN(error, "%s", source_name(source));
}

bool box_input_read(const struct context *context, struct source *source,
                    struct box_request *request, struct box_input *input, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    bool read = read_and_merge(context, &scratch, source, request, input, error);
    arena_destroy(scratch.arena);
    return read;
}
