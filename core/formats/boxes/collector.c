#include "core/formats/boxes/collector.h"

#include <math.h>

#include "core/base/number.h"

void box_lane_start(struct box_lane *lane, struct arena *lasting, struct arena *scratch)
{
    *lane = (struct box_lane){.lasting = lasting, .scratch = scratch, .image_ids.arena = scratch};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        lane->piles[side].labels.arena = scratch;
    }
}

struct box_mark box_lane_mark(const struct box_lane *lane)
{
    struct box_mark mark = {.images = lane->image_count, .categories = lane->category_count};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        mark.runs[side] = lane->piles[side].run_count;
        mark.boxes[side] = lane->piles[side].count;
        mark.labels[side] = lane->piles[side].labels.count;
    }
    return mark;
}

bool box_lane_enter(struct box_lane *lane, uint64_t order, struct error *error)
{
    if (lane->span_count > 0 && lane->spans[lane->span_count - 1].order == order) {
        return true;
    }
    if (!ARRAY_RESERVE(lane->scratch, lane->spans, lane->span_capacity, lane->span_count + 1)) {
        return FAIL_MEMORY(error);
    }
    lane->spans[lane->span_count++] = (struct box_span){order, box_lane_mark(lane)};
    return true;
}

/* An absent text stays absent. */
static bool keep(struct box_lane *lane, struct text *text)
{
    return !text->data || (*text = text_copy(lane->lasting, *text)).data;
}

bool box_lane_add_image(struct box_lane *lane, struct box_image image, size_t cell_count,
                        struct error *error)
{
    struct text *cells = cell_count ? ARENA_NEW(lane->lasting, struct text, cell_count) : NULL;
    bool kept = (cells || !cell_count) && keep(lane, &image.id) && keep(lane, &image.file_name);
    for (size_t i = 0; kept && i < cell_count; i++) {
        cells[i] = image.cells ? image.cells[i] : (struct text){0};
        kept = keep(lane, &cells[i]);
    }
    if (!kept ||
        !ARRAY_RESERVE(lane->scratch, lane->images, lane->image_capacity, lane->image_count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (!(image.width > 0 && image.height > 0)) {
        image.width = image.height = 0;
    }
    image.cells = cells;
    lane->images[lane->image_count++] = image;
    return true;
}

/* Spaces around a class's name mean nothing. */
static bool tidy_label(struct text *label, struct error *error)
{
    if (label->size > 0 && (label->data[0] <= ' ' || label->data[label->size - 1] <= ' ')) {
        *label = text_trim(*label);
    }
    if (label->size > BOX_LABEL_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "a class's name or id is over %d bytes",
                       BOX_LABEL_LIMIT);
    }
    return label->size > 0 || FAIL(error, "a class's name or id is empty");
}

bool box_lane_add_category(struct box_lane *lane, struct box_label category, struct error *error)
{
    if (!tidy_label(&category.id, error) ||
        (category.name.data && !tidy_label(&category.name, error))) {
        return false;
    }
    if (!keep(lane, &category.id) || !keep(lane, &category.name) ||
        !ARRAY_RESERVE(lane->scratch, lane->categories, lane->category_capacity,
                       lane->category_count + 1)) {
        return FAIL_MEMORY(error);
    }
    lane->categories[lane->category_count++] = category;
    return true;
}

static bool extend_run(struct box_lane *lane, enum box_side side, struct text image_id)
{
    struct box_pile *pile = &lane->piles[side];
    if (pile->run_count > lane->spans[lane->span_count - 1].begin.runs[side]) {
        struct box_run *run = &pile->runs[pile->run_count - 1];
        if (text_equal(lane->image_ids.texts[run->image], image_id)) {
            run->count++;
            return true;
        }
    }
    uint32_t image = intern_add(&lane->image_ids, image_id);
    if (image == INTERN_NONE ||
        !ARRAY_RESERVE(lane->scratch, pile->runs, pile->run_capacity, pile->run_count + 1)) {
        return false;
    }
    pile->runs[pile->run_count++] = (struct box_run){image, 1};
    return true;
}

bool box_lane_add(struct box_lane *lane, enum box_side side, struct text image_id,
                  struct text label, const struct box *box, struct error *error)
{
    if (!tidy_label(&label, error)) {
        return false;
    }
    bool inverted = (box->width < 0) | (box->height < 0);
    lane->inverted_count += inverted;
    if (inverted && side == SIDE_OBJECTS) {
        return FAIL(error, "a true box (\"bbox\") has a negative size: width %s, height %s",
                    number_brief(box->width).text, number_brief(box->height).text);
    }
    if (!isfinite(box->x + box->width) || !isfinite(box->y + box->height)) {
        return FAIL(error, "a box (\"bbox\") is too large for its edges to be numbers");
    }
    struct box_pile *pile = &lane->piles[side];
    uint32_t label_index = intern_add(&pile->labels, label);
    if (label_index == INTERN_NONE || !extend_run(lane, side, image_id) ||
        !ARRAY_RESERVE(lane->lasting, pile->boxes, pile->capacity, pile->count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (label_index >= BOX_CLASS_LIMIT || pile->count >= BOX_COUNT_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "an input may have %d classes and %d boxes at most",
                       BOX_CLASS_LIMIT, BOX_COUNT_LIMIT);
    }
    pile->boxes[pile->count] = *box;
    pile->boxes[pile->count++].label = label_index;
    return true;
}
