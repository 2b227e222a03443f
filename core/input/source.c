#include "core/input/source.h"

#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/input/archive_walk.h"
#include "core/input/data_root.h"
#include "core/input/source_private.h"

const char *source_name(const struct source *source)
{
    return source->name;
}

const struct source_probe *source_probe(const struct source *source)
{
    return &source->probe;
}

const struct source_record *source_record(const struct source *source)
{
    return &source->record;
}

static void close_file(void *stored)
{
    close(((struct stored_bytes *)stored)->descriptor);
}

bool source_adopt_file(struct source *source, int descriptor, struct error *error)
{
    struct stat status;
    source->stored.descriptor = descriptor;
    if (!arena_defer(source->arena, close_file, &source->stored)) {
        return FAIL_MEMORY(error);
    }
    if (fstat(descriptor, &status) != 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "its size cannot be read");
    }
    source->stored = stored_bytes_in_file(descriptor, &status);
    if (S_ISDIR(status.st_mode)) {
        source->shape = SOURCE_FOLDER;
        source->data_root = descriptor;
        source->folder = ".";
    }
    return true;
}

bool source_open_in_folder(const struct source *source, const char *path, int *descriptor,
                           struct stat *status, struct error *error)
{
    char whole[2 * PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", source->folder, path);
    return data_root_open(source->data_root, whole, descriptor, status, error);
}

static bool note_reading(struct source_record *record, bool digest_is_known,
                         const struct digest *digest, uint64_t bytes, struct error *error)
{
    if ((record->was_read || digest_is_known) &&
        memcmp(&record->digest, digest, sizeof *digest) != 0) {
        return FAIL_CHANGED(error);
    }
    *record = (struct source_record){true, *digest, bytes, 1};
    return true;
}

/* One pass over a source. While probing, nothing is hashed or recorded. */
struct source_pass {
    const struct context *context;
    struct source *source;
    const struct file_reader *reader;
    append_task append;
    void *data;
    bool is_probe;
    struct expansion expansion;
    size_t members;
    size_t members_read;
};

struct file_call {
    const struct source_pass *pass;
    struct source_file file;
    size_t thread;
};

static bool call_reader(void *data, struct stream *stream, struct error *error)
{
    struct file_call *call = data;
    call->file.stream = stream;
    return call->pass->reader->read(call->pass->data, &call->file, call->thread, error);
}

/* Streams the stored bytes to the reader, and notes its digest in `record` unless that is NULL. */
static bool read_stored(struct source_pass *pass, struct stored_bytes stored,
                        struct file_call *call, struct source_record *record, struct error *error)
{
    struct digest digest;
    record = pass->is_probe ? NULL : record;
    if (!stream_run(pass->context, &stored, &pass->expansion, call_reader, call,
                    record ? &digest : NULL, error)) {
        return false;
    }
    if (record && (stored.offset != stored.size || !stored_bytes_are_unchanged(&stored))) {
        return FAIL_CHANGED(error); /* it is being written */
    }
    return !record ||
           note_reading(record, pass->source->digest_is_known, &digest, stored.offset, error);
}

static bool prepare_call(const struct source_pass *pass, struct text path, size_t index,
                         size_t thread, struct file_call *call)
{
    struct text name = path;
    name.size -= text_ends_with_any_case(path, ".gz")    ? strlen(".gz")
                 : text_ends_with_any_case(path, ".zst") ? strlen(".zst")
                                                         : 0;
    *call = (struct file_call){pass, {path, name, index, NULL}, thread};
    return !pass->reader->wants || pass->reader->wants(pass->data, name);
}

static bool read_folder_file(struct source_pass *pass, struct file_call *call,
                             struct source_record *record, struct error *error)
{
    int descriptor;
    struct stat status;
    if (!source_open_in_folder(pass->source, call->file.path.data, &descriptor, &status, error)) {
        return false;
    }
    bool was_read =
        read_stored(pass, stored_bytes_in_file(descriptor, &status), call, record, error);
    close(descriptor);
    return was_read;
}

static bool read_listed_file(void *data, size_t index, size_t thread, struct error *error)
{
    struct source_pass *pass = data;
    struct source *source = pass->source;
    struct text path = source->probe.paths[index];
    struct source_record *record = &source->file_records[index];
    struct file_call call;
    if (!prepare_call(pass, path, index, thread, &call)) {
        return true;
    }
    const json_t *text = json_object_get(source->inline_files, path.data);
    struct text bytes = json_text(text);
    return (text ? read_stored(pass, stored_bytes_in_memory(bytes), &call, record, error)
                 : read_folder_file(pass, &call, record, error)) ||
           FAIL_WITHIN(error, "%.*s", TEXT_ARGS(path));
}

bool source_record_members(struct source *source, struct error *error)
{
    if (source->shape == SOURCE_ARCHIVE) {
        return true;
    }
    struct hasher *hasher = hasher_start();
    if (!hasher) {
        return FAIL_MEMORY(error);
    }
    source->record = (struct source_record){.was_read = true};
    for (size_t i = 0; i < source->probe.path_count; i++) {
        const struct source_record *file = &source->file_records[i];
        if (file->was_read) {
            char hex[DIGEST_HEX_SIZE];
            digest_to_hex(&file->digest, hex);
            hasher_add(hasher, hex, DIGEST_HEX_SIZE - 1);
            hasher_add(hasher, "  ", 2);
            hasher_add(hasher, source->probe.paths[i].data, source->probe.paths[i].size);
            hasher_add(hasher, "\n", 1);
            source->record.bytes += file->bytes;
            source->record.files++;
        }
    }
    hasher_finish(hasher, &source->record.digest);
    return true;
}

static bool append_file(void *data, size_t thread, struct error *error)
{
    const struct source_pass *pass = data;
    return pass->append(pass->data, thread, error);
}

/* Files that take turns go in batches, or the threads would wait for each other at every small one.
 */
static size_t batch_size(const struct source_pass *pass)
{
    enum {
        ORDERED_BATCH = 32
    };
    return pass->append ? ORDERED_BATCH : 1;
}

static bool read_batch(void *data, size_t batch, size_t thread, struct error *error)
{
    const struct source_pass *pass = data;
    size_t first = batch * batch_size(pass);
    size_t end = MIN(first + batch_size(pass), pass->source->probe.path_count);
    bool read = true;
    for (size_t i = first; read && i < end; i++) {
        read = read_listed_file(data, i, thread, error);
    }
    return read;
}

static bool read_listed_files(struct source_pass *pass, struct error *error)
{
    struct context threads = *pass->context;
    threads.executor = pass->source->shape == SOURCE_FOLDER ? threads.executor : NULL;
    return parallel_for_in_order(
               &threads, index_range_count(pass->source->probe.path_count, batch_size(pass)),
               read_batch, pass->append ? append_file : NULL, pass, error) &&
           (pass->is_probe || source_record_members(pass->source, error));
}

static bool read_member(void *data, struct archive_member *member, bool *stop, struct error *error)
{
    (void)stop;
    struct source_pass *pass = data;
    struct file_call call;
    if (!prepare_call(pass, member->path, pass->members++, 0, &call)) {
        return true;
    }
    pass->members_read++;
    bool was_read =
        member->is_link ? FAIL_LINK(error) : read_stored(pass, member->stored, &call, NULL, error);
    return (was_read || FAIL_WITHIN(error, "%.*s", TEXT_ARGS(member->path))) &&
           (!pass->append || append_file(pass, 0, error));
}

/* A zip is not read in order, so an archive is hashed in a pass of its own, and must not have been
 * written to in between. */
bool source_record_archive(const struct context *context, struct source *source, size_t files,
                           struct error *error)
{
    struct digest digest;
    if (!stored_bytes_digest(context, source->stored, &digest, error) ||
        !note_reading(&source->record, source->digest_is_known, &digest, source->stored.size,
                      error)) {
        return false;
    }
    source->record.files = files;
    return stored_bytes_are_unchanged(&source->stored) || FAIL_CHANGED(error);
}

static bool read_archive(struct source_pass *pass, struct error *error)
{
    struct source *source = pass->source;
    struct archive_findings found = {0};
    return archive_walk(pass->context, source->stored, source->expanded_limit, read_member, pass,
                        &found, error) &&
           (found.is_archive || FAIL_CHANGED(error)) &&
           (pass->is_probe ||
            source_record_archive(pass->context, source, pass->members_read, error));
}

static bool make_pass(const struct context *context, struct source *source,
                      const struct file_reader *reader, append_task append, void *data,
                      bool is_probe, struct error *error)
{
    struct source_pass pass = {
        context, source, reader, append, data, is_probe, .expansion.limit = source->expanded_limit};
    struct file_call call = {.pass = &pass};
    bool was_read = source->shape == SOURCE_FILE
                        ? read_stored(&pass, source->stored, &call, &source->record, error)
                    : source->shape == SOURCE_ARCHIVE ? read_archive(&pass, error)
                                                      : read_listed_files(&pass, error);
    if (source->record_in_parent) {
        *source->record_in_parent = source->record;
    }
    return was_read;
}

bool source_each_file(const struct context *context, struct source *source,
                      const struct file_reader *reader, void *data, struct error *error)
{
    return source_each_file_in_order(context, source, reader, NULL, data, error);
}

bool source_each_file_in_order(const struct context *context, struct source *source,
                               const struct file_reader *reader, append_task append, void *data,
                               struct error *error)
{
    bool was_read = source->probe.is_collection
                        ? make_pass(context, source, reader, append, data, false, error)
                        : FAIL(error, "expected a folder or an archive, not a single file");
    return was_read || FAIL_WITHIN(error, "%s", source->name);
}

struct only_file {
    stream_reader read;
    void *data;
};

static bool read_only_file(void *data, const struct source_file *file, size_t thread,
                           struct error *error)
{
    (void)thread;
    const struct only_file *only = data;
    return only->read(only->data, file->stream, error);
}

static const struct file_reader ONLY_FILE_READER = {.read = read_only_file};

static bool pass_over_only_file(const struct context *context, struct source *source,
                                stream_reader read, void *data, bool is_probe, struct error *error)
{
    struct only_file only = {read, data};
    const struct source_probe *probe = &source->probe;
    bool was_read =
        !probe->is_collection || probe->path_count == 1
            ? make_pass(context, source, &ONLY_FILE_READER, NULL, &only, is_probe, error)
            : FAIL(error, "expected one file, but this folder or archive holds %s",
                   probe->path_count ? "several" : "none");
    return was_read || FAIL_WITHIN(error, "%s", source->name);
}

bool source_read(const struct context *context, struct source *source, stream_reader read,
                 void *data, struct error *error)
{
    return pass_over_only_file(context, source, read, data, false, error);
}

bool source_peek(const struct context *context, struct source *source, stream_reader read,
                 void *data, struct error *error)
{
    return pass_over_only_file(context, source, read, data, true, error);
}

enum {
    PROBED_PATHS = 1000,
    TAR_HEADER_BYTES = 512
};

/* Refuses, by name, the kinds of compression and archive that are not supported. A reader would
 * take them for text in another encoding. */
static bool refuse_other_packing(struct text head, struct error *error)
{
    static const struct {
        const char *start;
        const char *what;
    } kinds[] = {
        {"PK\3\4", "a zip archive that is cut short, or lies within another archive"},
        {"PK\5\6", "a zip archive that holds no files"},
        {"BZh91AY&SY", "compressed with bzip2; use gzip or zstd"},
        {"\3757zXZ", "compressed with xz; use gzip or zstd"},
        {"7z\274\257", "a 7z archive; use zip or tar"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_starts_with(head, kinds[i].start)) {
            return FAIL(error, "it is %s", kinds[i].what);
        }
    }
    return true;
}

static bool keep_head(void *data, struct stream *stream, struct error *error)
{
    struct source *source = data;
    struct text head;
    if (!stream_peek(stream, PROBED_BYTES, &head, error) || !refuse_other_packing(head, error)) {
        return false;
    }
    char *copy = arena_alloc(source->arena, head.size + STREAM_PADDING, 1);
    if (!copy) {
        return FAIL_MEMORY(error);
    }
    source->probe.head = (struct text){memcpy(copy, head.data, head.size), head.size};
    return true;
}

static bool list_member(void *data, struct archive_member *member, bool *stop, struct error *error)
{
    struct path_list *list = data;
    *stop = list->count + 1 == PROBED_PATHS;
    return path_list_add(list, member->path, error);
}

static bool list_paths(const struct context *context, struct source *source, struct path_list *list,
                       struct error *error)
{
    if (source->shape == SOURCE_FOLDER) {
        return data_root_list(context, source->data_root, source->folder, list, error);
    }
    if (source->shape == SOURCE_FILE) {
        /* Archives and gzip have zero bytes near their start, and zstd is not UTF-8. */
        struct text start = {source->stored.bytes, MIN(source->stored.size, TAR_HEADER_BYTES)};
        if (start.data && !memchr(start.data, 0, start.size) &&
            text_utf8_prefix(start) == start.size) {
            return true;
        }
        struct archive_findings found = {0};
        bool walked = archive_walk(context, source->stored, source->expanded_limit, list_member,
                                   list, &found, error);
        list->marker_folder = found.marker_folder;
        source->shape = found.is_archive ? SOURCE_ARCHIVE : SOURCE_FILE;
        return walked;
    }
    const char *path;
    json_t *text;
    json_object_foreach ((json_t *)source->inline_files, path, text) {
        if (!path_is_ignored(text_of(path)) && !path_list_add(list, text_of(path), error)) {
            return false;
        }
    }
    path_list_sort(list);
    return true;
}

bool source_examine(const struct context *context, struct source *source, struct error *error)
{
    struct path_list list = {.arena = source->arena};
    if (!list_paths(context, source, &list, error)) {
        return false;
    }
    source->probe.is_collection = source->shape != SOURCE_FILE;
    source->probe.paths = list.paths;
    source->probe.path_count = list.count;
    source->probe.marker_folder = list.marker_folder;
    source->probe.head = TEXT("");
    source->file_records = ARENA_NEW(source->arena, struct source_record, list.count);
    if (!source->file_records) {
        return FAIL_MEMORY(error);
    }
    struct only_file only = {keep_head, source};
    return (source->probe.is_collection && list.count != 1) ||
           make_pass(context, source, &ONLY_FILE_READER, NULL, &only, true, error);
}
