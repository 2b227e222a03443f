#include "core/formats/tables/reader.h"

#include <sys/param.h>

#include "core/base/name_list.h"
#include "core/formats/tables/parts.h"

enum {
    BATCH_CELLS = 4096,
    BATCH_STEP = 16 /* rows, so that numbers fill whole vectors */
};

struct name_pattern {
    struct text text;
    bool is_prefix;
};

void name_patterns_add(struct name_patterns *patterns, const char *text, bool is_prefix)
{
    struct name_pattern pattern = {text_trim(text_of(text)), is_prefix};
    if (!ARRAY_RESERVE(patterns->arena, patterns->patterns, patterns->capacity,
                       patterns->count + 1)) {
        patterns->lacked_memory = true;
    } else if (pattern.text.size && (is_prefix || !name_patterns_match(patterns, pattern.text))) {
        patterns->patterns[patterns->count++] = pattern;
    }
}

bool name_patterns_match(const struct name_patterns *patterns, struct text name)
{
    name = text_trim(name);
    for (size_t i = 0; patterns && i < patterns->count; i++) {
        struct name_pattern pattern = patterns->patterns[i];
        size_t size = pattern.is_prefix ? pattern.text.size : name.size;
        if (name.size >= pattern.text.size + pattern.is_prefix &&
            text_equal_any_case((struct text){name.data, size}, pattern.text)) {
            return true;
        }
    }
    return false;
}

/* Names the formats that people mistake for ones that are read. */
static bool refuse_unread_format(const struct source *source, struct error *error)
{
    static const struct {
        const char *start; /* of the file, or the end of a path in the archive */
        bool is_member;
        const char *what;
    } unread[] = {
        {"ARROW1", false, "an Arrow or Feather file; save it with to_parquet()"},
        {"FEA1", false, "an Arrow Feather file; save it with to_parquet()"},
        {"\xff\xff\xff\xff", false, "an Arrow stream; save it with to_parquet()"},
        {"\x93NUMPY", false, "a NumPy .npy array; save it with numpy.savetxt()"},
        {".npy", true, "NumPy's .npy or .npz; save the arrays as a table with pandas' to_csv()"},
        {"\x80\x02", false, "a Python pickle; save it with to_parquet() or to_csv()"},
        {"\x80\x03", false, "a Python pickle; save it with to_parquet() or to_csv()"},
        {"\x80\x04", false, "a Python pickle; save it with to_parquet() or to_csv()"},
        {"\x80\x05", false, "a Python pickle; save it with to_parquet() or to_csv()"},
        {"/data.pkl", true, "a PyTorch pickle; save the tensors as a table with pandas' to_csv()"},
        {"\xd0\xcf\x11\xe0", false,
         "an .xls workbook, or one with a password; save it as .xlsx without a password"},
        {"xl/workbook.bin", true, "an .xlsb workbook; save it as .xlsx"},
        {"content.xml", true, "an OpenDocument (.ods) workbook; save it as .xlsx or CSV"},
        {"\x89HDF", false, "an HDF5 file; save the table as Parquet or CSV"},
        {"Obj\x01", false, "an Avro file; save the table as Parquet or CSV"},
        {"ORC\n", false, "an ORC file; save the table as Parquet or CSV"},
        {"SQLite format 3", false, "an SQLite database; export the table as CSV"},
        {"<?xml", false, "XML; save the table as CSV or .xlsx"},
        {"<!DOCTYPE html", false, "a web page, as a failed download gives"},
    };
    const struct source_probe *probe = source_probe(source);
    for (size_t i = 0; i < COUNT_OF(unread); i++) {
        bool found = !unread[i].is_member && text_starts_with(probe->head, unread[i].start);
        for (size_t at = 0; unread[i].is_member && at < probe->path_count; at++) {
            found |= text_ends_with_any_case(probe->paths[at], unread[i].start);
        }
        if (found) {
            return FAIL(error, "%s: it is %s", source_name(source), unread[i].what);
        }
    }
    return true;
}

bool table_reader_open(const struct context *context, struct table_reader *reader,
                       struct error *error)
{
    reader->arena = reader->missed.arena = context->arena;
    if (reader->expected && reader->expected->lacked_memory) {
        return FAIL_MEMORY(error);
    }
    if (!refuse_unread_format(reader->source, error)) {
        return false;
    }
    reader->format = format_recognise(DATA_TABLE, reader->source, reader->options);
    return reader->format != &xlsx_format && table_has_parts(reader->source)
               ? table_parts_open(context, reader, error)
               : reader->format->read(context, reader->source, reader, error);
}

bool table_reader_read(const struct context *context, struct table_reader *reader,
                       const struct row_sink *sink, struct error *error)
{
    struct context scratch;
    if (reader->missed.lacked_memory || !context_with_scratch(context, &scratch, error)) {
        return FAIL_MEMORY(error);
    }
    reader->sink = sink;
    bool read = reader->parts ? table_parts_read(&scratch, reader, error)
                              : reader->format->read(&scratch, reader->source, reader, error);
    reader->sink = NULL;
    arena_destroy(scratch.arena);
    return read;
}

bool table_reader_find(const struct table_reader *reader, const char *name, size_t *index,
                       struct error *error)
{
    struct text wanted = text_of(name);
    *index = COLUMN_ABSENT;
    for (int exact = 1; exact >= 0 && *index == COLUMN_ABSENT; exact--) {
        for (size_t i = 0; i < reader->name_count; i++) {
            struct text own = reader->names[i];
            if (exact ? !text_equal(own, wanted)
                      : !text_equal_any_case(text_trim(own), text_trim(wanted))) {
                continue;
            }
            if (*index != COLUMN_ABSENT) {
                return FAIL(error,
                            "%s: columns %zu (\"%.*s\") and %zu (\"%.*s\") both have the name "
                            "\"%.*s\"; rename or remove the duplicate",
                            source_name(reader->source), *index + 1,
                            TEXT_ARGS(reader->names[*index]), i + 1, TEXT_ARGS(own),
                            TEXT_ARGS(wanted));
            }
            *index = i;
            if (!wanted.size) { /* pandas' index comes first, and padding may follow */
                return true;
            }
        }
    }
    return wanted.size || table_reader_find(reader, "__index_level_0__", index, error);
}

bool table_reader_add_name(struct table_reader *reader, struct text name, struct error *error)
{
    if (reader->name_count == TABLE_COLUMN_LIMIT) {
        return FAIL_AS(error, ERROR_LIMIT, "the table has more than %d columns",
                       TABLE_COLUMN_LIMIT);
    }
    name = text_copy(reader->arena, name);
    if (!name.data || !ARRAY_RESERVE(reader->arena, reader->names, reader->name_capacity,
                                     reader->name_count + 1)) {
        return FAIL_MEMORY(error);
    }
    reader->names[reader->name_count++] = name;
    return true;
}

bool table_reader_list_names(const struct table_reader *reader, struct error *error)
{
    struct name_list list = {0};
    bool is_utf8 = true;
    for (size_t i = 0; i < reader->name_count; i++) {
        name_list_add(&list, reader->names[i]);
        is_utf8 &= text_utf8_prefix(reader->names[i]) == reader->names[i].size;
    }
    struct error cause = *error;
    return FAIL(error, "%s; it has %s%s", cause.message, name_list_finish(&list),
                is_utf8 ? "" : " (not UTF-8: name the file's \"encoding\")");
}

bool text_batch_start(struct text_batch *batch, struct arena *arena,
                      const struct table_reader *reader, bool has_lines)
{
    size_t width = reader->sink->column_count;
    size_t capacity = (BATCH_CELLS / (width + 1) / BATCH_STEP + 1) * BATCH_STEP;
    capacity = MIN(capacity, BATCH_ROW_LIMIT);
    *batch = (struct text_batch){
        .capacity = capacity,
        .lines = ARENA_NEW(arena, uint64_t, capacity),
        .texts = ARENA_NEW(arena, struct text, capacity * width),
        .columns = ARENA_NEW(arena, struct cells, width),
    };
    if (!batch->lines || !batch->texts || !batch->columns) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        batch->columns[column].texts = batch->texts + column * capacity;
    }
    batch->batch = (struct row_batch){0, has_lines ? batch->lines : NULL, batch->columns,
                                      source_name(reader->source)};
    return true;
}

bool text_batch_hand_over(struct text_batch *batch, const struct row_sink *sink, size_t thread,
                          struct error *error)
{
    bool taken = !batch->batch.count || sink->take(sink->data, &batch->batch, thread, error);
    batch->batch.count = 0;
    return taken;
}

size_t *table_reader_first_uses(const struct table_reader *reader, struct arena *arena)
{
    size_t *uses = ARENA_NEW(arena, size_t, reader->name_count);
    if (uses) {
        memset(uses, 0xff, reader->name_count * sizeof *uses);
        for (size_t column = reader->sink->column_count; column-- > 0;) {
            uses[reader->sink->columns[column].index] = column;
        }
    }
    return uses;
}
