#include "core/loaders/tables/binding.h"

#include <stdlib.h>

#include "core/data/class_names.h"
#include "core/loaders/tables/keys.h"

enum {
    SHARED_COLUMN_LIMIT = 32, /* any one of them shows a change of order */
    LONE_KEY_LIMIT = 3
};

struct binder {
    struct column_plan plan;
    const struct context *context;
    const struct load_request *request;
    const struct bindings *clean;
    struct bindings *bindings;
    struct name_patterns *expected;
    struct name_patterns has_role; /* names that no prefix takes */
};

static const char *mapped_name(const struct binder *binder, const char *role)
{
    return columns_mapped_name(binder->request->options, role);
}

static const char *name_of(const struct binder *binder, const char *role)
{
    const char *mapped = mapped_name(binder, role);
    return mapped ? mapped : role;
}

static struct column_request request_for(const struct role *role)
{
    static const enum value_type types[] = {
        [COLUMN_NUMBER] = VALUE_NUMBER, [COLUMN_BOUND] = VALUE_NUMBER,
        [COLUMN_CLASS] = VALUE_NAME,    [COLUMN_GROUP] = VALUE_NAME,
        [COLUMN_TIME] = VALUE_TIME,     [COLUMN_OPEN_TIME] = VALUE_TIME,
        [COLUMN_TEXT] = VALUE_TEXT,     [COLUMN_CLASS_SET] = VALUE_ANY_NAME};
    return (struct column_request){.type = types[role->type],
                                   .takes_booleans = role->side == ROLE_PREDICTIONS_FIRST};
}

/* The inputs that may hold a role, in the order tried; either may be NULL. */
struct candidates {
    struct table_input *inputs[2];
};

static struct candidates candidates_for(const struct binder *binder, const struct role *role)
{
    const struct bindings *clean = binder->clean;
    struct table_input *truth = binder->bindings->truth;
    struct table_input *predictions = binder->bindings->predictions;
    bool truth_alone = truth == predictions || role->side == ROLE_TRUTH ||
                       (role->side == ROLE_TRUTH_FIRST && !role->is_measured &&
                        binder->request->truth_is_authoritative);
    if (role->side == ROLE_HISTORY || truth_alone) {
        return (struct candidates){
            {role->side == ROLE_HISTORY ? binder->bindings->history : truth}};
    }
    if (role->may_be_truth && binder->request->truth_is_authoritative) {
        return (struct candidates){{truth, predictions}};
    }
    if (role->side != ROLE_TRUTH_FIRST) {
        return (struct candidates){
            {predictions,
             role->side == ROLE_PREDICTIONS || (clean && !role->may_be_truth) ? NULL : truth}};
    }
    /* A variant that replaces a whole table has its own copy of such a column, which comes first.
     */
    return clean && (binder->request->table || clean->truth == clean->predictions ||
                     role->is_measured)
               ? (struct candidates){{predictions, truth}}
               : (struct candidates){{truth, predictions}};
}

/* An input that has been read has only the columns that were asked for then. */
static bool can_read(const struct table_input *input, struct column_request request)
{
    return !input->was_read || table_input_find(input, request);
}

/* Sets the request's index, or COLUMN_ABSENT. "name[1]" is an element of the column "name". */
static bool find_column(const struct table_input *input, const char *name,
                        struct column_request *request, struct error *error)
{
    const char *bracket = strrchr(name, '[');
    size_t digits = bracket ? strspn(bracket + 1, "0123456789") : 0;
    if (!table_reader_find(&input->reader, name, &request->index, error)) {
        return false;
    }
    if (request->index == COLUMN_ABSENT && request->type == VALUE_NUMBER && digits > 0 &&
        digits < 6 && strcmp(bracket + 1 + digits, "]") == 0) {
        const char *list = text_copy(input->reader.arena, text_between(name, bracket)).data;
        request->element = 1 + strtoul(bracket + 1, NULL, 10);
        if (!(list || FAIL_MEMORY(error)) ||
            !table_reader_find(&input->reader, list, &request->index, error)) {
            return false;
        }
    }
    request->index = can_read(input, *request) ? request->index : COLUMN_ABSENT;
    return true;
}

/* Leaves `*column` alone if the input has no such column. */
static bool bind_name(struct table_input *input, const char *name, struct column_request request,
                      const struct input_column **column, struct error *error)
{
    return find_column(input, name, &request, error) &&
           (request.index == COLUMN_ABSENT || (*column = table_input_add(input, request)) ||
            FAIL_MEMORY(error));
}

/* The suffix of a column that a prefix role takes; its data is NULL for any other column. */
static struct text suffix_of(const struct binder *binder, const struct role *role,
                             struct text prefix, struct text name)
{
    name = text_trim(name);
    if (name.size <= prefix.size ||
        !text_equal_any_case((struct text){name.data, prefix.size}, prefix) ||
        name_patterns_match(&binder->has_role, name)) {
        return (struct text){0};
    }
    struct text suffix = text_trim((struct text){name.data + prefix.size, name.size - prefix.size});
    double number;
    bool fits = role->binding == BIND_CLASS_PREFIX ||
                (number_parse(suffix.data, suffix.size, &number) &&
                 (prefix.size || !role->may_be_bare || (number > 0 && number < 1)));
    return fits ? suffix : (struct text){0};
}

static size_t count_prefixed(const struct binder *binder, const struct table_input *input,
                             const struct role *role, struct text prefix)
{
    size_t count = 0;
    struct column_request request = request_for(role);
    for (; request.index < input->reader.name_count; request.index++) {
        count += suffix_of(binder, role, prefix, input->reader.names[request.index]).data &&
                 can_read(input, request);
    }
    return count;
}

static struct text prefix_in(const struct binder *binder, const struct table_input *input,
                             const struct role *role)
{
    struct text prefix = text_of(name_of(binder, role->name));
    bool is_bare = role->may_be_bare && !mapped_name(binder, role->name) &&
                   !count_prefixed(binder, input, role, prefix);
    return is_bare ? TEXT("") : prefix;
}

static bool has_name(const struct table_input *input, const char *name, bool exactly,
                     struct column_request request)
{
    struct text wanted = text_trim(text_of(name));
    for (; request.index < input->reader.name_count; request.index++) {
        struct text own = text_trim(input->reader.names[request.index]);
        if ((exactly ? text_equal(own, wanted) : text_equal_any_case(own, wanted)) &&
            can_read(input, request)) {
            return true;
        }
    }
    return false;
}

/* A metric's config gives the column's own name. */
static const char *column_name_of(const struct binder *binder, const struct role *role)
{
    if (role->side == ROLE_PREDICTIONS_FIRST) {
        return role->name;
    }
    const char *name = name_of(binder, role->name);
    const char *const *others = mapped_name(binder, role->name) ? NULL : role->other_names;
    while (others && *others &&
           !has_name(binder->bindings->truth, name, false, request_for(role)) &&
           !has_name(binder->bindings->predictions, name, false, request_for(role))) {
        name = *others++;
    }
    return name;
}

/* A column called "prediction" often holds probabilities: mapped to the score, it is no class. */
static bool is_given_to_score(const struct binder *binder, const struct role *role)
{
    const char *score = mapped_name(binder, "score");
    return score && role->type == COLUMN_CLASS && role->side == ROLE_PREDICTIONS &&
           !mapped_name(binder, role->name) &&
           text_equal_any_case(text_trim(text_of(score)), text_of(role->name));
}

static bool holds_role(const struct binder *binder, const struct table_input *input,
                       const struct role *role)
{
    if (!input || is_given_to_score(binder, role)) {
        return false;
    }
    return role_is_prefix(role)
               ? count_prefixed(binder, input, role, prefix_in(binder, input, role)) > 0
               : has_name(input, column_name_of(binder, role),
                          role->binding == BIND_EXACTLY && !mapped_name(binder, role->name),
                          request_for(role));
}

static struct table_input *open_input(const struct binder *binder, struct source *source,
                                      const char *lone_role, struct error *error)
{
    struct table_input *input = ARENA_NEW(binder->context->arena, struct table_input, 1);
    if (!input) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    struct table_reader *reader = &input->reader;
    reader->source = source;
    reader->options = binder->request->options;
    reader->expected = binder->expected;
    if (!table_reader_open(binder->context, reader, error)) {
        return NULL;
    }
    /* The one column of a file, if it has no name of its own, is the label or the prediction. */
    if (lone_role && reader->name_count == 1 && !reader->parts && reader->format != &jsonl_format &&
        reader->format != &json_format &&
        (reader->lacks_header || text_is(reader->names[0], "0")) &&
        !name_patterns_match(&binder->has_role, reader->names[0])) {
        reader->names[0] = text_of(name_of(binder, lone_role));
    }
    return input;
}

static bool is_mapped(struct column_plan *plan, const struct role *role)
{
    return mapped_name((struct binder *)plan, role->name);
}

/* A mapped role is always offered, so that a misspelt column is an error and not a default. */
static bool offers(struct column_plan *plan, const struct role *role)
{
    struct binder *binder = (struct binder *)plan;
    struct candidates candidates = candidates_for(binder, role);
    if (is_mapped(plan, role)) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(candidates.inputs); i++) {
        struct table_input *input = candidates.inputs[i];
        if (!holds_role(binder, input, role)) {
            if (input && role->binding != BIND_IF_MAPPED && !is_given_to_score(binder, role)) {
                name_patterns_add(&input->reader.missed, role->name, role_is_prefix(role));
            }
            continue;
        }
        if (role->binding == BIND_IF_MAPPED) {
            context_warn(binder->context, WARNING_UNMAPPED_COLUMN,
                         "%s: the column \"%s\" is not used as the rows' %s; to use it, add "
                         "{\"%s\": \"%s\"} to \"columns\"",
                         source_name(input->reader.source), role->name, role->name, role->name,
                         role->name);
        }
        return role->binding != BIND_IF_MAPPED;
    }
    return false;
}

/* Puts the input's name before an error, and its columns behind. */
static bool fail_listing(const struct table_input *input, struct error *error)
{
    if (input->reader.name_count) {
        table_reader_list_names(&input->reader, error);
    } else {
        error_set(error, ERROR_INPUT, "the table is empty");
    }
    return FAIL_WITHIN(error, "%s", source_name(input->reader.source));
}

static bool refuse_role(const struct binder *binder, const struct role *role,
                        const struct table_input *input, struct error *error)
{
    const char *mapped = mapped_name(binder, role->name);
    if (role->side == ROLE_PREDICTIONS_FIRST) {
        error_set(error, ERROR_INPUT, "there is no column \"%.160s\"", role->name);
    } else if (mapped) {
        error_set(error, ERROR_INPUT,
                  "there is no column \"%.160s\", which \"columns\" gives for the role \"%s\"",
                  mapped, role->name);
    } else if (role_is_prefix(role)) {
        error_set(error, ERROR_INPUT, "there are no columns whose names start with \"%s\"",
                  role->name);
    } else {
        error_set(error, ERROR_INPUT,
                  "no column has the role \"%s\": give one exactly that name, or map one in "
                  "\"columns\"",
                  role->name);
    }
    return fail_listing(input, error);
}

static bool add_binding(struct arena *arena, struct binding_list *list, struct binding binding,
                        struct error *error)
{
    if (!binding.column || !ARRAY_RESERVE(arena, list->items, list->capacity, list->count + 1)) {
        return FAIL_MEMORY(error);
    }
    list->items[list->count++] = binding;
    return true;
}

/* Binds a name in the first of the inputs that has it. Failing that, a later JSON row may have the
 * key; and JSON without rows has no header, yet a log may rightly be empty, so it has every column.
 */
static bool bind_needed(const struct binder *binder, struct candidates candidates, const char *name,
                        struct column_request request, struct binding *binding, struct error *error)
{
    static const struct input_column no_cells = {.name = "", .range = {INFINITY, -INFINITY, false}};
    for (size_t i = 0; i < 4 && !binding->column; i++) {
        struct table_input *input = candidates.inputs[i % 2];
        if (!input || (i >= 2 && (!input->reader.names_incomplete || input->was_read ||
                                  has_name(input, name, false, request)))) {
            continue;
        }
        binding->input = input;
        if ((i >= 2 && !table_reader_add_name(&input->reader, text_of(name), error)) ||
            !bind_name(input, name, request, &binding->column, error)) {
            return false;
        }
    }
    if (!binding->column && !binder->bindings->truth->reader.name_count &&
        !binder->bindings->predictions->reader.name_count) {
        binding->column = &no_cells;
    }
    return true;
}

static bool bind_prefix(const struct binder *binder, struct table_input *input,
                        const struct role *role, struct binding_list *list, struct error *error)
{
    struct arena *arena = binder->context->arena;
    struct text prefix = prefix_in(binder, input, role);
    struct binding binding = {role, .input = input};
    if (role->binding == BIND_CLASS_PREFIX && mapped_name(binder, role->name) && prefix.size &&
        count_prefixed(binder, input, role, prefix) < 2 &&
        !bind_name(input, prefix.data, (struct column_request){.type = VALUE_NUMBER_LIST},
                   &binding.column, error)) {
        return false;
    }
    if (binding.column) {
        return add_binding(arena, list, binding, error);
    }
    name_patterns_add(&input->reader.missed, prefix.data, true);
    struct column_request request = request_for(role);
    for (; request.index < input->reader.name_count; request.index++) {
        binding.suffix = suffix_of(binder, role, prefix, input->reader.names[request.index]);
        if (binding.suffix.data && can_read(input, request)) {
            binding.column = table_input_add(input, request);
            if (!add_binding(arena, list, binding, error)) {
                return false;
            }
        }
    }
    return binding.column || refuse_role(binder, role, input, error);
}

static bool require(struct column_plan *plan, const struct role *role, struct error *error)
{
    struct binder *binder = (struct binder *)plan;
    struct bindings *bindings = binder->bindings;
    struct binding_list *list =
        role->side == ROLE_HISTORY ? &bindings->history_roles : &bindings->roles;
    for (size_t i = 0; i < list->count; i++) {
        const struct role *bound = list->items[i].role;
        if (bound == role || (role->side == ROLE_PREDICTIONS_FIRST && bound->side == role->side &&
                              strcmp(bound->name, role->name) == 0)) {
            return true;
        }
    }
    struct candidates candidates = candidates_for(binder, role);
    struct table_input *first = candidates.inputs[0];
    if (!first) {
        return FAIL(error,
                    "it needs the dataset's \"history\": a table of the series' earlier values");
    }
    if (role_is_prefix(role)) {
        return bind_prefix(binder, first, role, list, error);
    }
    bool is_unmapped = !mapped_name(binder, role->name);
    bool is_held =
        holds_role(binder, first, role) || holds_role(binder, candidates.inputs[1], role);
    bool is_near_match = role->binding == BIND_EXACTLY && is_unmapped && !is_held &&
                         first->reader.name_count &&
                         (has_name(first, role->name, false, request_for(role)) ||
                          (candidates.inputs[1] &&
                           has_name(candidates.inputs[1], role->name, false, request_for(role))));
    struct binding binding = {.role = role};
    if (!is_near_match && !(role->binding == BIND_IF_MAPPED && is_unmapped) &&
        !is_given_to_score(binder, role) &&
        !bind_needed(binder, candidates, column_name_of(binder, role), request_for(role), &binding,
                     error)) {
        return false;
    }
    if (!binding.column) {
        return refuse_role(binder, role, first, error);
    }
    /* An empty cell is a value of these types, so a row that lacks the key must not pass for one.
     */
    if ((role->type == COLUMN_CLASS_SET || role->type == COLUMN_TEXT) &&
        role->side != ROLE_TRUTH_FIRST && !binder->request->sample &&
        binding.input->reader.name_count) {
        table_input_find(binding.input, binding.column->request)->needs_key = true;
    }
    return add_binding(binder->context->arena, list, binding, error);
}

static bool require_named(struct column_plan *plan, const char *name, bool may_be_truth,
                          struct error *error)
{
    struct role *role = ARENA_NEW(((struct binder *)plan)->context->arena, struct role, 1);
    if (!role) {
        return FAIL_MEMORY(error);
    }
    *role = (struct role){.name = name,
                          .type = COLUMN_NUMBER,
                          .side = ROLE_PREDICTIONS_FIRST,
                          .may_be_truth = may_be_truth};
    return require(plan, role, error);
}

/* Where the two inputs name their ids differently, one may be mapped and the other be "id". */
static bool bind_id(const struct binder *binder, struct table_input *input, struct id_binding *id,
                    bool *found_mapped, struct error *error)
{
    const json_t *list = columns_entry(binder->request->options, "id");
    const struct column_request key = {.type = VALUE_KEY};
    if (!json_is_array(list)) {
        if (!bind_name(input, name_of(binder, "id"), key, &id->keys, error)) {
            return false;
        }
        *found_mapped |= id->keys != NULL;
        name_patterns_add(&input->reader.missed, id->keys ? "" : name_of(binder, "id"), false);
        return id->keys || bind_name(input, "id", key, &id->keys, error);
    }
    *found_mapped = true;
    id->parts = ARENA_NEW(binder->context->arena, struct input_column *, json_array_size(list));
    for (; id->parts && id->part_count < json_array_size(list); id->part_count++) {
        const char *name = json_string_value(json_array_get(list, id->part_count));
        const struct input_column *part = NULL;
        if (!bind_name(input, name, (struct column_request){.type = VALUE_ANY_NAME}, &part,
                       error)) {
            return false;
        }
        if (!part) {
            error_set(error, ERROR_INPUT,
                      "there is no column \"%.160s\", which \"columns\" gives for the \"id\"",
                      name);
            return fail_listing(input, error);
        }
        id->parts[id->part_count] = table_input_find(input, part->request);
    }
    return id->parts || FAIL_MEMORY(error);
}

static bool has_id(const struct id_binding *id)
{
    return id->keys || id->parts;
}

static bool bind_ids(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    const char *mapped = mapped_name(binder, "id");
    bool found = !mapped || binder->request->units_only || binder->clean;
    if (binder->clean) {
        bindings->truth_ids.keys = binder->clean->truth_ids.keys;
    } else if (!bind_id(binder, bindings->truth, &bindings->truth_ids, &found, error)) {
        return false;
    }
    if (bindings->predictions != bindings->truth &&
        !bind_id(binder, bindings->predictions, &bindings->prediction_ids, &found, error)) {
        return false;
    }
    if (!found) {
        return refuse_role(binder, &(struct role){.name = "id"}, bindings->truth, error);
    }
    if (mapped && bindings->predictions != bindings->truth &&
        has_id(&bindings->truth_ids) != has_id(&bindings->prediction_ids)) {
        context_warn(binder->context, WARNING_PAIRED_BY_POSITION,
                     "only one input has the id column \"%.160s\", so rows are paired by position",
                     mapped);
    }
    return true;
}

/* A column of groups is named by its own name, or by a role that is mapped to it. */
static bool bind_groups(const struct binder *binder, const char *name, const char *field,
                        enum value_type type, struct binding *binding, struct error *error)
{
    struct candidates candidates = candidates_for(binder, &(struct role){.side = ROLE_TRUTH_FIRST});
    struct column_request request = {.type = type};
    bool is_own_name =
        has_name(candidates.inputs[0], name, false, request) ||
        (candidates.inputs[1] && has_name(candidates.inputs[1], name, false, request));
    if (!bind_needed(binder, candidates, is_own_name ? name : name_of(binder, name), request,
                     binding, error)) {
        return false;
    }
    if (!binding->column) {
        error_set(error, ERROR_INPUT, "there is no column \"%.160s\", which \"%s\" names", name,
                  field);
        return fail_listing(candidates.inputs[0], error);
    }
    return true;
}

static bool bind_slices(const struct binder *binder, struct error *error)
{
    for (size_t i = 0; i < binder->request->slice_count; i++) {
        struct binding slice = {0};
        if (!bind_groups(binder, binder->request->slice_columns[i], "slice_by", VALUE_NAME, &slice,
                         error) ||
            !add_binding(binder->context->arena, &binder->bindings->slices, slice, error)) {
            return false;
        }
    }
    return true;
}

static bool bind_clusters(const struct binder *binder, struct error *error)
{
    const struct load_request *request = binder->request;
    struct binding *clusters = &binder->bindings->clusters;
    if (request->resample_by) {
        return bind_groups(binder, request->resample_by, "resample_by", VALUE_ANY_NAME, clusters,
                           error);
    }
    clusters->input = binder->bindings->truth;
    return !(request->keep_ids || request->sample) ||
           bind_name(clusters->input, name_of(binder, "series"),
                     (struct column_request){.type = VALUE_ANY_NAME}, &clusters->column, error);
}

/* A variant's own labels are read only to be compared, and as the clean input's were. */
static bool bind_label(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    const struct bindings *clean = binder->clean;
    const char *name = name_of(binder, "label");
    if (clean) {
        bool is_table = binder->request->table || clean->truth == clean->predictions;
        bindings->label = (struct binding){clean->label.role, .input = bindings->predictions};
        return !is_table || !clean->label.column ||
               bind_name(bindings->predictions, name,
                         (struct column_request){.type = clean->label.column->request.type},
                         &bindings->label.column, error);
    }
    for (size_t i = 0; i < bindings->roles.count; i++) {
        const struct role *role = bindings->roles.items[i].role;
        if (role->side == ROLE_TRUTH && strcmp(role->name, "label") == 0) {
            bindings->label = bindings->roles.items[i];
            return true;
        }
    }
    bindings->label.input = bindings->truth;
    return bind_name(bindings->truth, name, (struct column_request){.type = VALUE_ANY_NAME},
                     &bindings->label.column, error);
}

/* Whether a model writes such a column, so that the truth's may be another model's. */
static bool is_model_output(const struct binder *binder, struct text name)
{
    bool is_output = false;
    for (const struct role *const *role = binder->request->roles; role && *role; role++) {
        struct text own = text_of(name_of(binder, (*role)->name));
        struct text start = {name.data, role_is_prefix(*role) && own.size && name.size > own.size
                                            ? own.size
                                            : name.size};
        is_output |= (*role)->side == ROLE_PREDICTIONS && text_equal_any_case(start, own);
    }
    return is_output;
}

static bool has_role_as(const struct bindings *bindings, struct text name)
{
    for (size_t i = 0; i < bindings->roles.count; i++) {
        const struct binding *binding = &bindings->roles.items[i];
        if (binding->role->side != ROLE_PREDICTIONS &&
            text_equal_any_case(text_of(binding->column->name), name)) {
            return true;
        }
    }
    return false;
}

static bool share_columns(const struct binder *binder, struct shared_column shared,
                          struct error *error)
{
    struct bindings *bindings = binder->bindings;
    if (!shared.truth || !shared.predictions ||
        !ARRAY_RESERVE(binder->context->arena, bindings->shared, bindings->shared_capacity,
                       bindings->shared_count + 1)) {
        return FAIL_MEMORY(error);
    }
    bindings->shared[bindings->shared_count++] = shared;
    return true;
}

static bool ends_with_any(struct text name, const char *const *endings)
{
    while (*endings && !text_ends_with_any_case(name, *endings)) {
        endings++;
    }
    return *endings;
}

/* The columns that are named like keys, and that the other input lacks. Returns their number. */
static size_t list_lone_keys(const struct table_input *input, const struct table_input *other,
                             struct column_request keys[LONE_KEY_LIMIT])
{
    size_t count = 0;
    struct column_request request = {.type = VALUE_COMPARABLE};
    for (; request.index < input->reader.name_count && count < LONE_KEY_LIMIT; request.index++) {
        struct text name = input->reader.names[request.index];
        if (ends_with_any(name, STRINGS("id", "ids", "key", "file", "name", "path", "image", "img",
                                        "date", "time", "timestamp")) &&
            can_read(input, request) && !has_name(other, name.data, false, request)) {
            keys[count++] = request;
        }
    }
    return count;
}

/* Two exports may call one key "customer_id" and "CustomerID". */
static bool bind_lone_keys(const struct binder *binder, struct error *error)
{
    struct table_input *truth = binder->bindings->truth;
    struct table_input *predictions = binder->bindings->predictions;
    struct column_request own[LONE_KEY_LIMIT], other[LONE_KEY_LIMIT];
    size_t own_count = list_lone_keys(truth, predictions, own);
    size_t other_count = list_lone_keys(predictions, truth, other);
    for (size_t i = 0; i < own_count * other_count; i++) {
        struct shared_column keys = {table_input_add(truth, own[i / other_count]),
                                     table_input_add(predictions, other[i % other_count]),
                                     .names_differ = true};
        if (!share_columns(binder, keys, error)) {
            return false;
        }
    }
    return true;
}

/* An id, or pandas' index in Parquet, that only the predictions have. */
static bool bind_lone_index(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    struct column_request request = {.type = VALUE_COMPARABLE};
    const char *name =
        bindings->prediction_ids.keys ? bindings->prediction_ids.keys->name : PANDAS_PARQUET_INDEX;
    return has_name(bindings->truth, name, false, request) ||
           bind_name(bindings->predictions, name, request, &bindings->lone_index, error);
}

static bool bind_history_dates(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    for (size_t i = 0; i < bindings->history_roles.count; i++) {
        const struct binding *times = &bindings->history_roles.items[i];
        if (times->role->type == COLUMN_TIME) {
            struct column_request request = {.type = VALUE_RANGE};
            const char *name = name_of(binder, times->role->name);
            return bind_name(bindings->history, name, request, &bindings->history_times, error) &&
                   bind_name(bindings->truth, name, request, &bindings->forecast_times, error);
        }
    }
    for (const char *const *name = STRINGS("ds", "date", "datetime", "dt", "time", "time_idx");
         bindings->history && *name && !bindings->unmapped_history_dates; name++) {
        if (!bind_name(bindings->history, *name, (struct column_request){.type = VALUE_COMPARABLE},
                       &bindings->unmapped_history_dates, error)) {
            return false;
        }
    }
    return true;
}

/* Both inputs must agree on a column that has a role. Rows that pair by position must agree on the
 * others too. */
static bool bind_shared(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    struct table_input *truth = bindings->truth, *predictions = bindings->predictions;
    bool is_joined = has_id(&bindings->truth_ids) && has_id(&bindings->prediction_ids);
    struct intern names = {.arena = binder->context->arena};
    size_t *indexes = ARENA_NEW(names.arena, size_t, truth->reader.name_count);
    struct column_request own = {.type = VALUE_COMPARABLE};
    for (size_t i = truth->reader.name_count; indexes && i-- > 0;) {
        struct text key = class_name_key(names.arena, truth->reader.names[i], true);
        uint32_t code = key.data ? intern_add(&names, key) : INTERN_NONE;
        if (code == INTERN_NONE) {
            return FAIL_MEMORY(error);
        }
        indexes[code] = i;
    }
    for (; indexes && own.index < predictions->reader.name_count; own.index++) {
        struct text name = predictions->reader.names[own.index];
        struct text key = class_name_key(names.arena, name, true);
        uint32_t code = key.data ? intern_find(&names, key) : INTERN_NONE;
        struct column_request other = {code == INTERN_NONE ? 0 : indexes[code],
                                       .type = VALUE_COMPARABLE};
        if (!key.data) {
            return FAIL_MEMORY(error);
        }
        if (code == INTERN_NONE || !can_read(truth, other) || is_model_output(binder, name) ||
            truth->reader.lacks_header) {
            continue;
        }
        bool has_role = has_role_as(bindings, name);
        if (has_role ? binder->clean != NULL
                     : is_joined || bindings->shared_count >= SHARED_COLUMN_LIMIT) {
            continue;
        }
        struct shared_column shared = {table_input_add(truth, other),
                                       table_input_add(predictions, own), .has_role = has_role};
        if (!share_columns(binder, shared, error)) {
            return false;
        }
    }
    return (indexes || FAIL_MEMORY(error)) &&
           (is_joined || (bind_lone_keys(binder, error) && bind_lone_index(binder, error)));
}

static bool bind_file_names(struct bindings *bindings, struct error *error)
{
    static const char *const names[] = {"file_name", "filename", "image"};
    for (size_t i = 0; i < COUNT_OF(names) && !bindings->file_names; i++) {
        if (!bind_name(bindings->truth, names[i], (struct column_request){.type = VALUE_TEXT},
                       &bindings->file_names, error)) {
            return false;
        }
    }
    return true;
}

static void expect(struct binder *binder, const char *name, bool is_prefix)
{
    if (name) {
        name_patterns_add(binder->expected, name, is_prefix);
        name_patterns_add(&binder->has_role, is_prefix ? "" : name, false);
    }
}

static void list_expected_names(struct binder *binder)
{
    const struct load_request *request = binder->request;
    const json_t *ids = columns_entry(request->options, "id");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        expect(binder, json_string_value(json_array_get(ids, i)), false);
    }
    expect(binder, "id", false);
    expect(binder, mapped_name(binder, "id"), false);
    expect(binder, name_of(binder, "label"), false);
    expect(binder, mapped_name(binder, "series"), false);
    expect(binder, request->resample_by, false);
    for (size_t i = 0; i < request->slice_count; i++) {
        expect(binder, request->slice_columns[i], false);
    }
    for (const struct role *const *role = request->roles; role && *role; role++) {
        expect(binder, name_of(binder, (*role)->name), role_is_prefix(*role));
    }
}

static bool open_inputs(const struct binder *binder, struct error *error)
{
    const struct load_request *request = binder->request;
    struct bindings *bindings = binder->bindings;
    const struct bindings *clean = binder->clean;
    if (clean) {
        bindings->truth = clean->truth;
        bindings->history = clean->history;
    } else {
        bindings->truth = bindings->predictions =
            open_input(binder, request->table ? request->table : request->truth,
                       request->table ? NULL : "label", error);
        if (!bindings->truth || request->units_only) {
            return bindings->truth;
        }
        if (request->history &&
            !(bindings->history = open_input(binder, request->history, "label", error))) {
            return false;
        }
    }
    return (request->table && !clean) ||
           (bindings->predictions =
                open_input(binder, request->table ? request->table : request->predictions,
                           "prediction", error));
}

bool bindings_make(const struct context *context, const struct load_request *request,
                   const struct bindings *clean, struct bindings *bindings, struct error *error)
{
    struct binder binder = {{offers, require, require_named, is_mapped, .allows_no_rows = true},
                            context,
                            request,
                            clean,
                            bindings,
                            ARENA_NEW(context->arena, struct name_patterns, 1),
                            {.arena = context->arena}};
    if (!binder.expected) {
        return FAIL_MEMORY(error);
    }
    binder.expected->arena = context->arena;
    list_expected_names(&binder);
    if (!(!binder.has_role.lacked_memory || FAIL_MEMORY(error)) || !open_inputs(&binder, error)) {
        return false;
    }
    if (request->units_only) {
        return bind_ids(&binder, error) && bind_clusters(&binder, error) &&
               bind_file_names(bindings, error);
    }
    if (!request->plan_columns(request->plan_user_data, &binder.plan, error)) {
        return false;
    }
    bindings->allows_no_rows = binder.plan.allows_no_rows;
    bindings->history = bindings->history_roles.count ? bindings->history : NULL;
    if (!clean && mapped_name(&binder, "weight") && !bindings_weight(bindings)) {
        context_warn(context, WARNING_UNMAPPED_COLUMN,
                     "\"columns\" maps a weight, but none of these metrics weighs its rows: remove "
                     "it to score every row alike");
    }
    return bind_ids(&binder, error) && bind_label(&binder, error) &&
           (clean || (bind_slices(&binder, error) && bind_clusters(&binder, error) &&
                      bind_history_dates(&binder, error))) &&
           (bindings->truth == bindings->predictions || bind_shared(&binder, error));
}

static bool split_list(struct arena *arena, const json_t *classes, struct binding list,
                       struct binding_list *split, struct error *error)
{
    size_t size = list.column->list_size, rows = list.input->row_count;
    if (classes && json_array_size(classes) != size) {
        return FAIL(error,
                    "%s: the column \"%.160s\" has lists of %zu scores, but \"classes\" names %zu",
                    list.input->places.input, list.column->name, size, json_array_size(classes));
    }
    for (size_t i = 0; i < size; i++) {
        struct input_column *column = ARENA_NEW(arena, struct input_column, 1);
        const char *suffix =
            classes ? json_string_value(json_array_get(classes, i)) : arena_printf(arena, "%zu", i);
        if (!column || !suffix || !(column->numbers = ARENA_NEW(arena, double, rows)) ||
            !(column->name = arena_printf(arena, "%s[%zu]", list.column->name, i))) {
            return FAIL_MEMORY(error);
        }
        for (size_t row = 0; row < rows; row++) {
            column->numbers[row] = list.column->numbers[row * size + i];
        }
        column->request.index = list.column->request.index;
        column->range = NUMBER_RANGE_EMPTY;
        number_range_add(&column->range, column->numbers, rows);
        if (!add_binding(arena, split,
                         (struct binding){list.role, list.input, column, text_of(suffix)}, error)) {
            return false;
        }
    }
    return true;
}

static bool combine_id(const struct context *context, struct table_input *input,
                       struct id_binding *id, struct error *error)
{
    return !id->parts || keys_combine(context, input, id->parts, id->part_count, &id->keys, error);
}

bool bindings_complete(const struct context *context, const struct load_request *request,
                       struct bindings *bindings, struct error *error)
{
    struct binding_list asked = bindings->roles;
    bindings->roles = (struct binding_list){0};
    for (size_t i = 0; i < asked.count; i++) {
        struct binding binding = asked.items[i];
        if (!(binding.column->request.type == VALUE_NUMBER_LIST
                  ? split_list(context->arena, config_get(request->options, &classes_option)->json,
                               binding, &bindings->roles, error)
                  : add_binding(context->arena, &bindings->roles, binding, error))) {
            return false;
        }
    }
    return combine_id(context, bindings->truth, &bindings->truth_ids, error) &&
           combine_id(context, bindings->predictions, &bindings->prediction_ids, error);
}

const struct binding *bindings_weight(const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->roles.count; i++) {
        if (bindings->roles.items[i].role->weighs_rows) {
            return &bindings->roles.items[i];
        }
    }
    return NULL;
}
