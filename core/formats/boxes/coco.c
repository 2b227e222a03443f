/* COCO JSON: a document of images, annotations and categories, or a bare list of results. */

#include "core/base/hash.h"
#include "core/base/number.h"
#include "core/base/sort.h"
#include "core/formats/boxes/json_box.h"
#include "core/formats/boxes/merge.h"
#include "core/input/json_records.h"

enum coco_list {
    LIST_ANNOTATIONS, /* first, since records outside a document are of list 0 */
    LIST_IMAGES,
    LIST_CATEGORIES
};

static const struct text list_keys[] = {
    [LIST_ANNOTATIONS] = {"annotations", sizeof "annotations" - 1},
    [LIST_IMAGES] = {"images", sizeof "images" - 1},
    [LIST_CATEGORIES] = {"categories", sizeof "categories" - 1},
};

struct coco_thread {
    struct json_box_reader boxes;
    struct text *cells;
    uint64_t *id_hashes;
    size_t id_count, id_capacity;
};

struct coco_reader {
    const struct context *context;
    struct source *source;
    struct box_request *request;
    struct coco_thread *threads;
};

/* What the keys of the first object show, as far as the head reaches. */
struct coco_clues {
    bool is_result;
    bool has_image_id;
    bool has_section;
};

static struct coco_clues gather_clues(struct json_cursor *cursor)
{
    struct coco_clues clues = {0};
    for (struct text key; cursor_next_key(cursor, &key);) {
        enum cursor_type type = cursor_type(cursor);
        if (type == CURSOR_ARRAY && text_is(key, "bbox")) {
            return (struct coco_clues){.is_result = true};
        }
        if ((type == CURSOR_ARRAY || type == CURSOR_NULL) &&
            text_is_among(key, STRINGS("label", "predictions"))) {
            return (struct coco_clues){0}; /* a per-image row */
        }
        clues.is_result |=
            text_is_among(key, STRINGS("bbox", "category_id", "segmentation", "keypoints", "poly"));
        clues.has_image_id |= text_is(key, "image_id");
        clues.has_section |= text_is_among(
            key, STRINGS("annotations", "images", "categories", "info", "licenses", "videos"));
        if (!cursor_skip(cursor)) {
            break;
        }
    }
    return clues;
}

/* False unless it is COCO JSON. */
static bool find_layout(struct text head, enum json_layout *layout)
{
    char unescaped[PROBED_BYTES];
    struct error ignored;
    struct json_cursor cursor = {.unescaped = unescaped, .unescaped_capacity = sizeof unescaped};
    cursor_start(&cursor, head, (struct position){0}, &ignored);

    bool is_list = cursor_peek(&cursor) == '[' && cursor_enter_array(&cursor);
    *layout = is_list ? LAYOUT_ARRAY : LAYOUT_DOCUMENT;
    if (!cursor_enter_object(&cursor)) {
        return is_list;
    }
    struct coco_clues clues = gather_clues(&cursor);
    if (clues.is_result && !is_list) {
        *layout = LAYOUT_LINES;
    }
    return clues.is_result || (!is_list && !clues.has_image_id && clues.has_section);
}

static bool recognises(const struct source_probe *probe, bool stated)
{
    enum json_layout layout;
    /* A table without rows says that no image was processed, not that nothing was detected. */
    if (probe->is_rows && text_is(text_trim(probe->head), "[]")) {
        return false;
    }
    return find_layout(probe->head, &layout) || (stated && !probe->is_collection);
}

/* A scalar as text; null is empty. */
static bool read_scalar(struct json_cursor *cursor, struct text *text)
{
    switch (cursor_type(cursor)) {
    case CURSOR_STRING:
        return cursor_string(cursor, text);
    case CURSOR_NULL:
        *text = TEXT("");
        return cursor_skip(cursor);
    case CURSOR_OBJECT:
    case CURSOR_ARRAY:
        return cursor_expected(cursor, "a string, a number, true, false or null");
    default:
        return cursor_raw(cursor, text);
    }
}

static bool read_length(struct json_cursor *cursor, double *length)
{
    struct text text = {0};
    if (!read_scalar(cursor, &text)) {
        return false;
    }
    if (!number_parse(text.data, text.size, length)) {
        *length = 0;
    }
    return true;
}

/* Reads a slice column's value. The cursor is left where it was, since the key may also be one that
 * we read, such as "width". */
static bool read_cells(const struct box_request *request, struct json_cursor *cursor,
                       struct text key, struct text *cells)
{
    const char *start = cursor->at;
    for (size_t i = 0; i < request->slice_count; i++) {
        if (text_is(key, request->slice_columns[i])) {
            if (!read_scalar(cursor, &cells[i])) {
                return FAIL_WITHIN(cursor->error, "cannot slice by \"%.*s\"", TEXT_ARGS(key));
            }
            cursor->at = start;
        }
    }
    return true;
}

static bool read_image_value(struct box_thread *thread, struct json_cursor *cursor, struct text key,
                             struct box_image *image)
{
    if (text_is(key, "id")) {
        return json_box_id(cursor, "id", &image->id, &thread->seen.has_text_ids);
    }
    if (text_is(key, "file_name")) {
        return read_scalar(cursor, &image->file_name);
    }
    if (text_is(key, "width") || text_is(key, "height")) {
        return read_length(cursor, key.data[0] == 'w' ? &image->width : &image->height);
    }
    return cursor_skip(cursor);
}

static bool read_image(const struct box_request *request, struct coco_thread *thread,
                       struct json_cursor *cursor)
{
    if (!cursor_enter_object(cursor)) {
        return false;
    }
    const char *start = cursor->at - 1;
    struct box_image image = {.cells = thread->cells};
    image.has[request->side] = true;
    memset(image.cells, 0, request->slice_count * sizeof *image.cells);
    struct text key;
    while (cursor_next_key(cursor, &key)) {
        if (!read_cells(request, cursor, key, image.cells) ||
            !read_image_value(thread->boxes.thread, cursor, key, &image)) {
            return false;
        }
    }
    return !cursor->failed &&
           (image.id.data || cursor_fail_at(cursor, start, "this image has no \"id\"")) &&
           box_thread_add_image(thread->boxes.thread, image, request->slice_count, cursor->error);
}

static bool read_category(struct box_thread *thread, struct json_cursor *cursor)
{
    if (!cursor_enter_object(cursor)) {
        return false;
    }
    const char *start = cursor->at - 1;
    struct box_label category = {0};
    struct text key;
    bool is_text, read = true;
    while (read && cursor_next_key(cursor, &key)) {
        if (text_is(key, "id")) {
            read = json_box_id(cursor, "id", &category.id, &is_text);
        } else if (text_is(key, "supercategory") && cursor_type(cursor) == CURSOR_STRING) {
            read = cursor_string(cursor, &category.parent);
        } else {
            read = text_is(key, "name") ? read_scalar(cursor, &category.name) : cursor_skip(cursor);
        }
    }
    if (category.name.size == 0) {
        category.name = (struct text){0};
    }
    return !cursor->failed &&
           (category.id.data || cursor_fail_at(cursor, start, "this category has no \"id\"")) &&
           (box_thread_add_category(thread, category, cursor->error) ||
            cursor_blame(cursor, start));
}

static bool read_annotation(struct coco_thread *thread, struct json_cursor *cursor)
{
    if (!json_box_read(&thread->boxes, cursor)) {
        return false;
    }
    if (thread->boxes.id.data) {
        if (!ARRAY_RESERVE(thread->boxes.thread->scratch, thread->id_hashes, thread->id_capacity,
                           thread->id_count + 1)) {
            return FAIL_MEMORY(cursor->error);
        }
        thread->id_hashes[thread->id_count++] = hash_text(thread->boxes.id, 0);
    }
    return true;
}

static bool read_record(void *data, struct json_cursor *cursor, const struct record_place *place)
{
    const struct coco_reader *coco = data;
    struct coco_thread *thread = &coco->threads[place->thread];
    switch (place->list) {
    case LIST_ANNOTATIONS:
        return read_annotation(thread, cursor);
    case LIST_IMAGES:
        return read_image(coco->request, thread, cursor);
    default:
        return read_category(thread->boxes.thread, cursor);
    }
}

static bool append_chunk(void *data, size_t thread, struct error *error)
{
    const struct coco_reader *coco = data;
    return box_merge_append(coco->request->merge, thread, error);
}

static bool warn_of_duplicate_ids(const struct coco_reader *coco, struct error *error)
{
    size_t count = 0;
    for (size_t thread = 0; thread < context_thread_count(coco->context); thread++) {
        count += coco->threads[thread].id_count;
    }
    uint64_t *hashes = ARENA_NEW(coco->context->arena, uint64_t, count);
    if (!hashes) {
        return FAIL_MEMORY(error);
    }
    for (size_t thread = 0, next = 0; thread < context_thread_count(coco->context); thread++) {
        for (size_t i = 0; i < coco->threads[thread].id_count; i++) {
            hashes[next++] = coco->threads[thread].id_hashes[i];
        }
    }
    if (!sort_keys(coco->context, hashes, count, error)) {
        return false;
    }
    size_t repeats = 0;
    for (size_t i = 1; i < count; i++) {
        repeats += hashes[i] == hashes[i - 1];
    }
    if (repeats > 0) {
        context_warn(
            coco->context, WARNING_DUPLICATE_ANNOTATION_IDS,
            "the truth has %zu duplicate annotation ids. Every annotation is scored here, but "
            "pycocotools would overwrite those and give other numbers",
            repeats);
    }
    return true;
}

static bool read_stream(void *data, struct stream *stream, struct error *error)
{
    struct coco_reader *coco = data;
    struct box_request *request = coco->request;
    struct record_reader reader = {.lists = list_keys,
                                   .list_count = COUNT_OF(list_keys),
                                   .read = read_record,
                                   .append = append_chunk};
    find_layout(source_probe(coco->source)->head, &reader.layout);
    bool is_truth = request->side == SIDE_OBJECTS;
    if (is_truth && reader.layout != LAYOUT_DOCUMENT) {
        return FAIL(error, "expected the truth as a COCO document with \"images\" and "
                           "\"annotations\", found a bare list; are these the predictions?");
    }
    request->traits.is_coco = true;
    uint32_t found;
    if (!json_records_read(coco->context, stream, &reader, coco, &found, error)) {
        return false;
    }

    request->traits.lists_images = found >> LIST_IMAGES & 1;
    if (reader.layout == LAYOUT_DOCUMENT && !(found >> LIST_ANNOTATIONS & 1)) {
        return FAIL(error, "this COCO document has no \"annotations\" list");
    }
    if (is_truth && !request->traits.lists_images) {
        return FAIL(error, "this COCO document has no \"images\" list");
    }
    return warn_of_duplicate_ids(coco, error);
}

static bool read_coco(const struct context *context, struct source *source, void *data,
                      struct error *error)
{
    struct box_request *request = data;
    struct coco_reader coco = {
        context, source, request,
        ARENA_NEW(context->arena, struct coco_thread, context_thread_count(context))};
    if (!coco.threads) {
        return FAIL_MEMORY(error);
    }
    int format = request->side == SIDE_OBJECTS
                     ? BOX_XYWH
                     : config_choice(request->options, &box_format_option);
    for (size_t i = 0; i < context_thread_count(context); i++) {
        json_box_start(&coco.threads[i].boxes, &request->threads[i], request->kind, request->side,
                       true, format);
        coco.threads[i].cells = ARENA_NEW(context->arena, struct text, request->slice_count);
        if (!coco.threads[i].cells) {
            return FAIL_MEMORY(error);
        }
    }
    return source_read(context, source, read_stream, &coco, error);
}

/* A COCO document, or a list of COCO results. */
const struct format coco_format = {
    .name = "coco",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_coco,
};
