/* Random access to a source: a collection's files by name, and a file's bytes by offset. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/input/archive_walk.h"
#include "core/input/source_private.h"

enum {
    COPY_BYTES = 64 << 10
};

struct archive_file {
    struct text path; /* first, for text_compare_items() */
    struct text bytes;
};

struct unpacking {
    struct source *source;
    size_t capacity;
    struct expansion expansion;
};

static bool copy_member(struct unpacking *unpacking, struct stored_bytes *stored,
                        struct text *bytes, struct error *error)
{
    char *data = NULL;
    size_t size = 0;
    for (size_t capacity = 0, got = 1; got; size += got) {
        size_t needed = (size < stored->size ? stored->size : size) + 1;
        if (!ARRAY_RESERVE(unpacking->source->arena, data, capacity, needed)) {
            return FAIL_MEMORY(error);
        }
        if (!stored_bytes_read(stored, data + size, capacity - size, &got, error) ||
            !expansion_add(&unpacking->expansion, got, error)) {
            return false;
        }
    }
    *bytes = (struct text){data, size};
    return true;
}

static bool unpack_member(void *data, struct archive_member *member, bool *stop,
                          struct error *error)
{
    (void)stop;
    struct unpacking *unpacking = data;
    struct source *source = unpacking->source;
    struct archive_file file = {.path = text_copy(source->arena, member->path)};
    if (!file.path.data || !ARRAY_RESERVE(source->arena, source->unpacked, unpacking->capacity,
                                          source->member_count + 1)) {
        return FAIL_MEMORY(error);
    }
    if (!(member->is_link ? FAIL_LINK(error)
                          : copy_member(unpacking, &member->stored, &file.bytes, error))) {
        return FAIL_WITHIN(error, "%.*s", TEXT_ARGS(file.path));
    }
    source->unpacked[source->member_count++] = file;
    return true;
}

static bool unpack(const struct context *context, struct source *source, struct error *error)
{
    struct unpacking unpacking = {source, .expansion.limit = source->expanded_limit};
    struct archive_findings found = {0};
    source->unpacked = NULL;
    source->member_count = 0;
    if (!archive_walk(context, source->stored, source->expanded_limit, unpack_member, &unpacking,
                      &found, error) ||
        !source_record_archive(context, source, source->member_count, error)) {
        return false;
    }
    source->probe.marker_folder = found.marker_folder;
    struct text *paths = ARENA_NEW(source->arena, struct text, source->member_count);
    if (!paths) {
        return FAIL_MEMORY(error);
    }
    if (source->unpacked) {
        qsort(source->unpacked, source->member_count, sizeof *source->unpacked, text_compare_items);
    }
    for (size_t i = 0; source->unpacked && i < source->member_count; i++) {
        paths[i] = source->unpacked[i].path;
        if (i && text_equal(paths[i - 1], paths[i])) {
            return FAIL(error, "it holds \"%.*s\" twice", TEXT_ARGS(paths[i]));
        }
    }
    source->member_paths = paths;
    return true;
}

bool source_list_members(const struct context *context, struct source *source,
                         const struct text **paths, size_t *count, struct error *error)
{
    if (source->shape == SOURCE_FILE) {
        return FAIL(error, "%s: expected a folder or an archive, not a single file", source->name);
    }
    if (source->shape != SOURCE_ARCHIVE) {
        source->member_paths = source->probe.paths;
        source->member_count = source->probe.path_count;
    } else if (!source->member_paths && !unpack(context, source, error)) {
        return FAIL_WITHIN(error, "%s", source->name);
    }
    *paths = source->member_paths;
    *count = source->member_count;
    return true;
}

static bool locate_member(const struct source *source, size_t index, struct source *member,
                          struct error *error)
{
    if (source->shape == SOURCE_ARCHIVE) {
        member->stored = stored_bytes_in_memory(source->unpacked[index].bytes);
        return true;
    }
    const char *path = source->member_paths[index].data;
    member->record_in_parent = &source->file_records[index];
    member->record = *member->record_in_parent;
    if (source->shape == SOURCE_INLINE_FILES) {
        member->stored =
            stored_bytes_in_memory(json_text(json_object_get(source->inline_files, path)));
        return true;
    }
    int descriptor;
    struct stat status;
    return source_open_in_folder(source, path, &descriptor, &status, error) &&
           source_adopt_file(member, descriptor, error);
}

static bool find_member(const struct context *context, struct source *source, struct text path,
                        struct source **member, struct error *error)
{
    const struct text *found = source->member_count
                                   ? bsearch(&path, source->member_paths, source->member_count,
                                             sizeof path, text_compare_items)
                                   : NULL;
    if (!found) {
        return FAIL(error, "%s: it holds no file \"%.*s\"", source->name, TEXT_ARGS(path));
    }
    const char *name = arena_printf(context->arena, "%s: %.*s", source->name, TEXT_ARGS(path));
    *member = ARENA_NEW(context->arena, struct source, 1);
    if (!name || !*member) {
        return FAIL_MEMORY(error);
    }
    **member = (struct source){
        .name = name, .arena = context->arena, .expanded_limit = source->expanded_limit};
    return locate_member(source, (size_t)(found - source->member_paths), *member, error) ||
           FAIL_WITHIN(error, "%s", name);
}

bool source_open_member(const struct context *context, struct source *source, struct text path,
                        struct source **member, struct error *error)
{
    return find_member(context, source, path, member, error) &&
           (source_examine(context, *member, error) || FAIL_WITHIN(error, "%s", (*member)->name));
}

bool source_read_member(const struct context *context, struct source *source, struct text path,
                        stream_reader read, void *data, struct error *error)
{
    struct source *member;
    return find_member(context, source, path, &member, error) &&
           source_read(context, member, read, data, error);
}

struct memory_file {
    struct arena *arena;
    int descriptor;
};

static void close_memory_file(void *file)
{
    close(((struct memory_file *)file)->descriptor);
}

static bool copy_stream(void *data, struct stream *stream, struct error *error)
{
    const struct memory_file *file = data;
    char block[COPY_BYTES];
    for (size_t size = sizeof block; size == sizeof block;) {
        if (!stream_read(stream, block, sizeof block, &size, error)) {
            return false;
        }
        if (!arena_charge(file->arena, size) ||
            write(file->descriptor, block, size) != (ssize_t)size) {
            return FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool note_if_plain(void *is_plain, struct stream *stream, struct error *error)
{
    (void)error;
    *(bool *)is_plain = stream_size_hint(stream) > 0;
    return true;
}

bool source_open_seekable(const struct context *context, struct source *source, int *descriptor,
                          struct error *error)
{
    bool is_plain = false;
    if (source->shape == SOURCE_FILE && source->stored.descriptor >= 0 &&
        !source_peek(context, source, note_if_plain, &is_plain, error)) {
        return false;
    }
    if (is_plain) {
        *descriptor = source->stored.descriptor;
        return true;
    }
    struct memory_file *file = ARENA_NEW(context->arena, struct memory_file, 1);
    if (!file) {
        return FAIL_MEMORY(error);
    }
    *file = (struct memory_file){context->arena, memfd_create("input", MFD_CLOEXEC)};
    *descriptor = file->descriptor;
    if (file->descriptor < 0) {
        return FAIL_AS(error, ERROR_SYSTEM, "%s: cannot hold a copy: %s", source->name,
                       strerror(errno));
    }
    return (arena_defer(context->arena, close_memory_file, file) || FAIL_MEMORY(error)) &&
           source_read(context, source, copy_stream, file, error);
}

bool source_hash(const struct context *context, struct source *source, struct error *error)
{
    return source_read(context, source, note_if_plain, &(bool){false}, error);
}

bool source_check_unchanged(const struct source *source, struct error *error)
{
    return stored_bytes_are_unchanged(&source->stored) || FAIL_CHANGED(error) ||
           FAIL_WITHIN(error, "%s", source->name);
}
