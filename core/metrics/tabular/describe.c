#include "core/metrics/tabular/describe.h"

#include "core/base/name_list.h"
#include "core/base/timestamp.h"

static json_t *json_of_set(const struct scope *scope, const struct column *column, size_t row)
{
    struct buffer text = {.arena = scope->context->arena};
    struct name_list names = {0};
    for (uint32_t at = column->set_starts[row]; at < column->set_starts[row + 1]; at++) {
        name_list_add(&names, scope_table(scope)->classes[column->members[at]].name);
    }
    buffer_printf(&text, "[%s]", name_list_finish(&names));
    return text.failed ? NULL : json_of_text(buffer_text(&text));
}

static json_t *json_of_bound(double bound)
{
    if (isinf(bound)) {
        return json_string(bound < 0 ? "-inf" : "inf");
    }
    return json_of_number(bound);
}

static json_t *json_of_cell(const struct scope *scope, const struct column *column, size_t row)
{
    switch (column->role->type) {
    case COLUMN_NUMBER:
    case COLUMN_BOUND:
        return json_of_bound(column->numbers[row]);
    case COLUMN_CLASS:
        return json_of_text(scope_table(scope)->classes[codes_at(column->codes, row)].name);
    case COLUMN_TEXT:
        return json_of_text(column->texts[row]);
    case COLUMN_GROUP:
        return json_of_text(column->names[codes_at(column->codes, row)]);
    case COLUMN_TIME:
    case COLUMN_OPEN_TIME:
        return column->times[row] == TIME_ABSENT
                   ? json_null()
                   : json_string(timestamp_format(column->times[row]).text);
    case COLUMN_CLASS_SET:
        break;
    }
    return json_of_set(scope, column, row);
}

bool describe_add(json_t **facts, const char *key, json_t *value, struct error *error)
{
    if (json_object_set_new(*facts, key, value) == 0) {
        return true;
    }
    json_decref(*facts);
    *facts = NULL;
    return FAIL_MEMORY(error);
}

bool describe_row(const struct scope *scope, const struct role *const *roles, size_t row,
                  json_t **facts, struct error *error)
{
    *facts = json_object();
    for (; *roles; roles++) {
        const struct column *column = table_column(scope_table(scope), *roles);
        if (column &&
            !describe_add(facts, (*roles)->name, json_of_cell(scope, column, row), error)) {
            return false;
        }
    }
    return *facts || FAIL_MEMORY(error);
}

void warn_of_removed_names(const struct scope *scope, const struct column *column)
{
    scope_warn_of_removed(scope, column->name, column->removed_names, column->removed_count);
}
