#include "core/loaders/tables/classes.h"

#include <stdlib.h>

#include "core/base/locale_number.h"
#include "core/data/class_names.h"
#include "core/loaders/tables/lists.h"

enum {
    TASK_ROWS = 1 << 18
};

const struct option number_spelling_option = {
    .name = "number_spelling",
    .type = OPTION_CHOICE,
    .help = "Whether classes or groups that spell one number in two ways, such as 042 and 42, are "
            "one or two. Until it is set, they are an error.",
    .choices = STRINGS("ignore", "distinct"),
};

struct table_class class_of_spelling(struct text text, char point, enum number_spelling rule,
                                     struct number_text *digits)
{
    struct table_class class = table_class_of(text, point, digits);
    if (rule == SPELLING_DISTINCT && !table_read_boolean(text, &(double){0})) {
        class.name = text;
    }
    return class;
}

/* Programs print one number as 1, 1.0 or 1.0e+00. But 042, 250.10 and 2E1 are how codes look. */
static bool looks_like_code(struct text number)
{
    const char *digits = number.data + (number.data[0] == '-' || number.data[0] == '+');
    const char *end = digits + strspn(digits, "0123456789");
    size_t places = *end == '.' || *end == ',' ? strspn(end + 1, "0123456789") : 0;
    return (digits[0] == '0' && end - digits > 1) || (*end == 'E' && ascii_is_digit(end[1])) ||
           (places && !end[1 + places] && end[places] == '0' && strspn(end + 1, "0") < places);
}

/* The classes or groups so far. */
struct name_dictionary {
    struct class_names names;
    enum number_spelling rule;
    bool holds_classes;
    struct dictionary_entry {
        struct table_class class;
        struct text spelling; /* the first */
        uint32_t code;
    } * entries;
    size_t capacity;
};

static struct name_dictionary name_dictionary_of(struct arena *arena, const struct config *options,
                                                 bool holds_classes)
{
    return (struct name_dictionary){
        .names = {.keys.arena = arena,
                  .letter_case =
                      options ? config_choice(options, &letter_case_option) : CASE_DISTINCT},
        .rule = options ? config_choice(options, &number_spelling_option) : SPELLING_DISTINCT,
        .holds_classes = holds_classes};
}

/* The text is NUL-terminated, and outlives the dictionary. */
static bool name_dictionary_add(struct name_dictionary *dictionary, struct text text, char point,
                                uint32_t *code, struct error *error)
{
    struct arena *arena = dictionary->names.keys.arena;
    struct number_text digits;
    struct table_class class = {.name = text};
    if (dictionary->holds_classes ||
        (dictionary->rule != SPELLING_DISTINCT && !table_read_boolean(text, &(double){0}))) {
        class = class_of_spelling(text, point, dictionary->rule, &digits);
    }
    size_t count = dictionary->names.keys.count;
    class.name = text_equal(class.name, text) ? text : text_copy(arena, class.name);
    if (!class.name.data ||
        !ARRAY_RESERVE(arena, dictionary->entries, dictionary->capacity, count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (!class_names_add(&dictionary->names, class.name, code, error)) {
        return false;
    }
    if (*code == count) {
        /* A group keeps the name that it is written with. */
        dictionary->entries[count] = (struct dictionary_entry){
            dictionary->holds_classes ? class : (struct table_class){.name = text}, text, *code};
    }
    struct text known = dictionary->entries[*code].spelling;
    bool may_differ =
        class.is_number && !text_equal(known, text) &&
        (!dictionary->holds_classes || looks_like_code(known) || looks_like_code(text));
    return !may_differ || dictionary->rule != SPELLING_UNSTATED ||
           FAIL(error,
                "\"%.*s\" and \"%.*s\" are one number, but may be two codes: set "
                "\"number_spelling\" to \"distinct\" or \"ignore\"",
                TEXT_ARGS(known), TEXT_ARGS(text));
}

static int compare_entries(const void *first, const void *second)
{
    const struct table_class *a = first, *b = second;
    if (a->is_number != b->is_number) {
        return a->is_number ? -1 : 1;
    }
    if (a->number != b->number) {
        return a->number < b->number ? -1 : 1;
    }
    return text_compare(a->name, b->name);
}

/* Puts the entries in order, numbers first, and gives each code's new one; NULL when memory is
 * short. Nothing can be added afterwards. */
static const uint32_t *name_dictionary_sort(struct name_dictionary *dictionary)
{
    size_t count = dictionary->names.keys.count;
    uint32_t *ranks = ARENA_NEW(dictionary->names.keys.arena, uint32_t, count);
    if (count) {
        qsort(dictionary->entries, count, sizeof *dictionary->entries, compare_entries);
    }
    for (uint32_t rank = 0; ranks && rank < count; rank++) {
        ranks[dictionary->entries[rank].code] = rank;
    }
    return ranks;
}

/* An input's column while its codes are translated to those of a name_dictionary. Here a cell is
 * one of the column's distinct texts. A spelling is a cell, or in a column of sets a member of one.
 */
struct encoded_column {
    const struct binding *binding;
    struct column *column;
    size_t row_count;
    struct codes cells; /* by the input's row */
    bool *is_used;      /* by cell: whether any of the table's rows has it */

    struct set_splitter splitter;
    uint32_t *set_starts, *set_ends; /* by cell, in the splitter's codes */

    const struct text *spellings;
    size_t spelling_count;
    size_t used_members;   /* the spellings of sets that rows have come first */
    uint32_t *codes;       /* by spelling */
    size_t numbers, texts; /* how many of the used spellings are numbers, and texts */
    struct text example;
};

static uint32_t cell_at(const struct encoded_column *own, size_t row)
{
    return codes_at(own->cells, places_row(own->column->places, row));
}

static bool is_used(const struct encoded_column *own, size_t spelling)
{
    return own->set_ends ? spelling < own->used_members : own->is_used[spelling];
}

static bool has_spelling(const struct encoded_column *own, uint32_t cell, size_t spelling)
{
    for (size_t i = own->set_ends ? own->set_starts[cell] : 0;
         own->set_ends && i < own->set_ends[cell]; i++) {
        if (own->splitter.codes[i] == spelling) {
            return true;
        }
    }
    return !own->set_ends && cell == spelling;
}

/* Prefixes an error with the first row that has this spelling. Returns false. */
static bool blame_spelling(const struct encoded_column *own, size_t spelling, struct error *error)
{
    size_t row = 0;
    while (row + 1 < own->row_count && !has_spelling(own, cell_at(own, row), spelling)) {
        row++;
    }
    return error->kind == ERROR_INPUT && table_blame_cell(own->column, row, error);
}

/* Multi-hot vectors would all be the set {0, 1}. */
static bool check_not_indicators(const struct set_splitter *splitter, size_t first,
                                 struct text cell, struct error *error)
{
    bool are_bits =
        splitter->count - first > 2 ||
        (splitter->count - first == 2 && splitter->codes[first] == splitter->codes[first + 1]);
    are_bits = are_bits && !memchr(cell.data, '|', cell.size);
    for (size_t i = first; are_bits && i < splitter->count; i++) {
        struct text member = splitter->members.texts[splitter->codes[i]];
        double value;
        are_bits = (number_parse(member.data, member.size, &value) ||
                    table_read_boolean(member, &value)) &&
                   (value == 0 || value == 1);
    }
    return !are_bits || FAIL(error,
                             "%.*s looks like an indicator vector; list the classes that it "
                             "marks instead",
                             TEXT_ARGS(cell));
}

static bool split_cells(struct encoded_column *own, bool used, struct error *error)
{
    const struct intern *cells = &own->binding->column->names;
    for (uint32_t cell = 0; cell < cells->count; cell++) {
        if (own->is_used[cell] != used) {
            continue;
        }
        size_t first = own->splitter.count;
        if (!sets_split(&own->splitter, cells->texts[cell], error) ||
            !check_not_indicators(&own->splitter, first, cells->texts[cell], error)) {
            size_t row = 0;
            while (codes_at(own->cells, row) != cell) {
                row++;
            }
            return error->kind == ERROR_INPUT &&
                   table_input_blame(own->binding->input,
                                     (struct cell_address){own->binding->column, row}, error);
        }
        own->set_starts[cell] = (uint32_t)first;
        own->set_ends[cell] = (uint32_t)own->splitter.count;
    }
    return own->splitter.count < UINT32_MAX || FAIL_MEMORY(error);
}

static bool find_spellings(struct arena *arena, struct encoded_column *own, struct error *error)
{
    const struct binding *binding = own->binding;
    const struct intern *spellings = &binding->column->names;
    own->cells = input_column_codes(binding->column);
    own->is_used = ARENA_NEW(arena, bool, spellings->count);
    if (!own->is_used) {
        return FAIL_MEMORY(error);
    }
    bool has_every_row = own->row_count == binding->input->row_count;
    memset(own->is_used, has_every_row, spellings->count);
    for (size_t row = 0; !has_every_row && row < own->row_count; row++) {
        own->is_used[cell_at(own, row)] = true;
    }
    if (binding->role && binding->role->type == COLUMN_CLASS_SET) {
        own->splitter.members.arena = arena;
        own->set_starts = ARENA_NEW(arena, uint32_t, spellings->count);
        own->set_ends = ARENA_NEW(arena, uint32_t, spellings->count);
        if (!((own->set_starts && own->set_ends) || FAIL_MEMORY(error)) ||
            !split_cells(own, true, error)) {
            return false;
        }
        spellings = &own->splitter.members;
        own->used_members = spellings->count;
        if (binding->role->side == ROLE_TRUTH && !split_cells(own, false, error)) {
            return false;
        }
    }
    own->spellings = spellings->texts;
    own->spelling_count = spellings->count;
    return (own->codes = ARENA_NEW(arena, uint32_t, spellings->count)) || FAIL_MEMORY(error);
}

static bool check_spelling(struct text text, bool is_class, bool may_be_empty, struct error *error)
{
    if (text_utf8_prefix(text) < text.size || strlen(text.data) < text.size) {
        return FAIL(error,
                    "\"%.*s\" is not UTF-8 text: name the file's \"encoding\", such as "
                    "\"windows-1252\"",
                    TEXT_ARGS(text));
    }
    if (is_class && is_spreadsheet_error(text)) {
        return FAIL(error, "the cell is missing: \"%.*s\" is a spreadsheet's error",
                    TEXT_ARGS(text));
    }
    return text.size || may_be_empty || FAIL(error, "the cell is empty or null");
}

struct sorted_spelling {
    struct text text; /* first, for text_compare_items() */
    uint32_t index;
};

/* In bytewise order, so that the spelling which names a class does not depend on the rows' order.
 */
static bool look_up(struct name_dictionary *dictionary, struct encoded_column *own,
                    struct error *error)
{
    struct arena *arena = dictionary->names.keys.arena;
    if (!find_spellings(arena, own, error)) {
        return false;
    }
    struct sorted_spelling *sorted = ARENA_NEW(arena, struct sorted_spelling, own->spelling_count);
    if (!sorted) {
        return FAIL_MEMORY(error);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < own->spelling_count; i++) {
        sorted[count] = (struct sorted_spelling){own->spellings[i], i};
        count += is_used(own, i);
    }
    qsort(sorted, count, sizeof *sorted, text_compare_items);
    for (const struct sorted_spelling *at = sorted; at < sorted + count; at++) {
        uint32_t *code = &own->codes[at->index];
        if (!check_spelling(at->text, dictionary->holds_classes, !own->binding->role, error) ||
            !name_dictionary_add(dictionary, at->text, own->binding->input->point, code, error)) {
            return blame_spelling(own, at->index, error);
        }
        own->numbers += dictionary->entries[*code].class.is_number;
        own->texts += !dictionary->entries[*code].class.is_number;
        own->example = own->example.size ? own->example : at->text;
    }
    arena_release(arena, sorted, own->spelling_count * sizeof *sorted);
    return true;
}

/* Lists the names that only dropped rows have. */
static bool list_removed(const struct name_dictionary *like, const struct encoded_column *own,
                         struct error *error)
{
    struct arena *arena = like->names.keys.arena;
    if (own->row_count == own->binding->input->row_count) {
        return true;
    }
    struct name_dictionary all = name_dictionary_of(arena, NULL, like->holds_classes);
    all.names.letter_case = like->names.letter_case == CASE_IGNORE ? CASE_IGNORE : CASE_DISTINCT;
    all.rule = like->rule == SPELLING_DISTINCT ? SPELLING_DISTINCT : SPELLING_IGNORE;
    size_t kept = 0;
    for (int used = 1; used >= 0; used--) {
        kept = all.names.keys.count;
        for (size_t i = 0; i < own->spelling_count; i++) {
            struct text text = own->spellings[i];
            bool is_missing = !text.size || text_utf8_prefix(text) < text.size ||
                              (!own->texts && like->holds_classes && is_missing_marker(text));
            if (is_used(own, i) == used && !is_missing &&
                !name_dictionary_add(&all, text, own->binding->input->point, &(uint32_t){0},
                                     error)) {
                return false;
            }
        }
    }
    size_t count = own->column->removed_count = all.names.keys.count - kept;
    struct text *names = ARENA_NEW(arena, struct text, count);
    for (size_t i = 0; names && i < count; i++) {
        names[i] = all.entries[kept + i].class.name;
    }
    if (names) {
        qsort(names, count, sizeof *names, text_compare_items);
    }
    return (own->column->removed_names = names) || FAIL_MEMORY(error);
}

struct recoding {
    const struct encoded_column *own;
    uint8_t *narrow;
    uint32_t *wide;
};

static bool recode_rows(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread, (void)error;
    const struct recoding recoding = *(const struct recoding *)data;
    const struct codes cells = recoding.own->cells;
    const uint32_t *rows = recoding.own->column->places->rows;
    const uint32_t *codes = recoding.own->codes;
    if (!rows && cells.narrow && recoding.narrow) {
        for (size_t row = range.first; row < range.end; row++) {
            recoding.narrow[row] = (uint8_t)codes[cells.narrow[row]];
        }
        return true;
    }
    for (size_t row = range.first; row < range.end; row++) {
        uint32_t code = codes[codes_at(cells, rows ? rows[row] : row)];
        if (recoding.narrow) {
            recoding.narrow[row] = (uint8_t)code;
        } else {
            recoding.wide[row] = code;
        }
    }
    return true;
}

static bool recode(const struct context *context, const struct encoded_column *own, bool is_narrow,
                   struct error *error)
{
    bool unchanged = !own->column->places->rows && own->row_count && is_narrow == !own->cells.wide;
    for (size_t i = 0; i < own->spelling_count; i++) {
        unchanged &= own->codes[i] == i;
    }
    if (unchanged) {
        own->column->codes = own->cells;
        return true;
    }
    void *codes =
        arena_alloc(context->arena, own->row_count, is_narrow ? sizeof(uint8_t) : sizeof(uint32_t));
    struct recoding recoding = {own, is_narrow ? codes : NULL, is_narrow ? NULL : codes};
    own->column->codes = (struct codes){recoding.narrow, recoding.wide};
    return (codes || FAIL_MEMORY(error)) &&
           parallel_for_ranges(context, own->row_count, TASK_ROWS, recode_rows, &recoding, error);
}

static bool expand_sets(struct arena *arena, const struct encoded_column *own, size_t class_count,
                        struct error *error)
{
    size_t most = 0;
    for (size_t row = 0; row < own->row_count; row++) {
        most += own->set_ends[cell_at(own, row)] - own->set_starts[cell_at(own, row)];
    }
    if (most >= UINT32_MAX) {
        return FAIL_AS(error, ERROR_LIMIT, "%s: the sets have more than %u members in all",
                       own->column->places->input, UINT32_MAX - 1);
    }
    uint32_t *starts = ARENA_NEW(arena, uint32_t, own->row_count + 1);
    uint32_t *members = ARENA_NEW(arena, uint32_t, most);
    uint32_t *last_rows = ARENA_NEW(arena, uint32_t, class_count);
    if (!starts || !members || !last_rows) {
        return FAIL_MEMORY(error);
    }
    uint32_t count = 0;
    for (uint32_t row = 0; row < own->row_count; starts[++row] = count) {
        uint32_t cell = cell_at(own, row);
        for (uint32_t i = own->set_starts[cell]; i < own->set_ends[cell]; i++) {
            uint32_t member = members[count] = own->codes[own->splitter.codes[i]];
            count += last_rows[member] != row + 1;
            last_rows[member] = row + 1;
        }
    }
    own->column->set_starts = starts;
    own->column->members = members;
    return true;
}

/* Gives the rows the codes of the sorted dictionary. */
static bool write_codes(const struct context *context, const struct encoded_column *own,
                        const uint32_t *ranks, size_t code_count, struct error *error)
{
    for (size_t i = 0; i < own->spelling_count; i++) {
        own->codes[i] = is_used(own, i) ? ranks[own->codes[i]] : (uint32_t)i;
    }
    return own->set_ends
               ? expand_sets(context->arena, own, code_count, error)
               : recode(context, own, own->binding->role && code_count <= NARROW_CODE_COUNT, error);
}

bool groups_fill(const struct context *context, const struct config *options,
                 const struct binding *binding, size_t row_count, struct column *column,
                 struct error *error)
{
    struct name_dictionary groups = name_dictionary_of(context->arena, options, false);
    struct encoded_column own = {binding, column, .row_count = row_count};
    if (!look_up(&groups, &own, error) || !list_removed(&groups, &own, error)) {
        return false;
    }
    const uint32_t *ranks = name_dictionary_sort(&groups);
    size_t count = column->name_count = groups.names.keys.count;
    struct text *names = ARENA_NEW(context->arena, struct text, count);
    if (!ranks || !names) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        names[i] = groups.entries[i].class.name;
    }
    column->names = names;
    return write_codes(context, &own, ranks, count, error);
}

bool groups_of_input(const struct context *context, const struct config *options,
                     const struct binding *binding, struct grouping *grouping, struct error *error)
{
    struct column column = {.name = binding->column->name, .places = &binding->input->places};
    bool filled = groups_fill(context, options, binding, binding->input->row_count, &column, error);
    *grouping = (struct grouping){column.codes.wide, column.names, column.name_count};
    return filled;
}

/* NA and None are missing cells among numbers. Among words they may be classes, as in "no finding"
 * or "North America", if the truth has them. */
static bool check_missing(const struct context *context, const struct encoded_column *own,
                          size_t truth_classes, struct error *error)
{
    size_t count = 0, last = 0;
    for (size_t i = 0; i < own->spelling_count; i++) {
        struct text text = own->spellings[i];
        if (!is_used(own, i) || !is_missing_marker(text)) {
            continue;
        }
        count++;
        last = i;
        bool may_be_word = text_equal_any_case(text, TEXT("none")) ||
                           text_equal_any_case(text, TEXT("n/a")) || text_is(text, "NA") ||
                           text_is(text, "Na") || text_is(text, "nat") || text_is(text, "NAT");
        if (!may_be_word || own->codes[i] >= truth_classes) {
            context_warn(
                context, WARNING_MISSING_AS_CLASS,
                "%s: \"%.*s\" in the column \"%.160s\" was scored as a class, but may mark "
                "a missing value",
                own->column->places->input, TEXT_ARGS(text), own->column->name);
        }
    }
    if (!count || !own->numbers || count < own->texts) {
        return true;
    }
    error_set(error, ERROR_INPUT, "the cell is missing: \"%.*s\" in a column of numbers",
              TEXT_ARGS(own->spellings[last]));
    return blame_spelling(own, last, error);
}

/* Class names on one side and class numbers on the other would silently score zero. */
static bool check_types_agree(const struct encoded_column *truth,
                              const struct encoded_column *other, struct error *error)
{
    bool truth_is_text = truth->texts && !truth->numbers && other->numbers && !other->texts;
    bool other_is_text = other->texts && !other->numbers && truth->numbers && !truth->texts;
    return (!truth_is_text && !other_is_text) ||
           FAIL(error,
                "%s: the column \"%.160s\" holds %s, such as \"%.*s\", but the column \"%.160s\" "
                "holds %s, such as \"%.*s\", so no class can match",
                other->column->places->input, other->column->name,
                other_is_text ? "texts" : "numbers", TEXT_ARGS(other->example), truth->column->name,
                other_is_text ? "numbers" : "texts", TEXT_ARGS(truth->example));
}

/* Two prefixed columns may not mean the same, as score_1 and score_1.0 do. */
static bool add_suffixes(struct name_dictionary *classes, struct column *columns, size_t count,
                         struct error *error)
{
    struct arena *arena = classes->names.keys.arena;
    struct name_dictionary own = {0};
    for (size_t i = 0, first = 0; i < count; i++) {
        struct column *column = &columns[i];
        if (!role_is_prefix(column->role)) {
            continue;
        }
        if (!i || column->role != columns[i - 1].role) {
            bool are_classes = column->role->binding == BIND_CLASS_PREFIX;
            own = (struct name_dictionary){
                {.keys.arena = arena, .letter_case = classes->names.letter_case},
                are_classes ? classes->rule : SPELLING_IGNORE,
                .holds_classes = true};
            first = i;
        }
        struct text suffix = column->suffix = text_copy(arena, column->suffix);
        uint32_t code;
        bool added = (suffix.data || FAIL_MEMORY(error)) &&
                     check_spelling(suffix, false, false, error) &&
                     name_dictionary_add(&own, suffix, '.', &code, error) &&
                     (code == i - first || FAIL(error, "it is a duplicate of the column \"%.160s\"",
                                                columns[first + code].name)) &&
                     (column->role->binding != BIND_CLASS_PREFIX ||
                      name_dictionary_add(classes, suffix, '.', &column->suffix_class, error));
        if (!added) {
            return FAIL_WITHIN(error, "%s: column \"%.160s\"", column->places->input, column->name);
        }
    }
    return true;
}

static bool has_classes(const struct role *role)
{
    return role->type == COLUMN_CLASS || role->type == COLUMN_CLASS_SET;
}

/* The truth's columns come first, so that its spellings name the classes of every variant alike. */
static bool look_up_all(const struct context *context, struct name_dictionary *classes,
                        struct encoded_column *encoded, size_t count, struct error *error)
{
    const struct encoded_column *truth = NULL;
    size_t truth_classes = SIZE_MAX;
    for (size_t i = 0; i < 2 * count; i++) {
        struct encoded_column *own = &encoded[i % count];
        bool is_truth = own->binding->role->side == ROLE_TRUTH;
        if (is_truth != (i < count)) {
            continue;
        }
        if (!look_up(classes, own, error) || (is_truth && !list_removed(classes, own, error))) {
            return false;
        }
        truth_classes = is_truth ? classes->names.keys.count : truth_classes;
        if (!check_missing(context, own, truth_classes, error) ||
            (truth && !is_truth && !check_types_agree(truth, own, error))) {
            return false;
        }
        truth = is_truth && !truth ? own : truth;
    }
    return true;
}

bool classes_fill(const struct context *context, const struct config *options,
                  const struct binding_list *bindings, struct column *columns, struct table *table,
                  struct error *error)
{
    struct name_dictionary classes = name_dictionary_of(context->arena, options, true);
    struct encoded_column *encoded = NULL;
    size_t count = 0, capacity = 0;
    for (size_t i = 0; i < bindings->count; i++) {
        if (has_classes(columns[i].role)) {
            if (!ARRAY_RESERVE(context->arena, encoded, capacity, count + 1)) {
                return FAIL_MEMORY(error);
            }
            encoded[count++] = (struct encoded_column){&bindings->items[i], &columns[i],
                                                       .row_count = table->row_count};
        }
    }
    if (!look_up_all(context, &classes, encoded, count, error) ||
        !add_suffixes(&classes, columns, bindings->count, error)) {
        return false;
    }
    const uint32_t *ranks = name_dictionary_sort(&classes);
    table->class_count = classes.names.keys.count;
    struct table_class *sorted = ARENA_NEW(context->arena, struct table_class, table->class_count);
    if (!ranks || !sorted) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < table->class_count; i++) {
        sorted[i] = classes.entries[i].class;
    }
    table->classes = sorted;
    table->ignores_case = classes.names.letter_case == CASE_IGNORE;
    for (size_t i = 0; i < bindings->count; i++) {
        if (columns[i].role->binding == BIND_CLASS_PREFIX) {
            columns[i].suffix_class = ranks[columns[i].suffix_class];
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!write_codes(context, &encoded[i], ranks, table->class_count, error)) {
            return false;
        }
    }
    return true;
}
