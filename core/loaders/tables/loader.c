/* Loads a table in four steps, each a file of this folder: bind roles to columns, read each
 * input, choose and pair the rows, and make the columns. */
#include "core/base/json.h"
#include "core/loaders/tables/columns.h"
#include "core/loaders/tables/queries.h"
#include "core/loaders/tables/truth.h"
#include "core/loaders/tables/vocabulary.h"

/* Metrics see the table alone; the rest is kept for variants. */
struct loaded_table {
    struct table table;
    struct bindings bindings;
    struct pairing pairing;
};

static struct truth_source truth_of(const struct loaded_table *loaded)
{
    return (struct truth_source){&loaded->bindings, &loaded->pairing};
}

static bool read_part(const struct context *context, struct arena *scratch, struct part *part,
                      const struct load_request *request, const struct bindings *bindings,
                      struct error *error)
{
    if (part->was_read) {
        return true;
    }
    bool may_join = bindings->truth != bindings->predictions && bindings->prediction_ids;
    part->keeps_ids = request->keep_ids || request->units_only || request->sample || may_join;
    return part_read(context, scratch, part, error) &&
           (part->row_count || bindings->allows_no_rows ||
            FAIL(error, "%s: the table is empty: it has no rows", part->places.input));
}

static bool list_units(const struct context *context, const struct loaded_table *loaded,
                       struct dataset *dataset, struct error *error)
{
    const struct bindings *bindings = &loaded->bindings;
    const struct row_places *places = &loaded->pairing.truth;
    size_t count = dataset->unit_count = loaded->pairing.count;
    dataset->units_before_sampling = bindings->truth->row_count;
    const struct field *ids = bindings->truth_ids;
    /* Without an id column a row goes by its number in the file, even if rows were dropped. */
    bool has_ids = ids || places->rows;
    dataset->ids_are_positions = !ids;
    dataset->ids_dropped =
        ids ? !ids->ids : has_ids && !bindings->truth->keeps_ids && count > PART_FEW_IDS;
    if (has_ids && !dataset->ids_dropped &&
        !(dataset->ids =
              ids ? places_gather(context->arena, places, count, ids->ids, sizeof *ids->ids)
                  : places_number(context->arena, places, count))) {
        return FAIL_MEMORY(error);
    }
    return !bindings->file_names ||
           (dataset->file_names = places_gather(context->arena, places, count,
                                                bindings->file_names->ids, sizeof(struct text))) ||
           FAIL_MEMORY(error);
}

/* The protocol gets the options that can change a value; others only decide if there is one. */
static bool describe(const struct context *context, const struct load_request *request,
                     const struct pairing *pairing, struct dataset *dataset, struct error *error)
{
    if (pairing->weightless && !(dataset->facts = json_owned_by(
                                     context->arena, json_pack("{sI}", "rows_of_weight_zero",
                                                               (json_int_t)pairing->weightless)))) {
        return FAIL_MEMORY(error);
    }
    const struct option *const *shaping =
        OPTIONS(&columns_option, &letter_case_option, &decimal_option, &date_format_option);
    dataset->protocol = json_owned_by(context->arena, json_object());
    for (; dataset->protocol && *shaping; shaping++) {
        const struct option_value *value = config_get(request->options, *shaping);
        if (value->given &&
            json_object_set_new(dataset->protocol, (*shaping)->name, json_deep_copy(value->json))) {
            return FAIL_MEMORY(error);
        }
    }
    return dataset->protocol || FAIL_MEMORY(error);
}

static bool finish_clean(const struct context *context, const struct load_request *request,
                         struct loaded_table *loaded, struct dataset *dataset, struct error *error)
{
    if (!list_units(context, loaded, dataset, error)) {
        return false;
    }
    if (request->units_only) {
        return true;
    }
    if (!loaded->pairing.count && !loaded->bindings.allows_no_rows) {
        return FAIL(error, "%s: the table is empty: every row has the weight 0",
                    loaded->pairing.truth.input);
    }
    return columns_make(context, request->options, &loaded->bindings, &loaded->pairing,
                        &loaded->table, error) &&
           columns_make_slices(context, request, &loaded->bindings, &loaded->pairing,
                               &dataset->slices, error) &&
           truth_fingerprint(context, request->options, truth_of(loaded),
                             &dataset->truth_fingerprint, error) &&
           describe(context, request, &loaded->pairing, dataset, error);
}

/* Such as a latency or a cost: the truth may hold it, but it differs from run to run. */
static bool is_measurement(const struct role *role)
{
    return role->side == ROLE_TRUTH_FIRST && role->non_negative && !role->weighs_rows;
}

/* Where the clean input's columns stand in, the variant shows no loss. */
static bool check_own_columns(const struct context *context, const struct load_request *request,
                              const struct bindings *variant, struct error *error)
{
    const char *input = variant->predictions->places.input;
    bool has_own = false;
    for (size_t i = 0; i < variant->role_count; i++) {
        const struct binding *binding = &variant->roles[i];
        if (binding->part == variant->predictions) {
            has_own = true;
        } else if (is_measurement(binding->role) && request->table) {
            return FAIL(error, "%s: it has no column \"%.160s\"", input, binding->field->name);
        } else if (is_measurement(binding->role)) {
            context_warn(context, WARNING_CLEAN_COLUMN,
                         "the column \"%.160s\" is the clean input's, so it shows no change",
                         binding->field->name);
        }
    }
    return has_own || FAIL(error, "%s: it has none of the columns that the metrics read", input);
}

static bool finish_variant(const struct context *context, const struct load_request *request,
                           struct loaded_table *loaded, struct dataset *dataset,
                           struct error *error)
{
    const struct loaded_table *clean = request->clean->content;
    *dataset = *request->clean;
    return check_own_columns(context, request, &loaded->bindings, error) &&
           truth_check_variant(context, request->options, truth_of(clean), truth_of(loaded),
                               error) &&
           columns_make(context, request->options, &loaded->bindings, &loaded->pairing,
                        &loaded->table, error);
}

static bool load_table(const struct context *context, const struct load_request *request,
                       struct dataset *dataset, struct error *error)
{
    const struct loaded_table *clean = request->clean ? request->clean->content : NULL;
    struct loaded_table *loaded = ARENA_NEW(context->arena, struct loaded_table, 1);
    struct arena *scratch = loaded ? arena_scratch(context->arena) : NULL;
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct bindings *bindings = &loaded->bindings;
    bool made = bindings_make(context, request, clean ? &clean->bindings : NULL, bindings, error) &&
                read_part(context, scratch, bindings->truth, request, bindings, error) &&
                read_part(context, scratch, bindings->predictions, request, bindings, error) &&
                pairing_make(context, request, bindings, clean ? &clean->pairing : NULL,
                             &loaded->pairing, error) &&
                (clean ? finish_variant : finish_clean)(context, request, loaded, dataset, error);
    arena_destroy(scratch);
    dataset->kind = DATA_TABLE;
    dataset->content = &loaded->table;
    return made;
}

const struct loader table_loader = {
    .units = "rows",
    .options = OPTIONS(&format_option, &columns_option, &delimiter_option, &decimal_option,
                       &date_format_option, &encoding_option, &letter_case_option),
    .roles = STRINGS("id"),
    .accepts_table = true,
    .can_slice = true,
    .can_sample = true,
    .can_infer = true,
    .reads_logs = true,
    .load = load_table,
    .is_weighted = table_is_weighted,
    .class_name = table_class_name,
    .fingerprint_roles = table_fingerprint_roles,
    .hash_units = table_hash_rows,
    .copies_scores = table_copies_scores,
};
