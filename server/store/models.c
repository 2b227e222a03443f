#include "server/store/models.h"

#include "server/store/rows.h"

#define MODEL_ROWS "SELECT model, sum(completed + failed + cancelled) FROM job_counts"
#define WITH_RUNS " GROUP BY model HAVING sum(completed + failed + cancelled) > 0"
#define LAST_RUN(status)                                                                           \
    "SELECT max(number) AS last FROM jobs WHERE model = ?1 AND status = '" status "'"

/* One look-up for each key, however many runs have it. */
static void read_result_keys(struct db *db, struct model_record *model)
{
    size_t capacity = 0;
    for (const char *key = ""; key;) {
        struct db_rows *row = db_row(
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
    struct db_rows *rows = db_query(db,
                                    "SELECT alias, id FROM aliases a JOIN jobs ON number = job"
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

static struct model_record model_of_row(struct db *db, struct db_rows *row)
{
    struct model_record model = {.name = db_column(db, row, 0).data,
                                 .runs = db_column_integer(db, row, 1)};
    struct db_rows *last = db_row(db,
                                  "SELECT id, created_at FROM jobs WHERE number = (SELECT "
                                  "max(last) FROM (" LAST_RUN("completed") " UNION ALL " LAST_RUN(
                                      "failed") " UNION ALL " LAST_RUN("cancelled") ") ends)",
                                  WITH(db_string(model.name)));
    if (last) {
        model.last_run = db_column(db, last, 0).data;
        model.last_run_at = db_column_integer(db, last, 1);
    }
    read_result_keys(db, &model);
    read_aliases(db, &model);
    return model;
}

bool store_find_model(struct store *store, struct arena *arena, const char *name,
                      struct model_record *model, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    db_snapshot(&db);
    struct db_rows *row =
        db_row(&db, MODEL_ROWS " WHERE model = ? AND model <> ''" WITH_RUNS, WITH(db_string(name)));
    *model = row ? model_of_row(&db, row) : (struct model_record){0};
    return store_end_read(store, &db);
}

bool store_list_models(struct store *store, struct arena *arena, const struct model_scope *scope,
                       const char *after, size_t limit, struct model_list *list,
                       struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_builder sql = db_builder(&db);
    db_append(&sql, MODEL_ROWS " WHERE model > ? AND ", WITH(db_string(after ? after : "")));
    db_append_scope(&sql, "model", scope);
    db_append(&sql, WITH_RUNS " ORDER BY model LIMIT ?", WITH(db_integer((int64_t)limit + 1)));
    db_snapshot(&db);
    struct db_rows *rows = db_query_built(&db, &sql);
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
    struct db_rows *rows = db_query(
        &db,
        "SELECT id, job, created_at, point FROM points p CROSS JOIN jobs WHERE number = job"
        " AND p.model = ? AND result = ? AND job < ? ORDER BY job DESC LIMIT ?",
        WITH(db_string(model), db_string(result), db_integer(page.before),
             db_integer((int64_t)page.limit)));
    *list = (struct point_list){.items = db_alloc(&db, page.limit, sizeof *list->items)};
    while (list->count < page.limit && db_next(&db, rows)) {
        list->items[list->count++] =
            (struct point_record){db_column(&db, rows, 0).data, db_column_integer(&db, rows, 1),
                                  db_column_integer(&db, rows, 2), db_column(&db, rows, 3)};
    }
    return store_end_read(store, &db);
}
