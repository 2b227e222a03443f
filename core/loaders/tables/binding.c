#include "core/loaders/tables/binding.h"

#include "core/base/buffer.h"
#include "core/loaders/tables/wish_list.h"

enum {
    COLUMNS_SHOWN = 12
};

struct binder {
    struct column_plan plan;
    const struct context *context;
    const struct load_request *request;
    const struct bindings *clean;
    struct bindings *bindings;
    size_t role_capacity;
    bool lacks_memory;
};

static enum field_kind kind_of(const struct role *role)
{
    static const enum field_kind kinds[] = {
        [COLUMN_NUMBER] = FIELD_NUMBER, [COLUMN_BOUND] = FIELD_NUMBER,
        [COLUMN_CLASS] = FIELD_NAME,    [COLUMN_GROUP] = FIELD_NAME,
        [COLUMN_TIME] = FIELD_TIME,     [COLUMN_OPEN_TIME] = FIELD_TIME,
        [COLUMN_TEXT] = FIELD_RAW,      [COLUMN_CLASS_SET] = FIELD_RAW};
    return kinds[role->type];
}

static const char *mapped_name(const struct binder *binder, const char *role)
{
    return rows_mapped_name(binder->request->options, role);
}

static const char *name_of(const struct binder *binder, const char *role)
{
    const char *mapped = mapped_name(binder, role);
    return mapped ? mapped : role;
}

/* The inputs that may hold a role, in the order tried; the second may be NULL. A variant that
 * stands in for a whole table speaks for itself wherever it can. */
static void parts_for(const struct binder *binder, enum role_side side, struct part *parts[2])
{
    const struct bindings *clean = binder->clean;
    struct part *truth = binder->bindings->truth;
    struct part *predictions = binder->bindings->predictions;
    bool own_first = clean && (binder->request->table || clean->truth == clean->predictions);
    if (side == ROLE_PREDICTIONS_FIRST) {
        parts[0] = predictions;
        parts[1] = clean ? NULL : truth;
        return;
    }
    parts[0] = side == ROLE_PREDICTIONS || (own_first && side != ROLE_TRUTH) ? predictions : truth;
    parts[1] = side != ROLE_TRUTH_FIRST || truth == predictions ? NULL
               : own_first                                      ? truth
                                                                : predictions;
}

static bool can_read(const struct part *part, size_t index, enum field_kind kind)
{
    return !part->was_read || (part->by_column && part->by_column[index][kind]);
}

static bool suffix_of(const struct role *role, struct text prefix, struct text name,
                      struct text *suffix)
{
    name = text_trim(name);
    if (name.size <= prefix.size ||
        !text_equal_any_case((struct text){name.data, prefix.size}, prefix)) {
        return false;
    }
    *suffix = text_trim((struct text){name.data + prefix.size, name.size - prefix.size});
    double number;
    return role->binding == BIND_CLASS_PREFIX || number_parse(suffix->data, suffix->size, &number);
}

/* The first of the part's columns from `*index` on that could play the role. */
static bool next_match(const struct binder *binder, const struct part *part,
                       const struct role *role, size_t *index, struct text *suffix)
{
    struct text name = text_of(name_of(binder, role->name));
    bool exactly = role->binding == BIND_EXACTLY && !mapped_name(binder, role->name);
    for (; part && *index < part->rows.name_count; ++*index) {
        struct text own = part->rows.names[*index];
        bool matches = role_is_prefix(role) ? suffix_of(role, name, own, suffix)
                       : exactly            ? text_equal(text_trim(own), name)
                                            : text_equal_any_case(text_trim(own), text_trim(name));
        if (matches && can_read(part, *index, kind_of(role))) {
            return true;
        }
    }
    return false;
}

/* A column called "prediction" often holds probabilities: mapped to the score, it is no class. */
static bool is_given_to_score(const struct binder *binder, const struct role *role)
{
    const char *score = mapped_name(binder, "score");
    return score && role->type == COLUMN_CLASS && role->side == ROLE_PREDICTIONS &&
           !mapped_name(binder, role->name) &&
           text_equal_any_case(text_trim(text_of(score)), text_of(role->name));
}

static struct part *part_with(const struct binder *binder, const struct role *role)
{
    struct part *parts[2];
    parts_for(binder, role->side, parts);
    for (size_t i = 0; i < COUNT_OF(parts) && !is_given_to_score(binder, role); i++) {
        struct text suffix;
        if (next_match(binder, parts[i], role, &(size_t){0}, &suffix)) {
            return parts[i];
        }
    }
    return NULL;
}

/* Has an input whose later rows may have more keys watch for a role that the job does without. */
static void forgo(struct binder *binder, const struct role *role)
{
    struct part *parts[2];
    parts_for(binder, role->side, parts);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct text name = text_of(role->name);
        if (parts[i] && parts[i]->rows.names_incomplete && !parts[i]->was_read) {
            binder->lacks_memory |= intern_add(&parts[i]->rows.forgone, name) == INTERN_NONE;
        }
    }
}

/* A mapped role is always offered, so that a misspelt column is an error and not a default. */
static bool offers(struct column_plan *plan, const struct role *role)
{
    struct binder *binder = (struct binder *)plan;
    if (mapped_name(binder, role->name)) {
        return true;
    }
    const struct part *part = part_with(binder, role);
    if (!part && role->binding != BIND_IF_MAPPED && !is_given_to_score(binder, role)) {
        forgo(binder, role);
    }
    if (part && role->binding == BIND_IF_MAPPED) {
        context_warn(binder->context, WARNING_UNMAPPED_COLUMN,
                     "%s: the column \"%s\" is not used as the rows' %s; to use it, add {\"%s\": "
                     "\"%s\"} to \"columns\"",
                     source_name(part->rows.source), role->name, role->name, role->name,
                     role->name);
    }
    return part && role->binding != BIND_IF_MAPPED;
}

/* Ends a message with the input's name in front and its columns behind. */
static bool fail_listing(const struct binder *binder, const struct part *part, struct error *error)
{
    const struct rows *rows = &part->rows;
    if (!rows->name_count) {
        return FAIL(error, "%s: the table is empty", source_name(rows->source));
    }
    struct buffer list = {.arena = binder->context->arena};
    for (size_t i = 0; i < rows->name_count && i < COLUMNS_SHOWN; i++) {
        buffer_printf(&list, "%s\"%.40s\"", i ? ", " : "", rows->names[i].data);
        if (text_utf8_prefix(rows->names[i]) < rows->names[i].size) {
            buffer_puts(&list, " (not UTF-8: name the file's \"encoding\")");
        }
    }
    buffer_puts(&list, rows->name_count > COLUMNS_SHOWN ? " and more" : "");
    if (list.failed) {
        return FAIL_MEMORY(error);
    }
    struct error cause = *error;
    return FAIL(error, "%s: %s; it has %s", source_name(rows->source), cause.message, list.data);
}

static bool refuse_role(const struct binder *binder, const struct role *role, struct error *error)
{
    struct part *parts[2];
    parts_for(binder, role->side, parts);
    const char *mapped = mapped_name(binder, role->name);
    if (mapped) {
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
    return fail_listing(binder, parts[0], error);
}

static bool add_role(struct binder *binder, struct binding binding, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    if (!binding.field || !ARRAY_RESERVE(binder->context->arena, bindings->roles,
                                         binder->role_capacity, bindings->role_count + 1)) {
        return FAIL_MEMORY(error);
    }
    bindings->roles[bindings->role_count++] = binding;
    return true;
}

/* Leaves `*field` alone if the part has no such column. */
static bool bind_name(const struct binder *binder, struct part *part, const char *name,
                      enum field_kind kind, const struct field **field, struct error *error)
{
    size_t index;
    if (!rows_find_column(&part->rows, text_of(name), &index, error)) {
        return false;
    }
    return index == COLUMN_ABSENT || !can_read(part, index, kind) ||
           (*field = part_field(binder->context->arena, part, index, kind)) || FAIL_MEMORY(error);
}

/* JSON without rows has no header either, yet a log may rightly be empty: it has every column. */
static const struct field no_cells = {.name = ""};

static bool is_bare_log(const struct binder *binder)
{
    struct part *parts[2];
    parts_for(binder, ROLE_TRUTH_FIRST, parts);
    return parts[0] && !parts[0]->rows.name_count && (!parts[1] || !parts[1]->rows.name_count);
}

static bool require(struct column_plan *plan, const struct role *role, struct error *error)
{
    struct binder *binder = (struct binder *)plan;
    for (size_t i = 0; i < binder->bindings->role_count; i++) {
        if (binder->bindings->roles[i].role == role) {
            return true;
        }
    }
    struct binding binding = {.role = role, .part = part_with(binder, role)};
    if (!binding.part && !role_is_prefix(role) && is_bare_log(binder)) {
        binding.part = binder->bindings->truth;
        binding.field = &no_cells;
        return add_role(binder, binding, error);
    }
    if (!binding.part || (role->binding == BIND_IF_MAPPED && !mapped_name(binder, role->name))) {
        return refuse_role(binder, role, error);
    }
    if (!role_is_prefix(role)) {
        return bind_name(binder, binding.part, name_of(binder, role->name), kind_of(role),
                         &binding.field, error) &&
               add_role(binder, binding, error);
    }
    for (size_t i = 0; next_match(binder, binding.part, role, &i, &binding.suffix); i++) {
        binding.field = part_field(binder->context->arena, binding.part, i, kind_of(role));
        if (!add_role(binder, binding, error)) {
            return false;
        }
    }
    return true;
}

static bool require_named(struct column_plan *plan, const char *name, struct error *error)
{
    struct role *role = ARENA_NEW(((struct binder *)plan)->context->arena, struct role, 1);
    if (!role) {
        return FAIL_MEMORY(error);
    }
    *role = (struct role){.name = name, .type = COLUMN_NUMBER, .side = ROLE_PREDICTIONS_FIRST};
    return require(plan, role, error);
}

static bool is_mapped(struct column_plan *plan, const struct role *role)
{
    return mapped_name((struct binder *)plan, role->name);
}

/* Where the two inputs name their ids differently, one may be mapped and the other be "id". */
static bool bind_id(const struct binder *binder, struct part *part, const struct field **field,
                    struct error *error)
{
    return bind_name(binder, part, name_of(binder, "id"), FIELD_ID, field, error) &&
           (*field || bind_name(binder, part, "id", FIELD_ID, field, error));
}

static bool bind_ids(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    bindings->truth_ids = binder->clean ? binder->clean->truth_ids : NULL;
    if ((!binder->clean && !bind_id(binder, bindings->truth, &bindings->truth_ids, error)) ||
        !bind_id(binder, bindings->predictions, &bindings->prediction_ids, error)) {
        return false;
    }
    const char *mapped = mapped_name(binder, "id");
    const struct field *fields[] = {bindings->truth_ids, bindings->prediction_ids};
    bool found = !mapped;
    for (size_t i = 0; mapped && i < COUNT_OF(fields); i++) {
        found |= fields[i] && text_equal_any_case(text_trim(text_of(fields[i]->name)),
                                                  text_trim(text_of(mapped)));
    }
    if (!found && !binder->request->units_only) {
        static const struct role id = {.name = "id", .side = ROLE_TRUTH};
        return refuse_role(binder, &id, error);
    }
    if (mapped && !fields[0] != !fields[1]) {
        context_warn(binder->context, WARNING_PAIRED_BY_POSITION,
                     "only one input has the id column \"%.160s\", so rows are paired by position",
                     mapped);
    }
    return true;
}

/* A slice is named by its column, or by a role that is mapped to one. */
static bool bind_slice(const struct binder *binder, const char *name, struct binding *slice,
                       struct error *error)
{
    struct part *parts[] = {binder->bindings->truth, binder->bindings->predictions};
    const char *names[] = {name, name_of(binder, name)};
    for (size_t i = 0; i < 4 && !slice->field; i++) {
        slice->part = parts[i % 2];
        if (!bind_name(binder, slice->part, names[i / 2], FIELD_NAME, &slice->field, error)) {
            return false;
        }
    }
    if (!slice->field && is_bare_log(binder) && binder->plan.allows_no_rows) {
        slice->field = &no_cells;
    }
    if (!slice->field) {
        error_set(error, ERROR_INPUT, "there is no column \"%.160s\", which \"slice_by\" names",
                  name);
        return fail_listing(binder, parts[0], error);
    }
    return true;
}

static bool bind_slices(const struct binder *binder, struct error *error)
{
    const struct load_request *request = binder->request;
    struct binding *slices =
        ARENA_NEW(binder->context->arena, struct binding, request->slice_count);
    if (!slices) {
        return FAIL_MEMORY(error);
    }
    binder->bindings->slices = slices;
    for (size_t i = 0; i < request->slice_count; i++) {
        if (!bind_slice(binder, request->slice_columns[i], &slices[i], error)) {
            return false;
        }
    }
    return true;
}

/* A variant's own labels are read only to be compared, and as the clean input's were. */
static bool bind_label(const struct binder *binder, struct error *error)
{
    struct bindings *bindings = binder->bindings;
    const struct bindings *clean = binder->clean;
    const char *name = name_of(binder, "label");
    if (clean) {
        bool is_table = binder->request->table || clean->truth == clean->predictions;
        bindings->label.part = bindings->predictions;
        return !is_table || !clean->label.field ||
               bind_name(binder, bindings->predictions, name, clean->label.field->kind,
                         &bindings->label.field, error);
    }
    for (size_t i = 0; i < bindings->role_count; i++) {
        if (strcmp(bindings->roles[i].role->name, "label") == 0) {
            bindings->label = bindings->roles[i];
            return true;
        }
    }
    bindings->label.part = bindings->truth;
    return bind_name(binder, bindings->truth, name, FIELD_RAW, &bindings->label.field, error);
}

static bool bind_file_names(const struct binder *binder, struct error *error)
{
    static const char *const names[] = {"file_name", "filename", "image"};
    struct bindings *bindings = binder->bindings;
    for (size_t i = 0; i < COUNT_OF(names) && !bindings->file_names; i++) {
        if (!bind_name(binder, bindings->truth, names[i], FIELD_ID, &bindings->file_names, error)) {
            return false;
        }
    }
    return true;
}

static bool bind_all(struct binder *binder, struct error *error)
{
    const struct load_request *request = binder->request;
    struct bindings *bindings = binder->bindings;
    if (request->units_only) {
        return bind_ids(binder, error) && bind_file_names(binder, error);
    }
    if (!request->plan_columns(request->plan_user_data, &binder->plan, error)) {
        const struct part *bare =
            bindings->truth->rows.name_count ? bindings->predictions : bindings->truth;
        return !bare->rows.name_count && error->kind == ERROR_INPUT &&
               FAIL(error, "%s: the table is empty", source_name(bare->rows.source));
    }
    bindings->allows_no_rows = binder->plan.allows_no_rows;
    return (!binder->lacks_memory || FAIL_MEMORY(error)) && bind_ids(binder, error) &&
           bind_label(binder, error) && (binder->clean || bind_slices(binder, error));
}

static struct part *open_part(const struct context *context, struct rows rows, struct error *error)
{
    struct part *part = ARENA_NEW(context->arena, struct part, 1);
    if (!part) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    part->rows = rows;
    return rows_open(context, &part->rows, error) ? part : NULL;
}

static bool open_parts(const struct binder *binder, struct rows rows, struct error *error)
{
    const struct load_request *request = binder->request;
    struct bindings *bindings = binder->bindings;
    *bindings = (struct bindings){.truth = binder->clean ? binder->clean->truth : NULL};
    if (!binder->clean) {
        rows.source = request->table ? request->table : request->truth;
        rows.lone_column = request->table ? NULL : name_of(binder, "label");
        bindings->truth = bindings->predictions = open_part(binder->context, rows, error);
        if (!bindings->truth || request->table || request->units_only) {
            return bindings->truth;
        }
    }
    rows.source = request->table ? request->table : request->predictions;
    rows.lone_column = name_of(binder, "prediction");
    return (bindings->predictions = open_part(binder->context, rows, error));
}

bool bindings_make(const struct context *context, const struct load_request *request,
                   const struct bindings *clean, struct bindings *bindings, struct error *error)
{
    struct wish_list *wishes = wish_list_make(context->arena, request);
    if (!wishes) {
        return FAIL_MEMORY(error);
    }
    struct rows rows = {.options = request->options,
                        .forgone = {.arena = context->arena},
                        .knows = wish_list_has,
                        .user_data = wishes};
    for (;; rows.wants_all_names = true) {
        struct binder binder = {{offers, require, require_named, is_mapped, true},
                                context,
                                request,
                                clean,
                                .bindings = bindings};
        if (!open_parts(&binder, rows, error)) {
            return false;
        }
        if (bind_all(&binder, error)) {
            return true;
        }
        bool may_have_more = bindings->predictions->rows.names_incomplete ||
                             (!clean && bindings->truth->rows.names_incomplete);
        if (!may_have_more || error->kind != ERROR_INPUT) {
            return false;
        }
    }
}
