/* The metrics are asked to plan twice, for a table with every column and for one with none, and
 * each role that they mention is noted. */
#include "core/loaders/tables/wish_list.h"

#include "core/base/intern.h"
#include "core/formats/tables/rows.h"

struct wish_list {
    struct column_plan plan;
    const struct config *options;
    bool has_everything;
    bool failed;
    struct intern names;
    struct intern prefixes;
};

static void add(struct wish_list *list, struct intern *names, const char *role)
{
    const char *mapped = rows_mapped_name(list->options, role);
    list->failed |= intern_add(names, text_trim(text_of(mapped ? mapped : role))) == INTERN_NONE;
}

static bool offers(struct column_plan *plan, const struct role *role)
{
    struct wish_list *list = (struct wish_list *)plan;
    add(list, role_is_prefix(role) ? &list->prefixes : &list->names, role->name);
    return list->has_everything;
}

static bool require(struct column_plan *plan, const struct role *role, struct error *error)
{
    (void)error;
    offers(plan, role);
    return true;
}

static bool require_named(struct column_plan *plan, const char *name, struct error *error)
{
    return require(plan, &(struct role){.name = name}, error);
}

struct wish_list *wish_list_make(struct arena *arena, const struct load_request *request)
{
    struct wish_list *list = ARENA_NEW(arena, struct wish_list, 1);
    if (!list) {
        return NULL;
    }
    *list = (struct wish_list){.plan = {offers, require, require_named, offers, true},
                               .options = request->options,
                               .names = {.arena = arena},
                               .prefixes = {.arena = arena}};
    add(list, &list->names, "id");
    add(list, &list->names, "label");
    for (size_t i = 0; i < request->slice_count; i++) {
        add(list, &list->names, request->slice_columns[i]);
    }
    for (int round = 0; request->plan_columns && round < 2; round++) {
        struct error ignored = {.kind = ERROR_INPUT};
        list->has_everything = round;
        request->plan_columns(request->plan_user_data, &list->plan, &ignored);
        list->failed |= ignored.kind == ERROR_MEMORY;
    }
    return list->failed ? NULL : list;
}

bool wish_list_has(const void *list, struct text name)
{
    const struct wish_list *wishes = list;
    for (size_t i = 0; i < wishes->names.count; i++) {
        if (text_equal_any_case(name, wishes->names.texts[i])) {
            return true;
        }
    }
    for (size_t i = 0; i < wishes->prefixes.count; i++) {
        struct text prefix = wishes->prefixes.texts[i];
        if (name.size > prefix.size &&
            text_equal_any_case((struct text){name.data, prefix.size}, prefix)) {
            return true;
        }
    }
    return false;
}
