#include "core/base/validation.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LISTED_LIMIT = 100
};

void place_write(struct buffer *out, const struct place *place)
{
    if (!place) {
        return;
    }
    place_write(out, place->parent);
    if (!place->key) {
        buffer_printf(out, "/%zu", place->index);
        return;
    }
    buffer_puts(out, "/");
    for (const char *c = place->key; *c; c++) {
        buffer_append(out, *c == '~' ? TEXT("~0") : *c == '/' ? TEXT("~1") : (struct text){c, 1});
    }
}

void validation_error(struct validation *validation, const struct place *place, const char *format,
                      ...)
{
    if (validation->count++ >= LISTED_LIMIT) {
        return;
    }
    char detail[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    struct buffer pointer = {.arena = validation->arena};
    place_write(&pointer, validation->root);
    place_write(&pointer, place);
    if (!validation->list) {
        validation->list = json_owned_by(validation->arena, json_array());
    }
    json_t *fault = json_pack("{so so}", "pointer", json_of_text(buffer_text(&pointer)), "detail",
                              json_of_string(detail));
    if (json_array_append_new(validation->list, fault) != 0 || pointer.failed) {
        validation->out_of_memory = true;
    }
}

void validation_error_unknown(struct validation *validation, const struct place *place,
                              const char *what, const struct suggestion *suggestion)
{
    if (suggestion->best) {
        validation_error(validation, place, "unknown %s \"%.160s\"; did you mean \"%s\"?", what,
                         suggestion->typed, suggestion->best);
    } else {
        validation_error(validation, place, "unknown %s \"%.160s\"", what, suggestion->typed);
    }
}

void validation_out_of_memory(struct validation *validation)
{
    validation->count++;
    validation->out_of_memory = true;
}
