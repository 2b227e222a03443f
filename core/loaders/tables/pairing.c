#include "core/loaders/tables/pairing.h"

#include "core/base/digits.h"
#include "core/loaders/tables/join.h"

static inline void gather(char *out, const char *items, const uint32_t *rows, size_t count,
                          size_t size)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(out + i * size, items + rows[i] * size, size);
    }
}

const void *places_gather(struct arena *arena, const struct row_places *places, size_t count,
                          const void *items, size_t size)
{
    if (!places->rows && items) {
        return items;
    }
    char *out = arena_alloc(arena, count, size);
    /* Constant sizes turn each copy into one move. */
    switch (out && places->rows ? size : 0) {
    case 1:
        gather(out, items, places->rows, count, 1);
        break;
    case 4:
        gather(out, items, places->rows, count, 4);
        break;
    case 8:
        gather(out, items, places->rows, count, 8);
        break;
    case 16:
        gather(out, items, places->rows, count, 16);
        break;
    default:
        break;
    }
    return out;
}

const struct text *places_number(struct arena *arena, const struct row_places *places, size_t count)
{
    enum {
        ROOM = sizeof "4294967295"
    };
    struct text *ids = ARENA_NEW(arena, struct text, count);
    char *digits = arena_alloc(arena, count, ROOM);
    for (size_t i = 0; ids && digits && i < count; i++) {
        char *end = digits + (i + 1) * ROOM - 1;
        ids[i] = text_between(digits_write_before(places_row(places, i), end), end);
    }
    return digits ? ids : NULL;
}

struct pairer {
    const struct context *context;
    const struct load_request *request;
    const struct bindings *bindings;
    const struct pairing *clean;
    struct pairing *pairing;
    struct join_side truth;
    const uint32_t *partners; /* by the truth's row; NULL if each is its own */
};

static bool take_sample(const struct pairer *pairer, struct error *error)
{
    const struct text *ids = pairer->truth.ids;
    const struct part *truth = pairer->bindings->truth;
    for (size_t row = 0; pairer->request->sample && ids && row < truth->row_count; row++) {
        if (!ids[row].size) {
            error_set(error, ERROR_INPUT, "the id is empty, and a sample goes by ids");
            return table_blame_cell(
                &(struct column){.name = pairer->truth.column, .places = &truth->places}, row,
                error);
        }
    }
    struct selection kept;
    if (!sample_select(pairer->context, pairer->request->sample, ids, truth->row_count, &kept,
                       error)) {
        return false;
    }
    pairer->pairing->truth.rows = kept.units;
    pairer->pairing->count = kept.count;
    return true;
}

static bool find_partners(struct pairer *pairer, struct error *error)
{
    const struct bindings *bindings = pairer->bindings;
    const struct part *truth = bindings->truth;
    const struct part *predictions = bindings->predictions;
    const struct field *ids = bindings->prediction_ids;
    bool same_count = truth->row_count == predictions->row_count;
    /* A sample of a truth without ids is listed by row numbers, which predictions may then give. */
    if (ids && !bindings->truth_ids && pairer->request->sample && !same_count &&
        !(pairer->truth.ids =
              places_number(pairer->context->arena, &truth->places, truth->row_count))) {
        return FAIL_MEMORY(error);
    }
    if (ids && bindings->truth_ids && !pairer->truth.ids) {
        return FAIL_AS(error, ERROR_SYSTEM, "the truth's ids were not kept for a join");
    }
    if (ids && pairer->truth.ids) {
        return join_by_id(pairer->context, &pairer->truth,
                          &(struct join_side){predictions, ids->name, ids->ids}, pairer->clean,
                          &pairer->partners, error);
    }
    return same_count ||
           FAIL(error,
                "%s has %zu rows but %s has %zu; without an \"id\" column in both, rows are paired "
                "by position",
                truth->places.input, truth->row_count, predictions->places.input,
                predictions->row_count);
}

static size_t partner_of(const struct pairer *pairer, size_t truth_row)
{
    return pairer->partners ? pairer->partners[truth_row] : truth_row;
}

static bool drop_weightless(const struct pairer *pairer, const struct binding *weight,
                            struct error *error)
{
    struct pairing *pairing = pairer->pairing;
    if (weight->field->range.least > 0) {
        return true;
    }
    uint32_t *kept = ARENA_NEW(pairer->context->arena, uint32_t, pairing->count);
    if (!kept) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < pairing->count; i++) {
        size_t row = places_row(&pairing->truth, i);
        size_t own = weight->part == pairer->bindings->truth ? row : partner_of(pairer, row);
        kept[count] = (uint32_t)row;
        count += own == ROW_NONE || weight->field->numbers[own] != 0;
    }
    pairing->truth.rows = kept;
    pairing->weightless = pairing->count - count;
    pairing->count = count;
    return true;
}

static bool place_predictions(const struct pairer *pairer, struct error *error)
{
    struct pairing *pairing = pairer->pairing;
    if (!pairer->partners) {
        pairing->predictions.rows = pairing->truth.rows;
        return true;
    }
    const uint32_t *rows = places_gather(pairer->context->arena, &pairing->truth, pairing->count,
                                         pairer->partners, sizeof *rows);
    if (!rows) {
        return FAIL_MEMORY(error);
    }
    pairing->predictions.rows = rows;
    size_t missing = 0;
    size_t first = 0;
    for (size_t i = pairing->count; i-- > 0;) {
        missing += rows[i] == ROW_NONE;
        first = rows[i] == ROW_NONE ? i : first;
    }
    return !missing ||
           FAIL(error,
                "%s: there is no row with the id \"%.*s\"; it lacks %zu of the %zu ids needed",
                pairing->predictions.input,
                TEXT_ARGS(pairer->truth.ids[places_row(&pairing->truth, first)]), missing,
                pairing->count);
}

bool pairing_make(const struct context *context, const struct load_request *request,
                  const struct bindings *bindings, const struct pairing *clean,
                  struct pairing *pairing, struct error *error)
{
    const struct field *ids = bindings->truth_ids;
    struct pairer pairer = {
        context, request, bindings,
        clean,   pairing, .truth = {bindings->truth, ids ? ids->name : "", ids ? ids->ids : NULL}};
    *pairing = clean ? *clean : (struct pairing){.truth = bindings->truth->places};
    pairing->predictions = bindings->predictions->places;
    if ((!clean && !take_sample(&pairer, error)) ||
        (bindings->predictions != bindings->truth && !find_partners(&pairer, error))) {
        return false;
    }
    for (size_t i = 0; !clean && i < bindings->role_count; i++) {
        if (bindings->roles[i].role->weighs_rows &&
            !drop_weightless(&pairer, &bindings->roles[i], error)) {
            return false;
        }
    }
    return place_predictions(&pairer, error);
}
