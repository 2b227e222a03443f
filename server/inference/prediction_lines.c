#include "server/inference/prediction_lines.h"

#include <sys/param.h>

#include "core/base/hash.h"
#include "core/base/intern.h"
#include "core/base/json_writer.h"

static void start_line(struct buffer *line, bool detects, struct text id)
{
    json_begin_object(line, NULL);
    json_add_text(line, detects ? "image_id" : "id", id);
}

static void add_numbers(struct buffer *line, const char *key, const double *numbers, size_t count)
{
    json_begin_array(line, key);
    for (size_t i = 0; i < count; i++) {
        json_add_number(line, NULL, numbers[i]);
    }
    json_end_array(line);
}

static void write_boxes(struct buffer *line, const struct image *image,
                        const struct model_answer *answer)
{
    add_numbers(line, "image_size", (const double[]){image->width, image->height}, 2);
    json_add_string(line, "box_format", "xyxy");
    json_begin_array(line, "predictions");
    for (size_t i = 0; i < answer->count; i++) {
        const struct model_prediction *prediction = &answer->predictions[i];
        struct corners box = prediction->box;
        json_begin_object(line, NULL);
        json_add_text(line, "class", prediction->label);
        add_numbers(line, "bbox", (const double[]){box.left, box.top, box.right, box.bottom}, 4);
        json_add_number(line, "score", prediction->score);
        json_end_object(line);
    }
    json_end_array(line);
}

static void write_best_class(struct buffer *line, const struct model_answer *answer)
{
    const struct model_prediction *best = &answer->predictions[0];
    for (size_t i = 1; i < answer->count; i++) {
        best = answer->predictions[i].score > best->score ? &answer->predictions[i] : best;
    }
    json_add_text(line, "prediction", best->label);
    json_add_number(line, "confidence", best->score);
}

/* A name that comes twice, as "crane" does in ImageNet, keeps its higher score. */
static void write_class_scores(struct buffer *line, const struct model_answer *answer,
                               uint64_t *classes)
{
    struct arena *arena = line->arena;
    struct intern names = {.arena = arena};
    double *scores = ARENA_NEW(arena, double, answer->count);
    for (size_t i = 0; scores && i < answer->count; i++) {
        const struct model_prediction *prediction = &answer->predictions[i];
        size_t known = names.count;
        const char *name = arena_printf(arena, "score_%s", prediction->label.data);
        uint32_t index = name ? intern_add(&names, text_of(name)) : INTERN_NONE;
        if (index == INTERN_NONE) {
            scores = NULL;
        } else if (index == known || prediction->score > scores[index]) {
            scores[index] = prediction->score;
        }
    }
    line->failed |= !scores;
    for (size_t i = 0; scores && i < names.count; i++) {
        json_add_key(line, names.texts[i]);
        json_add_number(line, NULL, scores[i]);
        *classes += hash_text(names.texts[i], 0);
    }
}

bool prediction_line_write(struct arena *arena, bool detects, struct text id,
                           const struct image *image, const struct model_answer *answer,
                           struct prediction_line *entry)
{
    struct buffer line = {.arena = arena};
    start_line(&line, detects, id);
    if (detects) {
        write_boxes(&line, image, answer);
    } else {
        write_best_class(&line, answer);
    }
    *entry = (struct prediction_line){.size_without_scores = line.size};
    if (!detects) {
        write_class_scores(&line, answer, &entry->classes);
    }
    entry->text = buffer_text(&line);
    return !line.failed;
}

/* What precedes a line's text in the spool file. */
struct spool_header {
    size_t size;
    size_t size_without_scores;
};

bool prediction_spool_open(struct arena *arena, const struct infer_host *host,
                           const struct inference_request *request, struct prediction_spool *spool,
                           struct error *error)
{
    size_t count = request->units->unit_count;
    *spool =
        (struct prediction_spool){.request = request, .offsets = ARENA_NEW(arena, off_t, count)};
    if (!spool->offsets) {
        return FAIL_MEMORY(error);
    }
    for (size_t unit = 0; unit < count; unit++) {
        spool->offsets[unit] = -1;
    }
    return output_file_open(arena, host, &spool->file, error);
}

bool prediction_spool_add(struct prediction_spool *spool, size_t unit,
                          const struct prediction_line *by_set, struct error *error)
{
    FILE *file = spool->file->file;
    spool->offsets[unit] = ftello(file);
    for (size_t set = 0; set < spool->request->set_count; set++) {
        const struct prediction_line *entry = &by_set[set];
        struct spool_header header = {entry->text.size, entry->size_without_scores};
        fwrite(&header, sizeof header, 1, file);
        if (entry->text.size > 0) {
            fwrite(entry->text.data, 1, entry->text.size, file);
            spool->classes_vary |= spool->has_classes && entry->classes != spool->classes;
            spool->classes = entry->classes;
            spool->has_classes = true;
        }
    }
    return output_file_flush(spool->file, error);
}

static bool copy_bytes(FILE *from, size_t size, FILE *to)
{
    char block[BUFSIZ];
    for (size_t part; size > 0; size -= part) {
        part = MIN(size, sizeof block);
        if (fread(block, 1, part, from) != part) {
            return false;
        }
        fwrite(block, 1, part, to);
    }
    return true;
}

/* A score for each class is kept only if every answer gave the same classes: the top five of a
 * thousand do not make a table. */
static bool copy_line(struct prediction_spool *spool, size_t unit, FILE *to, bool *was_answered)
{
    FILE *from = spool->file->file;
    off_t *offset = &spool->offsets[unit];
    struct spool_header header = {0};
    if (*offset >= 0) {
        if (fseeko(from, *offset, SEEK_SET) != 0 || fread(&header, sizeof header, 1, from) != 1) {
            return false;
        }
        *offset += (off_t)(sizeof header + header.size);
    }
    *was_answered = header.size > 0;
    return copy_bytes(from, spool->classes_vary ? header.size_without_scores : header.size, to);
}

static bool write_set(struct prediction_spool *spool, const struct context *context, FILE *to,
                      struct error *error)
{
    const struct dataset *units = spool->request->units;
    bool detects = spool->request->inference->detects;
    struct buffer gap = {.arena = context->arena};
    for (size_t unit = 0; unit < units->unit_count; unit++) {
        bool was_answered;
        if (!context_may_continue(context, error)) {
            return false;
        }
        if (!copy_line(spool, unit, to, &was_answered)) {
            return FAIL_AS(error, ERROR_SYSTEM, "cannot read back the model's answers");
        }
        if (!was_answered) {
            gap.size = 0;
            start_line(&gap, detects, units->ids[unit]);
            json_add_string(&gap, detects ? "predictions" : "prediction", NULL);
            fputs(buffer_text(&gap).data, to);
        }
        fputs("}\n", to);
    }
    return !gap.failed || FAIL_MEMORY(error);
}

bool prediction_spool_keep_next_set(struct prediction_spool *spool, const struct infer_host *host,
                                    const struct context *context, const char **ref,
                                    struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    struct output_file *output;
    bool kept = output_file_open(scratch.arena, host, &output, error) &&
                write_set(spool, &scratch, output->file, error) &&
                output_file_keep(host, context, output, ref, error);
    arena_destroy(scratch.arena);
    return kept;
}
