#include "core/base/name_list.h"

#include <stdio.h>

enum {
    NAMES_SHOWN = 10,
    NAME_ROOM = 200 /* for a name as TEXT_ARGS cuts it, and the count of those left out */
};

void name_list_add(struct name_list *list, struct text name)
{
    list->count++;
    if (list->shown == NAMES_SHOWN) {
        return;
    }
    size_t used = strlen(list->text);
    if (used + NAME_ROOM <= sizeof list->text) {
        snprintf(list->text + used, sizeof list->text - used, "%s\"%.*s\"", used ? ", " : "",
                 TEXT_ARGS(name));
        list->shown++;
    }
}

const char *name_list_finish(struct name_list *list)
{
    if (list->count > list->shown) {
        size_t used = strlen(list->text);
        snprintf(list->text + used, sizeof list->text - used, " and %zu more",
                 list->count - list->shown);
    }
    return list->text;
}
