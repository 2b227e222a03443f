/* Moving from SQLite to PostgreSQL. */
#pragma once

#include "server/store/store.h"

struct import_counts {
    int64_t jobs;
    int64_t uploads;
    bool was_done; /* an earlier import of the same state had finished, so nothing was copied */
};

/* Copies the state folder, whose server must be stopped, to the settings' database and uploads. */
bool store_import(const struct store_settings *settings, struct import_counts *counts,
                  struct error *error);
