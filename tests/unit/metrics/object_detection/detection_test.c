#include <criterion/criterion.h>

#include "core/base/random.h"
#include "core/metrics/object_detection/family.h"
#include "tests/lib/evaluate.h"

TestSuite(detection, .timeout = TEST_SECONDS);

enum {
    IMAGES = 8,
    MOST_COPIES = 3,
    MOST_BOXES = 12,
    CLASSES = 2
};

/* Few places, sizes and scores, so that hits, duplicates and ties are all common. */
static struct box_list random_boxes(struct arena *arena, struct random *random, bool scored)
{
    struct box_list list = {ARENA_NEW(arena, struct box, MOST_BOXES),
                            random_below(random, MOST_BOXES), 0};
    for (size_t i = 0; i < list.count; i++) {
        struct box *box = &list.items[i];
        *box = (struct box){
            .x = 200.0 * random_below(random, 3),
            .width = 30 + 10.0 * random_below(random, 3),
            .height = 30,
            .label = random_below(random, CLASSES),
            .crowd = random_below(random, 10) == 0,
        };
        box->score = scored ? random_below(random, 3) : box_area(box);
    }
    return list;
}

static void add_image(struct box_list *lists, size_t image, struct box_list list, size_t *total)
{
    list.first = (uint32_t)*total;
    lists[image] = list;
    *total += list.count;
}

struct scene {
    struct box_list objects[IMAGES * MOST_COPIES], detections[IMAGES * MOST_COPIES];
    struct boxes boxes;
    struct dataset dataset;
    struct scope scope;
};

static void open_scene(const struct context *context, struct scene *scene)
{
    static const struct box_label labels[CLASSES] = {{.id = {"a", 1}}, {.id = {"b", 1}}};
    struct box_classes *classes = ARENA_NEW(context->arena, struct box_classes, 1);
    classes->ids.arena = classes->names.arena = context->arena;
    for (size_t i = 0; i < CLASSES; i++) {
        intern_add(&classes->ids, labels[i].id);
        intern_add(&classes->names, labels[i].id);
    }
    struct boxes *boxes = &scene->boxes;
    boxes->objects = scene->objects;
    boxes->detections = scene->detections;
    boxes->classes = classes;
    boxes->labels = labels;
    boxes->label_count = CLASSES;
    boxes->in_pixels = true;
    scene->dataset = (struct dataset){DATA_BOXES, boxes, .unit_count = boxes->image_count};
    struct error error;
    cr_assert(scope_of_dataset(context, &scene->dataset, &scene->scope, &error));
}

static void copy_image(struct scene *scene, struct box_list objects, struct box_list detections)
{
    struct boxes *boxes = &scene->boxes;
    add_image(scene->objects, boxes->image_count, objects, &boxes->object_count);
    add_image(scene->detections, boxes->image_count++, detections, &boxes->detection_count);
}

static double value_of(const struct metric *metric, const struct scope *scope)
{
    struct validation validation = {.arena = scope->context->arena};
    struct config config;
    struct metric_output output = {0};
    struct error error;
    cr_assert(config_parse(&config, metric->options, NULL, NULL, &validation) &&
              metric->compute(metric, scope, &config, &output, &error));
    return isnan(output.score.value) ? -1 : output.score.value;
}

static void assert_same_values(const struct scope *one, const struct scope *other)
{
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        for (size_t i = 0; (*set)->family->data == DATA_BOXES && i < (*set)->count; i++) {
            const struct metric *metric = &(*set)->metrics[i];
            cr_assert_float_eq(value_of(metric, one), value_of(metric, other), 1e-12, "%s",
                               metric->name);
        }
    }
}

Test(detection, a_draw_from_a_slice_scores_as_the_resampled_images_do)
{
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct random random = {seed};
        struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
        struct scene whole = {0}, resampled = {0};
        uint32_t resample_counts[IMAGES], units[IMAGES];
        struct selection slice = {units, 0};
        for (uint32_t image = 0; image < IMAGES; image++) {
            struct box_list objects = random_boxes(context.arena, &random, false);
            struct box_list detections = random_boxes(context.arena, &random, true);
            copy_image(&whole, objects, detections);
            resample_counts[image] = random_below(&random, MOST_COPIES + 1);
            if (seed % 2 == 0 || random_below(&random, 3) > 0) {
                units[slice.count++] = image;
                for (size_t copy = 0; copy < resample_counts[image]; copy++) {
                    copy_image(&resampled, objects, detections);
                }
            }
        }
        open_scene(&context, &whole);
        open_scene(&context, &resampled);
        struct scope part = whole.scope, draw;
        struct error error;
        cr_assert(seed % 2 == 0 ||
                  scope_of_selection(&context, &whole.scope, slice, &part, &error));
        cr_assert(scope_of_resample(&context, &part, resample_counts, &draw, &error));
        assert_same_values(&draw, &resampled.scope);
        arena_destroy(context.arena);
    }
}

Test(detection, survives_each_failed_allocation_with_coco)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'label_map': {'7': 1}, 'truth': {'json': {"
        "  'images': [{'id': 1, 'file_name': 'a\\\\b.jpg', 'site': 'x'}, {'id': 2}],"
        "  'categories': [{'id': 0, 'name': 'cone'}, {'id': 1, 'name': 'cone'}],"
        "  'annotations': [{'id': 1, 'image_id': 1, 'category_id': 1, 'bbox': [50, 0, 9, 9]}]}},"
        " 'predictions': {'json': ["
        "  {'image_id': 1, 'category_id': 7, 'bbox': [50, 0, 9, 8], 'score': 0.9},"
        "  {'image_id': 2, 'category_id': 8, 'bbox': [50, 0, 9, 8], 'score': 0.8},"
        "  {'image_id': 1, 'category_id': 1, 'bbox': [50, 0, 9, 3], 'score': 0.7}]}},"
        " 'slice_by': ['site'], 'explain': true,"
        " 'metrics': ['object_detection.map', 'object_detection.voc_map', 'object_detection.f1',"
        "  {'name': 'object_detection.ap', 'config': {'class': 'van'}}]}"));
}

Test(detection, survives_each_failed_allocation_with_files)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'classes': ['cone'], 'image_size': [100, 100],"
        " 'truth': {'files': {'a.xml': '<annotation><object><name>cone</name><bndbox><xmin>0</xmin>"
        "<ymin>0</ymin><xmax>50</xmax><ymax>50</ymax></bndbox></object></annotation>'}},"
        " 'predictions': {'files': {'a.txt': '0 0.25 0.25 0.5 0.5 0.9'}}},"
        " 'metrics': ['object_detection.recall']}"));
}

Test(detection, survives_each_failed_allocation_with_rows)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'table': {'rows': [{'image_id': 'a', 'image_size': [99, 99], 'predictions': "
        "[],"
        "  'label': [{'class': 'cone', 'bbox': [50, 0, 9, 9]}]}]}},"
        " 'variants': {'fog': {'table': {'rows': [{'image_id': 'a', 'predictions': [],"
        "  'label': [{'class': 'cone', 'bbox': [50, 0, 9, 9]}]}]}}},"
        " 'metrics': ['object_detection.recall']}"));
}

Test(detection, survives_each_failed_allocation_with_masks)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'table': {'rows': [{'image_id': 'a', 'width': 8, 'height': 6, 'label': ["
        "  {'class': 'cone', 'segmentation': [[1, 1, 7, 1, 7, 5], [0, 0, 2, 0, 0, 2]]},"
        "  {'class': 'cone', 'segmentation': {'size': [6, 8], 'counts': '7420m0'}}],"
        " 'predictions': [{'class': 'cone', 'score': 0.9,"
        "  'segmentation': {'size': [6, 8], 'counts': [7, 4, 2, 4, 31]}}]}]}},"
        " 'explain': true, 'metrics': ['instance_segmentation.map']}"));
}

Test(detection, survives_each_failed_allocation_with_keypoints_and_oriented_boxes)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'image_size': [100, 100],"
        " 'truth': {'files': {'a.txt': '0 .5 .5 .2 .2 .5 .5 2', 'images/b.jpg': ''}},"
        " 'predictions': {'files': {'a.txt': '1 .5 .5 .2 .2 .5 .5 .9 0.9'}}},"
        " 'metrics': [{'name': 'keypoints.map', 'config': {'sigmas': [0.1]}}]}"));
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'truth': {'files': {'a.txt': '10 10 50 10 50 50 10 50 ship 0'}},"
        " 'predictions': {'json': [{'image_id': 'a', 'category_id': 'ship', 'score': 0.9,"
        "  'bbox': [10, 10, 40, 30], 'attributes': {'rotation': 10}}]}},"
        " 'metrics': ['oriented_detection.voc_map']}"));
}
