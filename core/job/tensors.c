#include "core/job/tensors.h"

#include <math.h>

#include "core/base/option.h"

const char *const tensor_type_names[] = {"BYTES", "UINT8", "FP32", "FP16", NULL};

static bool is_list_of(const json_t *value, size_t count, bool (*fits)(const json_t *item))
{
    for (size_t i = 0; i < count; i++) {
        if (!fits(json_array_get(value, i))) {
            return false;
        }
    }
    return count > 0 && json_array_size(value) == count;
}

static bool is_side(const json_t *item)
{
    double side = json_number_value(item);
    return side >= 1 && side <= 4096 && side == trunc(side);
}

static bool is_mean(const json_t *item)
{
    return json_is_number(item) && fabs(json_number_value(item)) <= 1;
}

static bool is_deviation(const json_t *item)
{
    return json_number_value(item) >= 1e-3 && json_number_value(item) <= 1;
}

static bool is_name(const json_t *item)
{
    return json_string_length(item) > 0;
}

static const char *check_size(const json_t *value)
{
    return is_list_of(value, 2, is_side) ? NULL : "[width, height], whole numbers up to 4096";
}

static const char *check_mean(const json_t *value)
{
    return is_list_of(value, IMAGE_CHANNELS, is_mean)
               ? NULL
               : "three numbers up to 1, on a scale where white is 1";
}

static const char *check_deviation(const json_t *value)
{
    return is_list_of(value, IMAGE_CHANNELS, is_deviation)
               ? NULL
               : "three numbers from 0.001 up to 1, on a scale where white is 1";
}

static const char *check_classes(const json_t *value)
{
    return is_list_of(value, json_array_size(value), is_name) ? NULL : "a list of class names";
}

static const struct option NAME = {
    .name = "name", .type = OPTION_STRING, .help = "the input tensor's name", .required = true};
static const struct option DATATYPE = {.name = "datatype",
                                       .type = OPTION_CHOICE,
                                       .help =
                                           "BYTES for the encoded image, or UINT8, FP32 or FP16",
                                       .required = true,
                                       .choices = tensor_type_names};
static const struct option LAYOUT = {
    .name = "layout", .type = OPTION_CHOICE, .choices = STRINGS("file", "HWC", "CHW")};
static const struct option BATCHED = {.name = "batched", .type = OPTION_BOOLEAN};
static const struct option BINARY = {.name = "binary", .type = OPTION_BOOLEAN, .fallback = "true"};
static const struct option CHANNELS = {.name = "channels",
                                       .type = OPTION_CHOICE,
                                       .fallback = "\"RGB\"",
                                       .choices = STRINGS("RGB", "BGR")};
static const struct option SIZE = {.name = "size", .type = OPTION_JSON, .check = check_size};
static const struct option FIT = {.name = "fit",
                                  .type = OPTION_CHOICE,
                                  .fallback = "\"stretch\"",
                                  .choices = STRINGS("stretch", "letterbox", "letterbox_top_left")};
static const struct option ANTIALIAS = {
    .name = "antialias", .type = OPTION_BOOLEAN, .fallback = "false"};
static const struct option MEAN = {.name = "mean", .type = OPTION_JSON, .check = check_mean};
static const struct option STD = {.name = "std", .type = OPTION_JSON, .check = check_deviation};

static const struct option *const *const INPUT_OPTIONS = OPTIONS(
    &NAME, &DATATYPE, &LAYOUT, &BATCHED, &BINARY, &CHANNELS, &SIZE, &FIT, &ANTIALIAS, &MEAN, &STD);

static const struct option BOXES = {.name = "boxes",
                                    .type = OPTION_STRING,
                                    .help = "the name of the tensor of boxes",
                                    .required = true};
static const struct option SCORES = {.name = "scores",
                                     .type = OPTION_STRING,
                                     .help = "the name of the tensor of scores",
                                     .required = true};
static const struct option BOX_SCORES = {.name = "scores", .type = OPTION_STRING};
static const struct option LABELS = {.name = "labels", .type = OPTION_STRING};
static const struct option COUNT = {.name = "count", .type = OPTION_STRING};
static const struct option BOX_FORMAT = {.name = "box_format",
                                         .type = OPTION_CHOICE,
                                         .help = "xyxy, yxyx, xywh or cxcywh",
                                         .required = true,
                                         .choices = STRINGS("xyxy", "yxyx", "xywh", "cxcywh")};
static const struct option NORMALIZED = {
    .name = "normalized", .type = OPTION_BOOLEAN, .fallback = "false"};
static const struct option APPLY_SIGMOID = {
    .name = "apply_sigmoid", .type = OPTION_BOOLEAN, .fallback = "false"};
static const struct option CLASSES = {
    .name = "classes", .type = OPTION_JSON, .check = check_classes};

static const struct option *const *const DETECTOR_OPTIONS =
    OPTIONS(&BOXES, &BOX_SCORES, &LABELS, &COUNT, &BOX_FORMAT, &NORMALIZED, &CLASSES);
static const struct option *const *const CLASSIFIER_OPTIONS =
    OPTIONS(&SCORES, &LABELS, &CLASSES, &APPLY_SIGMOID);

static bool read_object(const json_t *object, const struct option *const *options,
                        const struct place *place, struct validation *validation,
                        struct config *config)
{
    if (!json_is_object(object)) {
        validation_error(validation, place, "%s: the protocol open_inference needs an object here",
                         place->key);
        return false;
    }
    size_t before = validation->count;
    options_refuse_unknown(object, &options, 1, NULL, place, validation);
    return config_parse(config, options, object, place, validation) && validation->count == before;
}

static void refuse_unless(bool applies, const struct config *config, const struct option *option,
                          const char *owner, const struct place *place,
                          struct validation *validation)
{
    if (!applies && config_get(config, option)->given) {
        validation_error(validation, PLACE_KEY(place, option->name), "%s applies only to %s",
                         option->name, owner);
    }
}

static bool check_input(const struct config *config, const struct tensor_input *input,
                        const struct place *place, struct validation *validation)
{
    static const char *const layouts[] = {[TENSOR_BYTES] = "\"file\"",
                                          [TENSOR_UINT8] = "\"HWC\", \"CHW\" or \"file\"",
                                          [TENSOR_FP32] = "\"HWC\" or \"CHW\"",
                                          [TENSOR_FP16] = "\"HWC\" or \"CHW\""};
    size_t before = validation->count;
    bool is_file = input->layout == LAYOUT_FILE;
    bool fits = input->type == TENSOR_UINT8 ? config_get(config, &LAYOUT)->given
                                            : is_file == (input->type == TENSOR_BYTES);
    if (!fits) {
        validation_error(validation, PLACE_KEY(place, LAYOUT.name), "layout: %s needs %s",
                         tensor_type_names[input->type], layouts[input->type]);
    }
    refuse_unless(!is_file, config, &CHANNELS, "the layouts HWC and CHW", place, validation);
    refuse_unless(input->width > 0, config, &FIT, "an input with a size", place, validation);
    refuse_unless(input->width > 0, config, &ANTIALIAS, "an input with a size", place, validation);
    bool is_float = input->type == TENSOR_FP32 || input->type == TENSOR_FP16;
    refuse_unless(is_float, config, &MEAN, "FP32 and FP16", place, validation);
    refuse_unless(is_float, config, &STD, "FP32 and FP16", place, validation);
    return validation->count == before;
}

static double item_or(const struct config *config, const struct option *option, size_t index,
                      double fallback)
{
    const json_t *item = json_array_get(config_get(config, option)->json, index);
    return item ? json_number_value(item) : fallback;
}

json_t *tensors_parse_input(const json_t *object, const struct place *place,
                            struct validation *validation, struct tensor_input *input)
{
    struct config config;
    if (!read_object(object, INPUT_OPTIONS, place, validation, &config)) {
        return NULL;
    }
    int layout = config_choice(&config, &LAYOUT);
    *input = (struct tensor_input){
        .name = config_get(&config, &NAME)->text,
        .type = (enum tensor_type)config_choice(&config, &DATATYPE),
        .layout = layout < 0 ? LAYOUT_FILE : (enum tensor_layout)layout,
        .binary = config_flag(&config, &BINARY),
        .blue_first = config_choice(&config, &CHANNELS) == 1,
        .width = (int)item_or(&config, &SIZE, 0, 0),
        .height = (int)item_or(&config, &SIZE, 1, 0),
        .fit = (enum tensor_fit)config_choice(&config, &FIT),
        .antialias = config_flag(&config, &ANTIALIAS),
    };
    /* A lone file is usually declared as [1], and pixels with a batch in front. */
    input->batched = config_get(&config, &BATCHED)->given ? config_flag(&config, &BATCHED)
                                                          : input->type != TENSOR_BYTES;
    for (size_t channel = 0; channel < IMAGE_CHANNELS; channel++) {
        input->mean[channel] = item_or(&config, &MEAN, channel, 0);
        input->deviation[channel] = item_or(&config, &STD, channel, 1);
    }
    if (!check_input(&config, input, place, validation)) {
        return NULL;
    }
    json_t *stated = config_to_json(&config);
    json_put(&stated, LAYOUT.name, json_string(LAYOUT.choices[input->layout]));
    json_put(&stated, BATCHED.name, json_boolean(input->batched));
    return stated;
}

json_t *tensors_parse_outputs(const json_t *object, bool detects, const struct place *place,
                              struct validation *validation, struct tensor_outputs *outputs)
{
    struct config config;
    if (!read_object(object, detects ? DETECTOR_OPTIONS : CLASSIFIER_OPTIONS, place, validation,
                     &config)) {
        return NULL;
    }
    *outputs = (struct tensor_outputs){
        .boxes = config_get(&config, &BOXES)->text,
        .scores = config_get(&config, detects ? &BOX_SCORES : &SCORES)->text,
        .labels = config_get(&config, &LABELS)->text,
        .count = config_get(&config, &COUNT)->text,
        .box_format = detects ? (enum tensor_box_format)config_choice(&config, &BOX_FORMAT) : 0,
        .normalized = config_flag(&config, &NORMALIZED),
        .apply_sigmoid = config_flag(&config, &APPLY_SIGMOID),
        .classes = config_get(&config, &CLASSES)->json,
    };

    json_t *stated = config_to_json(&config);
    /* A thousand names would be repeated in every result; the run's request has them. */
    json_object_del(stated, CLASSES.name);
    return stated;
}
