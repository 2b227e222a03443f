#include "core/loaders/tables/classes.h"

#include "core/base/locale_number.h"
#include "core/loaders/tables/sets.h"

/* A column of classes or of sets. */
struct class_column {
    struct coded coded;
    struct column *column;
    size_t numbers, texts; /* how many of its spellings are of each sort */
    struct text example;

    /* For sets: `meanings` says where each distinct cell's members start in the splitter. */
    struct set_splitter splitter;
    uint32_t *set_ends;
    uint32_t *member_classes;
    size_t member_capacity;
};

struct classing {
    const struct context *context;
    struct vocabulary vocabulary;
    struct class_column *columns;
    size_t count;
};

static void count_sort(const struct classing *classing, struct class_column *own, uint32_t code,
                       struct text spelling)
{
    bool is_number = classing->vocabulary.entries[code].is_number;
    own->numbers += is_number;
    own->texts += !is_number;
    own->example = own->example.size ? own->example : spelling;
}

static bool refuse_missing(const struct classing *classing, const struct class_column *own,
                           struct error *error)
{
    const struct field *field = own->coded.binding->field;
    size_t missing = SIZE_MAX;
    for (size_t name = 0; own->numbers && name < field->name_count; name++) {
        if (own->coded.used[name] &&
            !classing->vocabulary.entries[own->coded.meanings[name]].is_number) {
            if (!is_missing_marker(field->names[name]) &&
                !is_spreadsheet_error(field->names[name])) {
                return true;
            }
            missing = name;
        }
    }
    if (missing == SIZE_MAX) {
        return true;
    }
    error_set(error, ERROR_INPUT, "the cell is missing: \"%.*s\" in a column of numbers",
              TEXT_ARGS(field->names[missing]));
    return coded_blame(&own->coded, missing, error);
}

static bool look_up_classes(struct classing *classing, struct class_column *own,
                            struct error *error)
{
    const struct field *field = own->coded.binding->field;
    if (!coded_look_up(&own->coded, &classing->vocabulary, false, error)) {
        return false;
    }
    for (size_t name = 0; name < field->name_count; name++) {
        if (own->coded.used[name]) {
            count_sort(classing, own, own->coded.meanings[name], field->names[name]);
        }
    }
    return refuse_missing(classing, own, error);
}

static bool split_cell(struct classing *classing, struct class_column *own, uint32_t name,
                       struct error *error)
{
    const struct binding *binding = own->coded.binding;
    struct set_splitter *splitter = &own->splitter;
    size_t known = splitter->members.count;
    own->coded.meanings[name] = (uint32_t)splitter->count;
    if (!sets_split(splitter, binding->field->names[name], error)) {
        return false;
    }
    own->set_ends[name] = (uint32_t)splitter->count;
    if (!ARRAY_RESERVE(classing->context->arena, own->member_classes, own->member_capacity,
                       splitter->members.count)) {
        return FAIL_MEMORY(error);
    }
    for (; known < splitter->members.count; known++) {
        struct text member = splitter->members.texts[known];
        uint32_t *code = &own->member_classes[known];
        if (!vocabulary_add(&classing->vocabulary, member, binding->part->point, code, error)) {
            return false;
        }
        count_sort(classing, own, *code, member);
    }
    return true;
}

/* Row by row, since the order of the distinct cells depends on which thread read what. */
static bool look_up_members(struct classing *classing, struct class_column *own,
                            struct error *error)
{
    const struct coded *coded = &own->coded;
    own->splitter.members.arena = classing->context->arena;
    own->set_ends =
        ARENA_NEW(classing->context->arena, uint32_t, coded->binding->field->name_count);
    if (!own->set_ends) {
        return FAIL_MEMORY(error);
    }
    for (size_t row = 0; row < coded->row_count; row++) {
        uint32_t name = codes_at(coded->codes, row);
        if (!own->set_ends[name] && !split_cell(classing, own, name, error)) {
            return coded_blame(coded, name, error);
        }
    }
    return true;
}

static bool expand_sets(const struct classing *classing, const struct class_column *own,
                        const uint32_t *ranks, struct error *error)
{
    struct arena *arena = classing->context->arena;
    const struct coded *coded = &own->coded;
    size_t most = 0;
    for (size_t row = 0; row < coded->row_count; row++) {
        uint32_t name = codes_at(coded->codes, row);
        most += own->set_ends[name] - coded->meanings[name];
    }
    if (most >= UINT32_MAX || own->splitter.count >= UINT32_MAX) {
        return FAIL_AS(error, ERROR_LIMIT, "%s: the sets have more than %u members in all",
                       coded->places->input, UINT32_MAX - 1);
    }
    uint32_t *starts = ARENA_NEW(arena, uint32_t, coded->row_count + 1);
    uint32_t *members = ARENA_NEW(arena, uint32_t, most);
    uint32_t *last_rows = ARENA_NEW(arena, uint32_t, classing->vocabulary.keys.count);
    if (!starts || !members || !last_rows) {
        return FAIL_MEMORY(error);
    }
    uint32_t count = 0;
    for (uint32_t row = 0; row < coded->row_count; starts[++row] = count) {
        uint32_t name = codes_at(coded->codes, row);
        for (uint32_t i = coded->meanings[name]; i < own->set_ends[name]; i++) {
            uint32_t member = ranks[own->member_classes[own->splitter.codes[i]]];
            members[count] = member;
            count += last_rows[member] != row + 1;
            last_rows[member] = row + 1;
        }
    }
    own->column->set_starts = starts;
    own->column->members = members;
    return true;
}

/* Names against indexes would score zero without a word. */
static bool check_sorts_agree(const struct class_column *truth, const struct class_column *other,
                              struct error *error)
{
    bool truth_is_text = truth->texts && !truth->numbers && other->numbers && !other->texts;
    bool other_is_text = other->texts && !other->numbers && truth->numbers && !truth->texts;
    return (!truth_is_text && !other_is_text) ||
           FAIL(error,
                "%s: the column \"%.160s\" holds %s, such as \"%.*s\", but the column \"%.160s\" "
                "holds %s, such as \"%.*s\", so no class can match",
                other->coded.places->input, other->column->name,
                other_is_text ? "texts" : "numbers", TEXT_ARGS(other->example), truth->column->name,
                other_is_text ? "numbers" : "texts", TEXT_ARGS(truth->example));
}

static bool add_column(struct classing *classing, const struct binding *binding,
                       struct column *column, size_t row_count, struct error *error)
{
    struct class_column *own = &classing->columns[classing->count++];
    own->column = column;
    if (!coded_start(classing->context->arena, binding, column->places, row_count, &own->coded,
                     error) ||
        !(binding->role->type == COLUMN_CLASS ? look_up_classes(classing, own, error)
                                              : look_up_members(classing, own, error))) {
        return false;
    }
    const struct class_column *first = &classing->columns[0];
    return first->column->role->side != ROLE_TRUTH || binding->role->side != ROLE_PREDICTIONS ||
           check_sorts_agree(first, own, error);
}

static bool has_classes(const struct role *role)
{
    return role->type == COLUMN_CLASS || role->type == COLUMN_CLASS_SET;
}

/* The truth comes first, so that its spellings name the classes of every variant alike. */
static bool add_columns(struct classing *classing, const struct bindings *bindings,
                        struct column *columns, size_t row_count, struct error *error)
{
    for (int truth = 1; truth >= 0; truth--) {
        for (size_t i = 0; i < bindings->role_count; i++) {
            const struct role *role = bindings->roles[i].role;
            if (has_classes(role) && (role->side == ROLE_TRUTH) == truth &&
                !add_column(classing, &bindings->roles[i], &columns[i], row_count, error)) {
                return false;
            }
        }
    }
    return true;
}

/* Two prefixed columns may not mean the same, as score_1 and score_1.0 do. */
static bool add_suffixes(struct classing *classing, const struct bindings *bindings,
                         struct column *columns, struct error *error)
{
    struct arena *arena = classing->context->arena;
    struct vocabulary own = {.arena = arena};
    for (size_t i = 0, first = 0; i < bindings->role_count; i++) {
        struct column *column = &columns[i];
        if (!role_is_prefix(column->role)) {
            continue;
        }
        if (!i || column->role != columns[i - 1].role) {
            own =
                (struct vocabulary){arena, classing->vocabulary.letter_case, .holds_classes = true};
            first = i;
        }
        struct text suffix = column->suffix = text_copy(arena, column->suffix);
        uint32_t code;
        bool added =
            (suffix.data || FAIL_MEMORY(error)) &&
            (text_utf8_prefix(suffix) == suffix.size ||
             FAIL(error, "its name is not UTF-8 text: name the file's \"encoding\"")) &&
            vocabulary_add(&own, suffix, '.', &code, error) &&
            (code == i - first || FAIL(error, "it is a duplicate of the column \"%.160s\"",
                                       columns[first + code].name)) &&
            (column->role->binding != BIND_CLASS_PREFIX ||
             vocabulary_add(&classing->vocabulary, suffix, '.', &column->suffix_class, error));
        if (!added) {
            return FAIL_WITHIN(error, "%s: column \"%.160s\"", column->places->input, column->name);
        }
    }
    return true;
}

bool classes_fill(const struct context *context, const struct bindings *bindings,
                  enum letter_case letter_case, struct column *columns, struct table *table,
                  struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < bindings->role_count; i++) {
        count += has_classes(columns[i].role);
    }
    struct classing classing = {context,
                                {context->arena, letter_case, .holds_classes = true},
                                ARENA_NEW(context->arena, struct class_column, count),
                                0};
    if (!classing.columns) {
        return FAIL_MEMORY(error);
    }
    if (!add_columns(&classing, bindings, columns, table->row_count, error) ||
        !add_suffixes(&classing, bindings, columns, error)) {
        return false;
    }
    const uint32_t *ranks = vocabulary_sort(&classing.vocabulary);
    if (!ranks) {
        return FAIL_MEMORY(error);
    }
    table->classes = classing.vocabulary.entries;
    table->class_count = classing.vocabulary.keys.count;
    table->ignores_case = letter_case == CASE_IGNORE;
    for (size_t i = 0; i < bindings->role_count; i++) {
        if (columns[i].role->binding == BIND_CLASS_PREFIX) {
            columns[i].suffix_class = ranks[columns[i].suffix_class];
        }
    }
    for (const struct class_column *own = classing.columns; own < classing.columns + count; own++) {
        if (own->set_ends ? !expand_sets(&classing, own, ranks, error)
                          : !coded_finish(context->arena, &own->coded, ranks, table->class_count,
                                          &own->column->codes, error)) {
            return false;
        }
    }
    return true;
}
