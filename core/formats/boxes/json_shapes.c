#include "core/formats/boxes/json_shapes.h"

#include "core/data/shapes/mask.h"
#include "core/formats/boxes/json_box.h"

enum {
    BATCH = 96, /* numbers that are read at once */
    QUAD_NUMBERS = 8
};

/* Collects numbers in the thread's buffer. */
struct number_list {
    struct box_thread *thread;
    struct json_cursor *cursor;
    const char *field;
    const char *start; /* of the whole value */
    size_t count;
};

static bool add_batch(struct number_list *list)
{
    struct box_thread *thread = list->thread;
    /* With room for a separator. */
    if (!box_thread_reserve_numbers(thread, list->count + BATCH + 2, list->cursor->error)) {
        return cursor_blame(list->cursor, list->start);
    }
    size_t count = cursor_number_items(list->cursor, thread->numbers + list->count, BATCH);
    list->count += count;
    return count > 0 || json_box_number(list->cursor, list->field, &thread->numbers[list->count++]);
}

/* Reads to the end of a list that was entered. */
static bool add_items(struct number_list *list)
{
    while (cursor_next_item(list->cursor)) {
        if (!add_batch(list)) {
            return false;
        }
    }
    return !list->cursor->failed;
}

static void add_separator(struct number_list *list)
{
    if (list->count > 0 && !isnan(list->thread->numbers[list->count - 1])) {
        list->thread->numbers[list->count++] = NAN;
        list->thread->numbers[list->count++] = NAN;
    }
}

/* Reads a list of numbers, or a list of such lists, each a multiple of `group` long. `*longest`
 * gets the length of the longest. */
static bool read_lists(struct number_list *list, size_t group, bool separates, size_t *longest)
{
    struct json_cursor *cursor = list->cursor;
    if (!cursor_enter_array(cursor)) {
        return false;
    }
    bool is_nested = cursor_peek(cursor) == '[';
    for (bool has_next = !is_nested || cursor_next_item(cursor); has_next;
         has_next = is_nested && cursor_next_item(cursor)) {
        if (separates) {
            add_separator(list);
        }
        size_t before = list->count;
        if ((is_nested && !cursor_enter_array(cursor)) || !add_items(list)) {
            return false;
        }
        if (list->count % group != 0) {
            return cursor_fail_at(
                cursor, list->start, "expected %s for each point, found %zu numbers",
                group == 2 ? "x and y" : "x, y and visibility", list->count - before);
        }
        *longest = MAX(*longest, list->count - before);
    }
    return !cursor->failed;
}

static bool keep_points(struct number_list *list, size_t count, struct shape **shape)
{
    *shape = box_thread_keep_points(list->thread, list->thread->numbers, count);
    return *shape || FAIL_MEMORY(list->cursor->error);
}

static bool read_polygons(struct number_list *list, struct shape **shape)
{
    size_t longest = 0;
    if (!read_lists(list, 2, true, &longest)) {
        return false;
    }
    return longest == 0 ||
           (longest >= 6 ? keep_points(list, list->count / 2, shape)
                         : cursor_fail_at(list->cursor, list->start,
                                          "a polygon of \"segmentation\" needs three points or "
                                          "more, as [x1, y1, x2, y2, ...]"));
}

static bool read_mask_size(struct json_cursor *cursor, double size[2])
{
    const char *start = cursor->at;
    bool read = cursor_enter_array(cursor);
    for (size_t i = 0; read && i < 2; i++) {
        read = cursor_next_item(cursor) && json_box_number(cursor, "size", &size[i]);
    }
    return (read && !cursor_next_item(cursor) && !cursor->failed) ||
           cursor_fail_at(cursor, start, "a mask's \"size\" must be [height, width]");
}

static bool keep_runs(struct number_list *list, struct text text, const double size[2],
                      struct shape **shape)
{
    struct error *error = list->cursor->error;
    struct shape *mask = *shape = box_thread_new_shape(
        list->thread, text.data ? text.size + MASK_TEXT_PADDING : list->count * sizeof(uint32_t));
    if (!mask) {
        return FAIL_MEMORY(error);
    }
    if (!mask_set_size(mask, size[1], size[0], error)) {
        return false;
    }
    if (!text.data) {
        return mask_from_lengths(mask, list->thread->numbers, list->count, (uint32_t *)(mask + 1),
                                 error);
    }
    memcpy(mask + 1, text.data, text.size);
    mask->count = (uint32_t)text.size;
    return mask_measure_text(mask, error);
}

static bool read_runs(struct number_list *list, struct shape **shape)
{
    struct json_cursor *cursor = list->cursor;
    struct text text = {0};
    double size[2] = {0};
    bool has_size = false, has_counts = false, read = cursor_enter_object(cursor);
    for (struct text key; read && cursor_next_key(cursor, &key);) {
        if (text_is(key, "size")) {
            read = has_size = read_mask_size(cursor, size);
        } else if (!text_is(key, "counts")) {
            read = cursor_skip(cursor);
        } else {
            read = has_counts = cursor_peek(cursor) == '"'
                                    ? cursor_string(cursor, &text)
                                    : cursor_enter_array(cursor) && add_items(list);
        }
    }
    if (cursor->failed) {
        return false;
    }
    if (!has_size || !has_counts) {
        return cursor_fail_at(cursor, list->start,
                              "a \"segmentation\" object must have \"size\" and \"counts\"");
    }
    return keep_runs(list, text, size, shape) || cursor_blame(cursor, list->start);
}

static bool read_keypoints(struct number_list *list, enum box_side side, struct shape **shape)
{
    size_t longest = 0;

    if (!read_lists(list, 3, false, &longest)) {
        return false;
    }
    *shape =
        box_thread_keep_keypoints(list->thread, side, list->thread->numbers, list->count / 3, 3);
    return *shape || FAIL_MEMORY(list->cursor->error);
}

static bool read_quad(struct number_list *list, struct shape **shape)
{
    size_t longest = 0;
    return read_lists(list, 2, false, &longest) &&
           (list->count == QUAD_NUMBERS
                ? keep_points(list, QUAD_NUMBERS / 2, shape)
                : cursor_fail_at(list->cursor, list->start,
                                 "\"poly\" must have eight numbers, x and y of four corners"));
}

bool json_shape_read(struct box_thread *thread, const struct shape_kind *kind, enum box_side side,
                     struct json_cursor *cursor, struct shape **shape)
{
    bool is_object = cursor_peek(cursor) == '{';
    struct number_list list = {
        .thread = thread, .cursor = cursor, .field = kind->field, .start = cursor->at};
    if (kind == &mask_kind) {
        return is_object ? read_runs(&list, shape) : read_polygons(&list, shape);
    }
    return kind == &keypoints_kind ? read_keypoints(&list, side, shape) : read_quad(&list, shape);
}

struct shape *json_shape_of_rotation(struct box_thread *thread, const struct box *box,
                                     double degrees)
{
    static const double sides[QUAD_NUMBERS] = {-0.5, -0.5, 0.5, -0.5, 0.5, 0.5, -0.5, 0.5};
    double angle = fmod(degrees, 360) * M_PI / 180, cosine = cos(angle), sine = sin(angle);
    double corners[QUAD_NUMBERS];
    for (size_t i = 0; i < QUAD_NUMBERS; i += 2) {
        double x = sides[i] * box->width, y = sides[i + 1] * box->height;
        corners[i] = box->x + box->width / 2 + (x * cosine - y * sine);
        corners[i + 1] = box->y + box->height / 2 + (x * sine + y * cosine);
    }
    return box_thread_keep_points(thread, corners, QUAD_NUMBERS / 2);
}
