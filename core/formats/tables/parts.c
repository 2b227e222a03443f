#include "core/formats/tables/parts.h"

#include <stdlib.h>

struct table_parts {
    struct text *paths;
    size_t count;
    /* The first part with a header stays open until its rows are read. */
    size_t first;
    struct table_reader first_part;
};

/* Takes the first folder or file name off a path. */
static struct text take_segment(struct text *path)
{
    const char *slash = memchr(path->data, '/', path->size);
    struct text segment = slash ? text_between(path->data, slash) : *path;
    *path = slash ? text_between(slash + 1, path->data + path->size) : TEXT("");
    return segment;
}

/* Takes folders off a path up to its next KEY=VALUE one. False if it has no more. */
static bool next_partition(struct text *path, struct text *key, struct text *value)
{
    while (path->size) {
        struct text folder = take_segment(path);
        const char *equals = memchr(folder.data, '=', folder.size);
        if (equals && path->size) {
            *key = text_between(folder.data, equals);
            *value = text_between(equals + 1, folder.data + folder.size);
            return true;
        }
    }
    return false;
}

/* Writers escape a value as in a URL, and have a word for null. */
static struct text decode_value(struct arena *arena, struct text value)
{
    char *decoded = ARENA_NEW(arena, char, value.size + 1);
    size_t size = 0;
    for (size_t i = 0; decoded && i < value.size; i++) {
        char hex[3] = {0};
        char *end = hex;
        if (value.data[i] == '%' && i + 2 < value.size) {
            memcpy(hex, value.data + i + 1, 2);
            decoded[size] = (char)strtol(hex, &end, 16);
        }
        if (end == hex + 2) {
            i += 2;
        } else {
            decoded[size] = value.data[i];
        }
        size++;
    }
    return (struct text){decoded, text_is(value, "__HIVE_DEFAULT_PARTITION__") ? 0 : size};
}

/* Hugging Face and Beam name a shard as in test-00001-of-00003. 0 for any other name. */
static size_t stated_part_count(struct text path)
{
    const char *name = text_file_name(path).data, *of = strstr(name, "-of-");
    return of && of > name && ascii_is_digit(of[-1]) && ascii_is_digit(of[4])
               ? strtoul(of + 4, NULL, 10)
               : 0;
}

bool table_has_parts(const struct source *source)
{
    const struct source_probe *probe = source_probe(source);
    return probe->is_collection &&
           (probe->path_count != 1 || stated_part_count(probe->paths[0]) > 1 ||
            strchr(probe->paths[0].data, '=') || probe->paths[0].data[0] == '_' ||
            strstr(probe->paths[0].data, "/_") || probe->marker_folder);
}

static bool judge_path(struct text path, bool *is_part, struct error *error)
{
    *is_part = !text_ends_with_any_case(path, ".crc");
    while (path.size) {
        struct text segment = take_segment(&path);
        if (text_is(segment, "_temporary")) {
            return FAIL(error, "it has a _temporary folder, so it is still being written, or the "
                               "job that wrote it failed");
        }
        if (text_is(segment, "_delta_log")) {
            return FAIL(error, "it has a _delta_log folder, and the files of a Delta table include "
                               "old versions; export the table as plain Parquet");
        }
        *is_part &= !text_starts_with(segment, "_") || memchr(segment.data, '=', segment.size);
    }
    return true;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* Numbers compare by value, so part-2 comes before part-10. Rows without ids rest on that. */
static int compare_paths(const void *first, const void *second)
{
    const char *a = ((const struct text *)first)->data, *b = ((const struct text *)second)->data;
    while (*a && *b) {
        size_t own = count_digits(a), other = count_digits(b);
        if (own && other && own != other) {
            return own < other ? -1 : 1;
        }
        size_t size = own && other ? own : 1;
        int order = memcmp(a, b, size);
        if (order) {
            return order;
        }
        a += size;
        b += size;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

/* Whether a folder or file is named as in "train", "train.csv" or "train-00001.parquet". */
static bool is_in_split(struct text path, const char *split)
{
    while (path.size) {
        struct text segment = take_segment(&path);
        if (text_starts_with(segment, split) && strchr("/.-_", segment.data[strlen(split)])) {
            return true;
        }
    }
    return false;
}

/* The names may show that the files are less or more than one table. */
static bool check_part_names(const struct table_parts *parts, struct error *error)
{
    const struct text *training = NULL, *held_out = NULL;
    for (const struct text *path = parts->paths; path < parts->paths + parts->count; path++) {
        size_t stated = stated_part_count(*path);
        if (stated > parts->count) {
            return FAIL(error, "%.*s is one of %zu parts, but there are only %zu", TEXT_ARGS(*path),
                        stated, parts->count);
        }
        if (is_in_split(*path, "train")) {
            training = path;
        } else if (is_in_split(*path, "test") || is_in_split(*path, "val") ||
                   is_in_split(*path, "valid") || is_in_split(*path, "validation")) {
            held_out = path;
        }
    }
    return !training || !held_out ||
           FAIL(error,
                "it holds both %.*s and %.*s, which would be scored as one table: give only the "
                "split that is to be scored",
                TEXT_ARGS(*training), TEXT_ARGS(*held_out));
}

static bool list_parts(const struct context *context, struct source *source,
                       struct table_parts *parts, struct error *error)
{
    const struct text *paths;
    size_t count;
    if (!source_list_members(context, source, &paths, &count, error)) {
        return false;
    }
    const char *marker = source_probe(source)->marker_folder;
    if (marker) {
        return judge_path(text_of(marker), &(bool){false}, error) ||
               FAIL_WITHIN(error, "%s", source_name(source));
    }
    parts->paths = ARENA_NEW(context->arena, struct text, count);
    if (!parts->paths) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        bool is_part;
        if (!judge_path(paths[i], &is_part, error)) {
            return FAIL_WITHIN(error, "%s", source_name(source));
        }
        parts->paths[parts->count] = paths[i];
        parts->count += is_part;
    }
    qsort(parts->paths, parts->count, sizeof *parts->paths, compare_paths);
    return ((parts->count || FAIL(error, "the folder or archive holds no table's files")) &&
            check_part_names(parts, error)) ||
           FAIL_WITHIN(error, "%s", source_name(source));
}

static bool open_part(const struct context *context, const struct table_reader *whole,
                      struct text path, struct table_reader *part, struct error *error)
{
    *part = (struct table_reader){.options = whole->options, .expected = whole->expected};
    return source_open_member(context, whole->source, path, &part->source, error) &&
           table_reader_open(context, part, error) &&
           (!part->parts || FAIL(error, "%s: a part cannot have parts", source_name(part->source)));
}

bool table_parts_open(const struct context *context, struct table_reader *reader,
                      struct error *error)
{
    struct table_parts *parts = reader->parts = ARENA_NEW(context->arena, struct table_parts, 1);
    if (!parts) {
        return FAIL_MEMORY(error);
    }
    if (!list_parts(context, reader->source, parts, error)) {
        return false;
    }
    struct table_reader *first = &parts->first_part;
    for (; parts->first < parts->count; parts->first++) {
        struct context own;
        if (!context_with_scratch(context, &own, error) ||
            !open_part(&own, reader, parts->paths[parts->first], first, error)) {
            return false;
        }
        reader->format = first->format;
        if (first->name_count) {
            break;
        }
        arena_destroy(own.arena);
    }
    reader->lacks_header = first->lacks_header;
    reader->names_incomplete = first->names_incomplete;
    reader->decimal_hint = first->decimal_hint;
    bool added = true;
    for (size_t i = 0; added && i < first->name_count; i++) {
        added = table_reader_add_name(reader, first->names[i], error);
    }
    struct text path = first->name_count ? parts->paths[parts->first] : TEXT("");
    for (struct text key, value; added && next_partition(&path, &key, &value);) {
        bool is_new = true;
        for (size_t i = 0; i < reader->name_count; i++) {
            is_new &= !text_equal_any_case(reader->names[i], key);
        }
        added = !is_new || table_reader_add_name(reader, key, error);
    }
    return added || FAIL_WITHIN(error, "%s", source_name(reader->source));
}

/* Stands between one part's format and the sink, and adds the cells that the part's path gives. */
struct part_sink {
    const struct row_sink *whole;
    const char *input;
    struct wanted_column *wanted; /* of the part's own columns */
    size_t wanted_count;
    const struct text **constants; /* by the whole's wanted column: a batch of cells, or NULL */
    struct cells *columns;         /* for each thread, all of the whole's */
};

static bool take_batch(void *data, const struct row_batch *batch, size_t thread,
                       struct error *error)
{
    const struct part_sink *sink = data;
    struct cells *columns = sink->columns + thread * sink->whole->column_count;
    for (size_t i = 0, own = 0; i < sink->whole->column_count; i++) {
        columns[i] = sink->constants[i] ? (struct cells){.texts = sink->constants[i]}
                                        : batch->columns[own++];
    }
    struct row_batch whole = {batch->count, batch->lines, columns, sink->input};
    return sink->whole->take(sink->whole->data, &whole, thread, error);
}

static bool append_rows(void *data, size_t thread, struct error *error)
{
    const struct row_sink *whole = ((const struct part_sink *)data)->whole;
    return whole->append(whole->data, thread, error);
}

static const struct text *repeat_cell(struct arena *arena, struct text cell)
{
    struct text *cells = cell.data ? ARENA_NEW(arena, struct text, BATCH_ROW_LIMIT) : NULL;
    for (size_t i = 0; cells && i < BATCH_ROW_LIMIT; i++) {
        cells[i] = cell;
    }
    return cells;
}

/* Finds one of the whole's wanted columns among the part's own, or else in its path. */
static bool match_column(const struct table_reader *whole, size_t column, struct table_reader *part,
                         struct text path, struct part_sink *sink, struct error *error)
{
    struct wanted_column wanted = whole->sink->columns[column];
    struct text name = whole->names[wanted.index];
    bool is_in_place =
        wanted.index < part->name_count && text_equal(part->names[wanted.index], name);
    if (!is_in_place && !table_reader_find(part, name.data, &wanted.index, error)) {
        return false;
    }
    for (struct text key, value;
         wanted.index == COLUMN_ABSENT && next_partition(&path, &key, &value);) {
        if (text_equal_any_case(key, name)) {
            sink->constants[column] = repeat_cell(part->arena, decode_value(part->arena, value));
            return sink->constants[column] || FAIL_MEMORY(error);
        }
    }
    if (wanted.index == COLUMN_ABSENT && !part->names_incomplete) {
        error_set(error, ERROR_INPUT, "%s: this part has no column \"%.*s\"", sink->input,
                  TEXT_ARGS(name));
        return table_reader_list_names(part, error);
    }
    bool is_late = wanted.index == COLUMN_ABSENT;
    wanted.index = is_late ? part->name_count : wanted.index;
    sink->wanted[sink->wanted_count++] = wanted;
    return !is_late || table_reader_add_name(part, name, error);
}

static bool check_no_new_column(const struct table_reader *whole, const struct table_reader *part,
                                struct error *error)
{
    for (size_t i = 0; i < part->name_count; i++) {
        size_t index = i;
        if ((i >= whole->name_count || !text_equal(whole->names[i], part->names[i])) &&
            name_patterns_match(&whole->missed, part->names[i]) &&
            !table_reader_find(whole, part->names[i].data, &index, error)) {
            return false;
        }
        if (index == COLUMN_ABSENT) {
            return FAIL(error, "%s: this part has the column \"%.*s\", but the first part lacks it",
                        source_name(part->source), TEXT_ARGS(part->names[i]));
        }
    }
    return true;
}

static bool read_part(const struct context *context, struct table_reader *whole,
                      struct table_reader *part, struct text path, struct error *error)
{
    size_t count = whole->sink->column_count;
    struct part_sink sink = {
        .whole = whole->sink,
        .input = text_copy(whole->arena, text_of(source_name(part->source))).data,
        .wanted = ARENA_NEW(part->arena, struct wanted_column, count),
        .constants = ARENA_NEW(part->arena, const struct text *, count),
        .columns = ARENA_NEW(part->arena, struct cells, count * context_thread_count(context)),
    };
    if (!sink.input || !sink.wanted || !sink.constants || !sink.columns) {
        return FAIL_MEMORY(error);
    }
    if (!part->name_count) {
        return source_hash(context, part->source, error);
    }
    for (size_t column = 0; column < count; column++) {
        if (!match_column(whole, column, part, path, &sink, error)) {
            return false;
        }
    }
    part->missed = whole->missed;
    struct row_sink own = {sink.wanted, sink.wanted_count, &sink, take_batch, append_rows};
    bool read =
        check_no_new_column(whole, part, error) && table_reader_read(context, part, &own, error);
    whole->skipped_blank_lines = whole->skipped_blank_lines || part->skipped_blank_lines;
    whole->last_row_says_total = part->last_row_says_total;
    return read;
}

bool table_parts_read(const struct context *context, struct table_reader *reader,
                      struct error *error)
{
    struct table_parts *parts = reader->parts;
    for (size_t i = parts->first; i < parts->count; i++) {
        struct table_reader later;
        struct table_reader *part = i == parts->first ? &parts->first_part : &later;
        struct context own;
        if ((part == &later && !(context_with_scratch(context, &own, error) &&
                                 open_part(&own, reader, parts->paths[i], part, error))) ||
            !read_part(context, reader, part, parts->paths[i], error)) {
            return false;
        }
        arena_destroy(part->arena);
    }
    return source_record_members(reader->source, error);
}
