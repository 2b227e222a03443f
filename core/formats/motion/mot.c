/* MOTChallenge results and truth: one sequence's file, or folders with a file for each sequence at
 * any depth. Predictions are SEQUENCE.txt, and the truth is SEQUENCE/gt/gt.txt or SEQUENCE.txt. */
#include <math.h>
#include <stdlib.h>

#include "core/formats/format.h"
#include "core/formats/motion/mot_file.h"
#include "core/formats/motion/preamble.h"

static const struct text unnamed = {TRACKS_UNNAMED, sizeof TRACKS_UNNAMED - 1};

struct sequence_file {
    struct sequence_file *next;
    struct text name;
    struct text path;
    struct track_boxes boxes;
};

struct mot_reader {
    const struct context *context;
    struct source *source;
    const struct track_set *truth;         /* NULL while the truth itself is read */
    bool is_flat;                          /* the files are SEQUENCE.txt */
    _Atomic(struct sequence_file *) files; /* in any order, as threads finish them */
    atomic_size_t count;
};

static struct text folder_of(struct text path)
{
    size_t size = path.size - text_file_name(path).size;
    return (struct text){path.data, size ? size - 1 : 0};
}

static bool is_truth_file(struct text path)
{
    return text_equal_any_case(text_file_name(path), TEXT("gt.txt")) &&
           text_equal_any_case(text_file_name(folder_of(path)), TEXT("gt"));
}

static struct text sequence_name(const struct mot_reader *reader, struct text path)
{
    if (reader->is_flat) {
        return text_file_stem(path);
    }
    struct text folder = text_file_name(folder_of(folder_of(path)));
    return folder.size > 0 && !text_is(folder, ".") ? folder : unnamed;
}

/* The probe lists only the start of a large archive. In the benchmark's layout that may be all
 * images, and so text files must be most of it. */
static bool has_flat_layout(const struct source_probe *probe)
{
    size_t text_files = 0;
    for (size_t i = 0; i < probe->path_count; i++) {
        struct text name = text_file_name(probe->paths[i]);
        if (text_equal_any_case(text_file_name(folder_of(probe->paths[i])), TEXT("gt")) &&
            text_starts_with(name, "gt.")) {
            return false;
        }
        text_files += memmem(name.data, name.size, ".txt", 4) != NULL;
    }
    return 2 * text_files >= probe->path_count;
}

static bool wants_file(void *data, struct text path)
{
    const struct mot_reader *reader = data;
    return reader->is_flat ? text_ends_with_any_case(path, ".txt") : is_truth_file(path);
}

/* A spare file of boxes suggests that the truth lacks a sequence. A README does not. */
static bool warn_if_tracks(const struct mot_reader *reader, const struct source_file *file,
                           struct error *error)
{
    struct text head;
    if (!stream_peek(file->stream, PROBED_BYTES, &head, error)) {
        return false;
    }
    struct preamble preamble = preamble_of(head);
    if (preamble.field_count >= MOT_BOX_FIELDS &&
        preamble.first_number == floor(preamble.first_number)) {
        context_warn(reader->context, WARNING_UNUSED_PREDICTIONS,
                     "%s: %.*s was not scored, as the truth has no sequence of that name",
                     source_name(reader->source), TEXT_ARGS(file->name));
    }
    return true;
}

static bool add_sequence(struct mot_reader *reader, struct text name, struct text path,
                         struct stream *stream, struct error *error)
{
    struct arena *arena = reader->context->arena;
    struct sequence_file *file = ARENA_NEW(arena, struct sequence_file, 1);
    if (!file) {
        return FAIL_MEMORY(error);
    }
    file->name = text_copy(arena, name);
    file->path = text_copy(arena, path);
    if (!file->name.data || !file->path.data) {
        return FAIL_MEMORY(error);
    }
    file->next = atomic_exchange(&reader->files, file);
    reader->count++;
    return mot_file_read(reader->context, stream, !reader->truth, &file->boxes, error);
}

static bool read_member(void *data, const struct source_file *file, size_t thread,
                        struct error *error)
{
    (void)thread;
    struct mot_reader *reader = data;
    const struct track_set *truth = reader->truth;
    struct text name = sequence_name(reader, file->name);
    return !truth || bsearch(&name, truth->names, truth->count, sizeof name, text_compare_items)
               ? add_sequence(reader, name, file->path, file->stream, error)
               : warn_if_tracks(reader, file, error);
}

static bool read_lone_file(void *data, struct stream *stream, struct error *error)
{
    struct mot_reader *reader = data;
    struct text name = reader->truth ? reader->truth->names[0] : unnamed;
    return add_sequence(reader, name, name, stream, error);
}

static bool is_unnamed(const struct track_set *set)
{
    return set->count == 1 && text_equal(set->names[0], unnamed);
}

/* A collection's only file counts as a lone one unless its path is needed to name a sequence. */
static bool is_lone_file(const struct source_probe *probe, const struct track_set *truth)
{
    if (!probe->is_collection || probe->path_count != 1) {
        return !probe->is_collection;
    }
    return truth ? is_unnamed(truth)
                 : !text_equal_any_case(text_file_name(folder_of(probe->paths[0])), TEXT("gt"));
}

static bool read_sequences(struct mot_reader *reader, struct error *error)
{
    static const struct file_reader callbacks = {wants_file, read_member};
    const struct track_set *truth = reader->truth;
    if (!is_lone_file(source_probe(reader->source), truth)) {
        return source_each_file(reader->context, reader->source, &callbacks, reader, error);
    }
    if (truth && truth->count > 1) {
        return FAIL(error,
                    "%s: is one file, but the truth has %zu sequences; give a folder or archive "
                    "with a file for each, such as %.*s.txt",
                    source_name(reader->source), truth->count, TEXT_ARGS(truth->names[0]));
    }
    return source_read(reader->context, reader->source, read_lone_file, reader, error);
}

static int compare_files(const void *a, const void *b)
{
    const struct sequence_file *first = a;
    const struct sequence_file *second = b;
    int order = text_compare(first->name, second->name);
    return order ? order : text_compare(first->path, second->path);
}

static bool put_in_order(const struct mot_reader *reader, struct track_set *set,
                         struct error *error)
{
    struct arena *arena = reader->context->arena;
    size_t count = reader->count;
    struct sequence_file *files = ARENA_NEW(arena, struct sequence_file, count);
    struct text *names = ARENA_NEW(arena, struct text, count);
    struct track_boxes *sequences = ARENA_NEW(arena, struct track_boxes, count);
    if (!files || !names || !sequences) {
        return FAIL_MEMORY(error);
    }
    struct sequence_file *place = files;
    for (const struct sequence_file *file = reader->files; file; file = file->next) {
        *place++ = *file;
    }
    qsort(files, count, sizeof *files, compare_files);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && text_equal(files[i].name, files[i - 1].name)) {
            return FAIL(error, "both %.*s and %.*s hold the sequence %.*s",
                        TEXT_ARGS(files[i - 1].path), TEXT_ARGS(files[i].path),
                        TEXT_ARGS(files[i].name));
        }
        names[i] = files[i].name;
        sequences[i] = files[i].boxes;
    }
    *set = (struct track_set){count, names, sequences};
    return true;
}

static bool check_complete(const struct track_set *set, const struct track_set *truth,
                           struct error *error)
{
    if (!truth) {
        return set->count > 0 || FAIL(error, "found no SEQUENCE/gt/gt.txt or SEQUENCE.txt in it");
    }
    if (set->count == truth->count) {
        return true;
    }
    if (is_unnamed(truth)) {
        return FAIL(error, "the truth is one sequence with no name, so give its predictions as one "
                           "file, or give the truth as a folder of SEQUENCE/gt/gt.txt");
    }
    size_t missing = 0;
    while (missing < set->count && text_equal(set->names[missing], truth->names[missing])) {
        missing++;
    }
    return FAIL(error,
                "%zu of %zu sequences have no predictions, such as %.*s: expected a file %.*s.txt, "
                "which may be empty",
                truth->count - set->count, truth->count, TEXT_ARGS(truth->names[missing]),
                TEXT_ARGS(truth->names[missing]));
}

static bool read_mot(const struct context *context, struct source *source, void *data,
                     struct error *error)
{
    const struct tracks_request *request = data;
    struct mot_reader reader = {.context = context,
                                .source = source,
                                .truth = request->truth,
                                .is_flat = request->truth || has_flat_layout(source_probe(source))};
    if (!read_sequences(&reader, error)) {
        return false;
    }
    return (put_in_order(&reader, request->set, error) &&
            check_complete(request->set, request->truth, error)) ||
           FAIL_WITHIN(error, "%s", source_name(source));
}

/* Bare numbers have no signature, and reading names the first line that is wrong. */
static bool recognises(const struct source_probe *probe, bool stated)
{
    (void)probe;
    (void)stated;
    return true;
}

/* MOTChallenge text (frame, id, left, top, width, height, ...): one sequence's file, or folders
 * of SEQUENCE/gt/gt.txt and SEQUENCE.txt. */
const struct format mot_format = {
    .name = "mot",
    .kind = DATA_TRACKS,
    .recognises = recognises,
    .read = read_mot,
};
