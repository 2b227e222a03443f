/* Loads a table in steps, each a file of this folder: bind roles to the headers' columns
 * (binding.c), parse each input once (input.c), choose and pair the rows (join.c), and make the
 * table's columns (columns.c). */
#include "core/base/json.h"
#include "core/data/class_names.h"
#include "core/loaders/tables/cells.h"
#include "core/loaders/tables/classes.h"
#include "core/loaders/tables/columns.h"
#include "core/loaders/tables/copies.h"
#include "core/loaders/tables/fingerprint.h"
#include "core/loaders/tables/keys.h"
#include "core/loaders/tables/plausibility.h"
#include "core/loaders/tables/queries.h"

/* Metrics see the table alone; the rest is kept for variants. */
struct loaded_table {
    struct table table;
    struct bindings bindings;
    struct joined_rows rows;
};

static struct truth_source truth_of(const struct loaded_table *loaded)
{
    return (struct truth_source){&loaded->bindings, &loaded->rows};
}

/* Both kinds of JSON are one family, and per-image rows are a table too. */
static bool is_in_format(const struct table_input *input, const struct format *stated)
{
    const struct format *own = input->reader.format;
    return own == stated || stated == &image_rows_format ||
           ((own == &json_format || own == &jsonl_format) &&
            (stated == &json_format || stated == &jsonl_format));
}

static bool reads_score_list(const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->roles.count; i++) {
        if (bindings->roles.items[i].column->request.type == VALUE_NUMBER_LIST) {
            return true;
        }
    }
    return false;
}

/* A stated setting must apply to at least one input. */
static bool check_stated(const struct load_request *request, const struct bindings *bindings,
                         struct error *error)
{
    int format = config_choice(request->options, &format_option);
    if (request->clean || request->units_only) {
        return true;
    }
    if (request->history && !bindings->history) {
        return FAIL(error, "\"history\" is set, but none of these metrics reads a history");
    }
    if (config_get(request->options, &classes_option)->given && !request->shares_options &&
        !reads_score_list(bindings)) {
        return FAIL(error,
                    "\"classes\" is set, but in a table it only names the places in a list of "
                    "scores, and these metrics read no such list");
    }
    if (config_get(request->options, &sheet_option)->given &&
        !is_in_format(bindings->truth, &xlsx_format) &&
        !is_in_format(bindings->predictions, &xlsx_format) &&
        !(bindings->history && is_in_format(bindings->history, &xlsx_format))) {
        return FAIL(error, "\"sheet\" is set, but no input is an .xlsx workbook");
    }
    return format < 0 || is_in_format(bindings->truth, formats[format]) ||
           is_in_format(bindings->predictions, formats[format]) ||
           format_check_stated(DATA_TABLE, NULL, NULL, request->options, error);
}

static bool read_inputs(const struct context *context, const struct load_request *request,
                        const struct bindings *bindings, struct error *error)
{
    struct table_input *inputs[] = {bindings->truth, bindings->predictions, bindings->history};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        struct table_input *input = inputs[i];
        if (!input || input->was_read) {
            continue;
        }
        input->times_only_order = input == bindings->history;
        input->keeps_keys = request->keep_ids || request->units_only || request->sample ||
                            bindings->prediction_ids.keys;
        if (!table_input_read(context, input, error)) {
            return false;
        }
        if (!input->row_count && !bindings->allows_no_rows) {
            return FAIL(error, "%s: the table is empty: it has no rows", input->places.input);
        }
    }
    return true;
}

static bool list_units(const struct context *context, const struct load_request *request,
                       const struct loaded_table *loaded, struct dataset *dataset,
                       struct error *error)
{
    const struct bindings *bindings = &loaded->bindings;
    const struct row_places *places = &loaded->rows.truth;
    const struct input_column *keys = bindings->truth_ids.keys;
    size_t count = dataset->unit_count = loaded->rows.count;
    dataset->units_before_sampling = bindings->truth->row_count;
    /* Without an id column a row goes by its number in the file, even if rows were dropped. */
    bool has_ids = keys || places->rows;
    bool is_wanted =
        request->keep_ids || request->units_only || request->sample || count <= FEW_IDS;
    dataset->ids_dropped = has_ids && (!is_wanted || (keys && keys->keys_dropped));
    dataset->ids_are_positions = has_ids && !keys;
    if (has_ids && !dataset->ids_dropped &&
        !(dataset->ids = keys_to_texts(context->arena, keys, places->rows, count))) {
        return FAIL_MEMORY(error);
    }
    return !bindings->file_names ||
           (dataset->file_names = places_gather(
                context->arena, places, count, bindings->file_names->texts, sizeof(struct text))) ||
           FAIL_MEMORY(error);
}

/* The protocol gets the options that can change a value; the others only decide whether the
 * file can be read. */
static bool describe(const struct context *context, const struct load_request *request,
                     const struct loaded_table *loaded, struct dataset *dataset,
                     struct error *error)
{
    const struct joined_rows *rows = &loaded->rows;
    if (rows->weightless && !(dataset->facts = json_owned_by(
                                  context->arena, json_pack("{sI}", "rows_of_weight_zero",
                                                            (json_int_t)rows->weightless)))) {
        return FAIL_MEMORY(error);
    }
    const struct option *const *shaping = OPTIONS(
        &columns_option, &letter_case_option, &number_spelling_option, &decimal_option,
        &date_format_option, &timezone_option, &header_option, &sheet_option, &classes_option);
    json_t *protocol = json_object();
    for (; *shaping; shaping++) {
        const struct option_value *value = config_get(request->options, *shaping);
        if (value->given) {
            json_put(&protocol, (*shaping)->name, json_deep_copy(value->json));
        }
    }
    if (loaded->bindings.truth != loaded->bindings.predictions) {
        json_put(&protocol, "rows_paired_by", json_string(rows->is_by_id ? "id" : "position"));
    }
    return (dataset->protocol = json_owned_by(context->arena, protocol)) || FAIL_MEMORY(error);
}

struct column_tasks {
    const struct context *context;
    const struct config *options;
    struct loaded_table *loaded;
    const struct table *history;
};

/* Naming a column's groups takes one thread, so the table and its history go side by side. */
static bool make_columns(void *data, size_t is_history, size_t thread, struct error *error)
{
    (void)thread;
    struct column_tasks *tasks = data;
    struct loaded_table *loaded = tasks->loaded;
    return is_history ? columns_make_history(tasks->context, tasks->options, &loaded->bindings,
                                             &tasks->history, error)
                      : columns_make(tasks->context, tasks->options, &loaded->bindings,
                                     &loaded->rows, &loaded->table, error);
}

static bool finish_clean(const struct context *context, const struct load_request *request,
                         struct loaded_table *loaded, struct dataset *dataset, struct error *error)
{
    const struct config *options = request->options;
    const struct bindings *bindings = &loaded->bindings;
    struct table *table = &loaded->table;
    if (!list_units(context, request, loaded, dataset, error)) {
        return false;
    }
    if (request->units_only) {
        return true;
    }
    if (!loaded->rows.count && !bindings->allows_no_rows) {
        return FAIL(error, "%s: the table is empty: every row has the weight 0",
                    loaded->rows.truth.input);
    }
    struct column_tasks tasks = {context, options, .loaded = loaded};
    if (!parallel_for(context, bindings->history ? 2 : 1, make_columns, &tasks, error)) {
        return false;
    }
    table->history = tasks.history;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role->side == ROLE_TRUTH && table->columns[i].removed_count) {
            dataset->removed_classes = table->columns[i].removed_names;
            dataset->removed_class_count = table->columns[i].removed_count;
        }
    }
    return columns_make_groupings(context, options, bindings, &loaded->rows, dataset, error) &&
           truth_fingerprint(context, options, truth_of(loaded), &dataset->truth_fingerprint,
                             error) &&
           (!table->history || table_fingerprint_history(context, table->history,
                                                         &dataset->truth_fingerprint, error)) &&
           describe(context, request, loaded, dataset, error);
}

/* A variant that is scored on the clean input's columns would show no loss. */
static bool check_own_columns(const struct context *context, const struct load_request *request,
                              const struct bindings *variant, struct error *error)
{
    const char *input = variant->predictions->places.input;
    bool has_own = false;
    for (size_t i = 0; i < variant->roles.count; i++) {
        const struct binding *binding = &variant->roles.items[i];
        if (binding->input == variant->predictions) {
            has_own = true;
        } else if (binding->role->is_measured && request->table) {
            return FAIL(error, "%s: it has no column \"%.160s\"", input, binding->column->name);
        } else if (binding->role->is_measured) {
            context_warn(context, WARNING_CLEAN_COLUMN,
                         "the column \"%.160s\" is the clean input's, so it shows no change",
                         binding->column->name);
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
    bool made =
        check_own_columns(context, request, &loaded->bindings, error) &&
        truth_check_variant(context, request->options, truth_of(clean), truth_of(loaded), error) &&
        columns_make(context, request->options, &loaded->bindings, &loaded->rows, &loaded->table,
                     error);
    loaded->table.history = clean->table.history;
    return made;
}

/* The hashes of ids serve only the join and the fingerprint. */
static void release_hashes(struct arena *arena, const struct table_input *input)
{
    for (size_t i = 0; !input->keeps_keys && i < input->column_count; i++) {
        struct input_column *column = input->columns[i];
        if (column->keys_dropped) {
            arena_release(arena, column->hashes, column->hash_capacity * sizeof *column->hashes);
            column->hashes = NULL;
        }
    }
}

static bool load_table(const struct context *context, const struct load_request *request,
                       struct dataset *dataset, struct error *error)
{
    const struct loaded_table *clean = request->clean ? request->clean->content : NULL;
    struct loaded_table *loaded = ARENA_NEW(context->arena, struct loaded_table, 1);
    if (!loaded) {
        return FAIL_MEMORY(error);
    }
    struct bindings *bindings = &loaded->bindings;
    bool made =
        bindings_make(context, request, clean ? &clean->bindings : NULL, bindings, error) &&
        check_stated(request, bindings, error) && read_inputs(context, request, bindings, error) &&
        bindings_complete(context, request, bindings, error) &&
        plausibility_check_inputs(context, request->options, bindings, error) &&
        join_rows(context, request, bindings, clean ? &clean->rows : NULL, &loaded->rows, error) &&
        (clean ? finish_variant : finish_clean)(context, request, loaded, dataset, error) &&
        plausibility_check_table(context, bindings, &loaded->rows, &loaded->table,
                                 clean ? &clean->table : NULL, error);
    if (made && !clean) {
        release_hashes(context->arena, bindings->truth);
    }
    dataset->kind = DATA_TABLE;
    dataset->content = &loaded->table;
    bool repeats_ids = dataset->clusters.groups && !bindings->clusters.column;
    return made &&
           (clean || !request->counts_units || !repeats_ids ||
            copies_warn_of_repeated_rows(context, dataset, bindings->truth->places.input, error));
}

static bool list_columns(const struct context *context, const struct load_request *request,
                         json_t **names, struct error *error)
{
    struct table_reader reader = {.source = request->table, .options = request->options};
    if (!table_reader_open(context, &reader, error)) {
        return false;
    }
    *names = json_array();
    for (size_t i = 0; i < reader.name_count; i++) {
        json_push(names, json_of_text(reader.names[i]));
    }
    return *names || FAIL_MEMORY(error);
}

const struct loader table_loader = {
    .units = "rows",
    .options =
        OPTIONS(&format_option, &columns_option, &classes_option, &header_option, &sheet_option,
                &delimiter_option, &decimal_option, &date_format_option, &timezone_option,
                &encoding_option, &letter_case_option, &number_spelling_option),
    .roles = STRINGS("id"),
    .accepts_table = true,
    .accepts_history = true,
    .can_slice = true,
    .can_sample = true,
    .can_infer = true,
    .reads_logs = true,
    .load = load_table,
    .list_columns = list_columns,
    .is_weighted = table_is_weighted,
    .class_name = table_class_name,
    .fingerprint_roles = table_fingerprint_roles,
    .hash_units = table_hash_rows,
    .copies_scores = table_copies_scores,
};
