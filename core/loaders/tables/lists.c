#include "core/loaders/tables/lists.h"

#include <jansson.h>

#include "core/base/number.h"

static bool add_member(struct set_splitter *splitter, struct text member, struct error *error)
{
    member = text_trim(member);
    if (!member.size) {
        return true;
    }
    uint32_t code = intern_add(&splitter->members, member);
    if (code == INTERN_NONE || !ARRAY_RESERVE(splitter->members.arena, splitter->codes,
                                              splitter->capacity, splitter->count + 1)) {
        return FAIL_MEMORY(error);
    }
    splitter->codes[splitter->count++] = code;
    return true;
}

/* `quoted` has its quotes. What is not a JSON string stands as it is written. */
static bool add_quoted(struct set_splitter *splitter, struct text quoted, struct error *error)
{
    json_t *decoded = quoted.data[0] == '"' && memchr(quoted.data, '\\', quoted.size)
                          ? json_loadb(quoted.data, quoted.size, JSON_DECODE_ANY, NULL)
                          : NULL;
    bool added = add_member(splitter,
                            decoded ? text_of(json_string_value(decoded))
                                    : (struct text){quoted.data + 1, quoted.size - 2},
                            error);
    json_decref(decoded);
    return added;
}

static const char *closing_quote(const char *at, const char *end)
{
    for (char quote = *at++; at < end; at += *at == '\\' && at + 1 < end ? 2 : 1) {
        if (*at == quote) {
            return at;
        }
    }
    return NULL;
}

static const char *find(const char *at, const char *end, char byte)
{
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static bool split_at(struct set_splitter *splitter, struct text text, char separator,
                     struct error *error)
{
    const char *end = text.data + text.size;
    for (const char *at = text.data, *next; at < end; at = next + 1) {
        next = find(at, end, separator);
        if (!add_member(splitter, text_between(at, next), error)) {
            return false;
        }
    }
    return true;
}

/* NumPy prints the items of a list as np.int64(3) or np.str_('cat'). */
static const char *skip_numpy_type(const char *at, const char *end)
{
    const char *bracket = end - at > 3 && memcmp(at, "np.", 3) == 0 ? find(at, end, '(') : end;
    return bracket < end ? bracket + 1 : at;
}

static bool split_list(struct set_splitter *splitter, struct text cell, struct error *error)
{
    const char *end = cell.data + cell.size - 1;
    for (const char *at = cell.data + 1; at < end;) {
        const char *item = skip_numpy_type(at, end);
        bool wrapped = item != at;
        if (*at == ',' || (unsigned char)*at <= ' ') {
            at++;
        } else if (*item == '"' || *item == '\'') {
            at = closing_quote(item, end);
            if (!at) {
                return FAIL(error, "a quote is never closed in the set %.*s", TEXT_ARGS(cell));
            }
            if (!add_quoted(splitter, text_between(item, at + 1), error)) {
                return false;
            }
            at += 1 + wrapped;
        } else if (*item == '[' || *item == '{') {
            return FAIL(error, "expected a flat list of classes, found %.*s", TEXT_ARGS(cell));
        } else {
            at = find(item, end, wrapped ? ')' : ',');
            if (!add_member(splitter, text_between(item, at), error)) {
                return false;
            }
            at++;
        }
    }
    return true;
}

/* Whether the cell is a list in brackets. R's c(...) loses its c. Round brackets alone may be part
 * of a class's name, so they count only before a quote, as in Python's ('a', 'b'). */
static bool find_list(struct text *cell)
{
    char last = cell->data[cell->size - 1];
    if (last == ')' && text_starts_with(*cell, "c(")) {
        *cell = (struct text){cell->data + 1, cell->size - 1};
        return true;
    }
    return (last == ']' && cell->data[0] == '[') || (last == '}' && cell->data[0] == '{') ||
           (last == ')' && (text_starts_with(*cell, "('") || text_starts_with(*cell, "(\"")));
}

bool sets_split(struct set_splitter *splitter, struct text cell, struct error *error)
{
    static const char *const empties[] = {"",           "set()",     "()", "character(0)",
                                          "integer(0)", "numeric(0)"};
    for (size_t i = 0; i < COUNT_OF(empties); i++) {
        if (text_is(cell, empties[i])) {
            return true;
        }
    }
    if (!find_list(&cell)) {
        return (cell.data[0] != '[' || memchr(cell.data, ']', cell.size) ||
                FAIL(error, "the bracket is never closed in the set %.*s", TEXT_ARGS(cell))) &&
               split_at(splitter, cell, '|', error);
    }
    struct text inside = {cell.data + 1, cell.size - 2};
    bool numbers_alone = strspn(inside.data, "0123456789.- \n") == inside.size;
    return numbers_alone ? split_at(splitter, inside, ' ', error)
                         : split_list(splitter, cell, error);
}

enum {
    LIST_SIZE_LIMIT = 100000
};

/* Takes the next number off the inside of a list. False at its end, or at anything else. */
static bool next_number(struct text *items, double *value)
{
    const char *at = items->data, *end = at + items->size;
    while (at < end && (*at == ',' || ascii_is_blank(*at))) {
        at++;
    }
    const char *item = skip_numpy_type(at, end);
    const char *after = item < end ? number_scan(item, end, '.', value) : NULL;
    after = after && item != at && after < end ? after + 1 : after;
    bool is_whole = after && (after == end || *after == ',' || ascii_is_blank(*after));
    *items = text_between(is_whole ? after : at, end);
    return is_whole;
}

/* What stands between the first square brackets from `at` on; its data is NULL if there are none.
 */
static struct text inside_brackets(const char *at, const char *end)
{
    const char *opening = find(at, end, '[');
    const char *closing = find(opening, end, ']');
    return closing < end ? text_between(opening + 1, closing) : (struct text){0};
}

/* The text after a key of Spark's {"type": 0, "size": 3, "indices": [1], "values": [0.9]}. */
static const char *after_key(struct text cell, const char *key)
{
    const char *found = memmem(cell.data, cell.size, key, strlen(key));
    const char *end = cell.data + cell.size;
    for (found = found ? found + strlen(key) : end; found < end && strchr("\"': ", *found);) {
        found++;
    }
    return found;
}

static bool parse_sparse(struct text indexes, struct text items, size_t first, double *values,
                         size_t capacity, size_t size)
{
    for (size_t i = 0; i < capacity; i++) {
        values[i] = 0;
    }
    for (double index, value; next_number(&indexes, &index);) {
        if (!next_number(&items, &value) || !(index >= 0 && index < (double)size)) {
            return false;
        }
        if ((size_t)index - first < capacity) {
            values[(size_t)index - first] = value;
        }
    }
    return !indexes.size && !text_trim(items).size;
}

bool number_list_parse(struct text cell, size_t first, double *values, size_t capacity,
                       size_t *size)
{
    const char *end = cell.data + cell.size;
    bool is_struct = text_starts_with(cell, "{");
    /* Spark prints a sparse vector as (3,[1],[0.9]). */
    const char *length = is_struct                     ? after_key(cell, "size")
                         : text_starts_with(cell, "(") ? cell.data + 1
                                                       : end;
    double number;
    struct text items = inside_brackets(is_struct ? after_key(cell, "values") : cell.data, end);
    *size = 0;
    if (items.data && length < end && number_scan(length, end, '.', &number)) {
        struct text indexes = is_struct ? inside_brackets(after_key(cell, "indices"), end) : items;
        items = is_struct ? items : inside_brackets(items.data, end);
        *size = number >= 0 && number <= LIST_SIZE_LIMIT ? (size_t)number : 0;
        return items.data && indexes.data &&
               parse_sparse(indexes, items, first, values, capacity, *size);
    }
    if (!items.data || (!is_struct && (cell.data[0] != '[' || items.size + 2 != cell.size))) {
        return false;
    }
    for (; *size < LIST_SIZE_LIMIT && next_number(&items, &number); ++*size) {
        if (*size - first < capacity) {
            values[*size - first] = number;
        }
    }
    return !items.size;
}
