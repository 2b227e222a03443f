#include "server/runtime/written_json.h"

/* jansson says what it expected, and not which common habit is to blame. */
static const char *likely_cause(struct text text, const json_error_t *syntax)
{
    struct text read = {text.data, (size_t)syntax->position};
    if (json_error_code(syntax) == json_error_invalid_utf8) {
        return "; save it as UTF-8";
    }
    if (read.size == 0 || read.size > text.size) {
        return "";
    }
    char last = read.data[--read.size];
    if (last == '/' || last == '#') {
        return "; JSON has no comments";
    }
    if (last == '\'') {
        return "; JSON needs double quotes";
    }
    bool ends_list = (last == '}' || last == ']') && text_ends_with_any_case(text_trim(read), ",");
    return ends_list ? "; remove the comma before it" : "";
}

json_t *written_json_parse(struct arena *arena, struct text text, struct error *error)
{
    json_error_t syntax;
    json_t *value =
        json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
    if (!value) {
        error_set(error, ERROR_INPUT, "line %d, column %d: %s%s", syntax.line, syntax.column,
                  syntax.text, likely_cause(text, &syntax));
        return NULL;
    }
    if (!json_owned_by(arena, value)) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    return value;
}
