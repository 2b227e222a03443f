#include "core/job/verdict/check.h"

enum {
    /* All parts are judged; past these, those that pass go unlisted first. */
    LISTED_FOR_A_CHECK = 10000,
    LISTED_FOR_A_RUN = 100000 /* shared equally by the checks */
};

struct tally {
    const struct judging *judging;
    struct address *groups; /* those that the threshold takes in; at least one */
    size_t group_count;
    struct intern classes;

    struct part worst;
    size_t counts[VERDICT_FAIL + 1];
    struct part *listed;
    size_t listed_count;
    size_t listed_capacity;
    size_t listed_limit;
    size_t next_to_replace;
};

static size_t part_count(const struct tally *tally)
{
    return tally->counts[VERDICT_PASS] + tally->counts[VERDICT_NA] + tally->counts[VERDICT_FAIL];
}

/* When no group matches, one absent group stands in, so that the check is na and says so. */
static bool find_groups(struct tally *tally)
{
    const struct threshold *threshold = tally->judging->threshold;
    struct arena *arena = tally->judging->context->arena;
    struct partition partition = {0};
    if (threshold->slicing != NOT_SET) {
        partition = tally->judging->result->subject->partitions[threshold->slicing];
    }
    tally->groups = ARENA_NEW(arena, struct address, partition.count + 1);
    if (!tally->groups) {
        return false;
    }
    for (size_t i = 0; i < partition.count; i++) {
        if (group_is_covered(&partition.groups[i], threshold)) {
            struct text name = partition.groups[i].name;
            tally->groups[tally->group_count++] =
                (struct address){.slicing = threshold->slicing,
                                 .group = name.size ? name : TEXT(""),
                                 .group_index = i};
        }
    }
    if (tally->group_count) {
        return true;
    }
    struct address *absent = &tally->groups[tally->group_count++];
    *absent = (struct address){.slicing = threshold->slicing, .group_index = NOT_SET};
    if (threshold->slicing == NOT_SET) {
        return true;
    }
    const char *second = threshold->groups[1];
    const char *name = arena_printf(arena, "%s%s%s", threshold->groups[0], second ? " & " : "",
                                    second ? second : "");
    absent->group = name ? text_of(name) : TEXT("");
    return name != NULL;
}

/* A table's classes go by value: true, "yes" and "1.0" all name the class "1". */
static struct text class_named(const struct dataset *dataset, const char *name)
{
    const struct table *table = dataset && dataset->kind == DATA_TABLE ? dataset->content : NULL;
    uint32_t class = table ? table_find_class(table, text_of(name)) : CLASS_NONE;
    return class == CLASS_NONE ? text_of(name) : table->classes[class].name;
}

/* "*" means the classes of the clean input and of this branch: one that a variant lost is na. */
static bool find_classes(struct tally *tally, size_t branch)
{
    const char *name = tally->judging->threshold->class_name;
    const size_t branches[] = {CLEAN_BRANCH, branch};
    tally->classes = (struct intern){.arena = tally->judging->context->arena};
    for (size_t i = 0; is_every(name) && i < COUNT_OF(branches); i++) {
        const struct reading *whole = &tally->judging->result->branches[branches[i]].whole;
        for (size_t j = 0; j < whole->class_count; j++) {
            if (intern_add(&tally->classes, whole->classes[j].name) == INTERN_NONE) {
                return false;
            }
        }
    }
    return !name || tally->classes.count ||
           intern_add(&tally->classes, class_named(tally->judging->result->subject->base, name)) !=
               INTERN_NONE;
}

static bool list_part(struct tally *tally, const struct part *part)
{
    if (tally->listed_count < tally->listed_limit) {
        if (!ARRAY_RESERVE(tally->judging->context->arena, tally->listed, tally->listed_capacity,
                           tally->listed_count + 1)) {
            return false;
        }
        tally->listed[tally->listed_count++] = *part;
        return true;
    }
    for (; part->verdict != VERDICT_PASS && tally->next_to_replace < tally->listed_limit;
         tally->next_to_replace++) {
        if (tally->listed[tally->next_to_replace].verdict == VERDICT_PASS) {
            tally->listed[tally->next_to_replace] = *part;
            break;
        }
    }
    return true;
}

static bool add_part(struct tally *tally, const struct address *addresses, size_t count,
                     struct error *error)
{
    const struct threshold *threshold = tally->judging->threshold;
    struct part part;
    if (!context_may_continue(tally->judging->context, error) ||
        !part_judge(tally->judging, addresses, count, &part, error)) {
        return false;
    }
    if (!part_count(tally) || part.verdict > tally->worst.verdict ||
        (part.verdict == tally->worst.verdict &&
         part_excess(threshold, &part) > part_excess(threshold, &tally->worst))) {
        tally->worst = part;
    }
    tally->counts[part.verdict]++;
    return list_part(tally, &part) || FAIL_MEMORY(error);
}

static bool judge_branch(struct tally *tally, size_t branch, struct error *error)
{
    if (!find_classes(tally, branch)) {
        return FAIL_MEMORY(error);
    }
    size_t step = tally->judging->threshold->kind == LIMIT_GAP ? tally->group_count : 1;
    for (size_t class = 0; class == 0 || class < tally->classes.count; class ++) {
        for (size_t i = 0; i < tally->group_count; i++) {
            tally->groups[i].branch = branch;
            if (tally->classes.count) {
                tally->groups[i].class_name = tally->classes.texts[class];
            }
        }
        for (size_t i = 0; i < tally->group_count; i += step) {
            if (!add_part(tally, &tally->groups[i], step, error)) {
                return false;
            }
        }
    }
    return true;
}

static void put_judgement(json_t **object, const struct judging *judging, const struct part *part,
                          struct buffer *reason)
{
    json_put(object, "observed", json_of_number(part->observed));
    json_put(object, "samples", json_of_count(part->samples));
    json_put(object, "verdict", json_string(verdict_name(part->verdict)));
    json_put(object, "reason", reason->failed ? NULL : json_of_text(buffer_text(reason)));
    if (part->interval.method) {
        json_put(object, "interval",
                 json_pack("{so so sf ss}", "lower", json_of_number(part->interval.bounds.lower),
                           "upper", json_of_number(part->interval.bounds.upper), "confidence",
                           judging->threshold->confidence, "method", part->interval.method));
    }
}

static json_t *part_to_json(const struct judging *judging, const struct part *part,
                            struct buffer *reason)
{
    const struct job_variant *variant =
        branch_variant(judging->evaluation->job, part->address.branch);
    json_t *object = json_object();
    if (variant) {
        json_put(&object, "variant", json_string(variant->name));
    }
    if (part->address.class_name.data) {
        json_put(&object, "class", json_of_text(part->address.class_name));
    }
    if (part->address.group.data && judging->threshold->kind != LIMIT_GAP) {
        json_put(&object, "group", json_of_text(part->address.group));
    }
    reason->size = 0;
    part_explain(judging, part, reason);
    put_judgement(&object, judging, part, reason);
    return object;
}

static bool has_parts(const struct threshold *threshold)
{
    bool spans_groups = is_every(threshold->groups[0]) || is_every(threshold->groups[1]);
    return is_every(threshold->variant) || is_every(threshold->class_name) ||
           (spans_groups && threshold->kind != LIMIT_GAP);
}

static json_t *tally_to_json(const struct tally *tally)
{
    const struct judging *judging = tally->judging;
    struct buffer reason = {.arena = judging->context->arena};
    part_explain(judging, &tally->worst, &reason);
    part_suggest(judging, &tally->worst, &reason);
    if (part_count(tally) > 1 && tally->worst.verdict == VERDICT_PASS) {
        buffer_printf(&reason, ". That is the worst of %zu", part_count(tally));
    } else if (part_count(tally) > 1) {
        buffer_printf(&reason, ". That is the worst of %zu: %zu pass, %zu fail, %zu na",
                      part_count(tally), tally->counts[VERDICT_PASS], tally->counts[VERDICT_FAIL],
                      tally->counts[VERDICT_NA]);
    }
    json_t *check = json_deep_copy(judging->threshold->written);
    json_put(&check, "result", json_string(judging->result->spec.key));
    put_judgement(&check, judging, &tally->worst, &reason);
    if (has_parts(judging->threshold)) {
        json_t *parts = json_array();
        for (size_t i = 0; i < tally->listed_count; i++) {
            json_push(&parts, part_to_json(judging, &tally->listed[i], &reason));
        }
        json_put(&check, "parts", parts);
    }
    return check;
}

static size_t listed_limit(const struct evaluation *evaluation)
{
    size_t share = LISTED_FOR_A_RUN / evaluation->job->threshold_count;
    return evaluation->part_count > LISTED_FOR_A_RUN && share < LISTED_FOR_A_CHECK
               ? share
               : LISTED_FOR_A_CHECK;
}

bool check_judge(const struct judging *judging, json_t **check, enum verdict *verdict,
                 struct error *error)
{
    const struct job *job = judging->evaluation->job;
    struct tally tally = {.judging = judging,
                          .worst.verdict = VERDICT_NA,
                          .listed_limit = listed_limit(judging->evaluation)};
    if (!find_groups(&tally)) {
        return FAIL_MEMORY(error);
    }
    for (size_t branch = CLEAN_BRANCH; branch <= job->variant_count; branch++) {
        if (threshold_covers(judging->threshold, branch_variant(job, branch)) &&
            !judge_branch(&tally, branch, error)) {
            return false;
        }
    }
    *verdict = tally.worst.verdict;
    *check = tally_to_json(&tally);
    return *check || FAIL_MEMORY(error);
}
