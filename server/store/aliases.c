#include "server/store/aliases.h"

#include "server/store/state.h"

bool store_find_alias(struct store *store, struct arena *arena, struct alias_name name,
                      const char **run, struct error *error)
{
    struct db db = store_begin_read(store, arena, error);
    struct db_rows *row = db_row(
        &db, "SELECT id FROM aliases a JOIN jobs ON number = job WHERE a.model = ? AND alias = ?",
        WITH(db_string(name.model), db_string(name.alias)));
    *run = row ? db_column(&db, row, 0).data : NULL;
    return store_end_read(store, &db);
}

bool store_set_alias(struct store *store, struct alias_name name, const char *run,
                     enum store_status *status, struct error *error)
{
    int count;
    const bool ok = store_run(store,
                              "INSERT INTO aliases SELECT model, ?, number FROM jobs"
                              " WHERE id = ? AND model = ? AND status = 'completed'"
                              " ON CONFLICT (model, alias) DO UPDATE SET job = excluded.job",
                              WITH(db_string(name.alias), db_string(run), db_string(name.model)),
                              &count, error);
    *status = count > 0 ? STORE_OK : STORE_UNFIT_FOR_ALIAS;
    return ok;
}

bool store_delete_alias(struct store *store, struct alias_name name, enum store_status *status,
                        struct error *error)
{
    int count;
    const bool ok = store_run(store, "DELETE FROM aliases WHERE model = ? AND alias = ?",
                              WITH(db_string(name.model), db_string(name.alias)), &count, error);
    *status = count > 0 ? STORE_OK : STORE_NO_ALIAS;
    return ok;
}
