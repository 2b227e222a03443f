#include "core/input/path_list.h"

#include <stdlib.h>

bool path_list_add(struct path_list *list, struct text path, struct error *error)
{
    if (list->count == COLLECTION_FILE_LIMIT) {
        return FAIL_TOO_MANY_FILES(error);
    }
    path = text_copy(list->arena, path);
    if (!path.data || !ARRAY_RESERVE(list->arena, list->paths, list->capacity, list->count + 1)) {
        return FAIL_MEMORY(error);
    }
    list->paths[list->count++] = path;
    return true;
}

void path_list_sort(struct path_list *list)
{
    if (list->count > 1) {
        qsort(list->paths, list->count, sizeof *list->paths, text_compare_items);
    }
}

bool path_is_ignored(struct text path)
{
    while (path.size) {
        const char *slash = memchr(path.data, '/', path.size);
        struct text part = slash ? text_between(path.data, slash) : path;
        bool is_dots = text_is(part, ".") || text_is(part, "..");
        if ((text_starts_with(part, ".") && !is_dots) || text_is(part, "__MACOSX")) {
            return true;
        }
        path = slash ? text_between(slash + 1, path.data + path.size) : TEXT("");
    }
    return false;
}

const char *path_marker_folder(struct text path)
{
    static const char *const markers[] = {"_temporary", "_delta_log"};
    while (path.size) {
        struct text name = text_file_name(path);
        for (size_t i = 0; i < COUNT_OF(markers); i++) {
            if (text_is(name, markers[i])) {
                return markers[i];
            }
        }
        path.size -= name.size + (name.size < path.size);
    }
    return NULL;
}
