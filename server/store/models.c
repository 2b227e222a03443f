#include "server/store/models.h"

#include "server/store/state.h"

#define MODEL_ROWS                                                                                 \
    "SELECT name, runs, id, created_at FROM models CROSS JOIN jobs ON created_at ="                \
    " (SELECT max(created_at) FROM jobs INDEXED BY ended_by_model WHERE model = name)"

/* Leaps from key to key, however many runs lie between. */
static void read_result_keys(struct db *db, struct model_record *model)
{
    size_t capacity = 0;
    for (const char *key = ""; key;) {
        sqlite3_stmt *row = db_row(
            db, "SELECT result FROM points WHERE model = ? AND result > ? ORDER BY result LIMIT 1",
            WITH(db_string(model->name), db_string(key)));
        key = row ? db_column(db, row, 0).data : NULL;
        if (key && ARRAY_RESERVE(db->arena, model->results, capacity, model->result_count + 1)) {
            model->results[model->result_count++] = key;
        } else if (key) {
            db_fail_memory(db);
        }
    }
}

static void read_aliases(struct db *db, struct model_record *model)
{
    sqlite3_stmt *rows = db_query(db,
                                  "SELECT alias, id FROM aliases a JOIN jobs ON created_at = job"
                                  " WHERE a.model = ? ORDER BY alias",
                                  WITH(db_string(model->name)));
    for (size_t capacity = 0; db_next(db, rows);) {
        if (!ARRAY_RESERVE(db->arena, model->aliases, capacity, model->alias_count + 1)) {
            db_fail_memory(db);
            return;
        }
        model->aliases[model->alias_count++] =
            (struct alias_record){db_column(db, rows, 0).data, db_column(db, rows, 1).data};
    }
}

static struct model_record model_of_row(struct db *db, sqlite3_stmt *row)
{
    struct model_record model = {.name = db_column(db, row, 0).data,
                                 .runs = sqlite3_column_int64(row, 1),
                                 .last_run = db_column(db, row, 2).data,
                                 .last_run_at = sqlite3_column_int64(row, 3)};
    read_result_keys(db, &model);
    read_aliases(db, &model);
    return model;
}

bool store_find_model(struct store *store, struct arena *arena, const char *name,
                      struct model_record *model, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *row = db_row(&db, MODEL_ROWS " WHERE name = ?", WITH(db_string(name)));
    *model = row ? model_of_row(&db, row) : (struct model_record){0};
    return store_end_read(store, &db);
}

bool store_list_models(struct store *store, struct arena *arena, const char *after, size_t limit,
                       struct model_list *list, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *rows = db_query(&db, MODEL_ROWS " WHERE name > ? ORDER BY name",
                                  WITH(db_string(after ? after : "")));
    *list = (struct model_list){.items = db_alloc(&db, limit, sizeof *list->items)};
    while (list->count < limit && db_next(&db, rows)) {
        list->items[list->count++] = model_of_row(&db, rows);
    }
    list->has_more = list->count == limit && db_next(&db, rows);
    return store_end_read(store, &db);
}

bool store_list_points(struct store *store, struct arena *arena, const char *model,
                       const char *result, struct page page, struct point_list *list,
                       struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *rows =
        db_query(&db,
                 "SELECT id, job, point FROM points p CROSS JOIN jobs ON created_at = job"
                 " WHERE p.model = ? AND result = ? AND job < ? ORDER BY job DESC",
                 WITH(db_string(model), db_string(result), db_integer(page.before)));
    *list = (struct point_list){.items = db_alloc(&db, page.limit, sizeof *list->items)};
    while (list->count < page.limit && db_next(&db, rows)) {
        list->items[list->count++] = (struct point_record){
            db_column(&db, rows, 0).data, sqlite3_column_int64(rows, 1), db_column(&db, rows, 2)};
    }
    return store_end_read(store, &db);
}

bool store_find_alias(struct store *store, struct arena *arena, struct alias_name name,
                      const char **run, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    sqlite3_stmt *row = db_row(
        &db,
        "SELECT id FROM aliases a JOIN jobs ON created_at = job WHERE a.model = ? AND alias = ?",
        WITH(db_string(name.model), db_string(name.alias)));
    *run = row ? db_column(&db, row, 0).data : NULL;
    return store_end_read(store, &db);
}

bool store_set_alias(struct store *store, struct alias_name name, const char *run,
                     enum refusal *refusal, struct error *error)
{
    int count;
    const bool ok = store_run(store,
                              "REPLACE INTO aliases SELECT model, ?, created_at FROM jobs"
                              " WHERE id = ? AND model = ? AND status = 'completed'",
                              WITH(db_string(name.alias), db_string(run), db_string(name.model)),
                              &count, error);
    *refusal = count > 0 ? REFUSAL_NONE : REFUSAL_UNFIT_FOR_ALIAS;
    return ok;
}

bool store_delete_alias(struct store *store, struct alias_name name, enum refusal *refusal,
                        struct error *error)
{
    int count;
    const bool ok = store_run(store, "DELETE FROM aliases WHERE model = ? AND alias = ?",
                              WITH(db_string(name.model), db_string(name.alias)), &count, error);
    *refusal = count > 0 ? REFUSAL_NONE : REFUSAL_NO_ALIAS;
    return ok;
}
