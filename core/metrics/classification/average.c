#include "core/metrics/classification/average.h"

#include "core/base/name_list.h"
#include "core/base/sum.h"
#include "core/metrics/tabular/describe.h"
#include "core/metrics/tabular/row_function.h"

const struct option option_average = {
    .name = "average",
    .type = OPTION_CHOICE,
    .is_resolved = true,
    .help = "How the classes' values become one number. `binary` takes the positive class alone. "
            "`macro` is the plain mean of the classes. `micro` adds up their counts first. "
            "`weighted` weighs each class by its number of rows. In a mean, a class whose value is "
            "null counts as 0. The default is `binary` for two classes, and `macro` for more.",
    .choices = STRINGS("binary", "macro", "micro", "weighted"),
};

bool average_resolve(const struct class_task *task, enum class_average *average,
                     struct error *error)
{
    int stated = config_choice(task->config, &option_average);
    if (stated >= 0) {
        *average = (enum class_average)stated;
    } else {
        *average = task_is_binary(task) ? AVERAGE_BINARY : AVERAGE_MACRO;
    }
    return *average != AVERAGE_BINARY || task_require_binary(task, "the average \"binary\"", error);
}

/* One stray predicted class turns a binary metric into a macro average, which can be far above the
 * positive class's value that the limit was meant for. */
static void warn_of_stray_class(const struct scope *scope, const struct class_task *task)
{
    if (task_is_binary(task) || task->class_scores || !scope_is_whole(scope) ||
        config_choice(task->config, &option_average) >= 0) {
        return;
    }
    struct name_list strays = {0};
    for (size_t code = 0; code < task->table->class_count; code++) {
        const struct table_class *class = &task->table->classes[code];
        if (task->classes->sources[code] == FROM_PREDICTION) {
            name_list_add(&strays, class->name);
        } else if (task->classes->sources[code] &&
                   !(class->is_number && fabs(class->number) <= 1)) {
            return;
        }
    }
    if (task->classes->count - strays.count <= 2) {
        context_warn(scope->context, WARNING_AVERAGE_ASSUMED,
                     "the labels are binary, but the predictions also have %s, which makes the "
                     "value a macro average: correct those predictions, or set \"average\" if you "
                     "want a mean over classes",
                     name_list_finish(&strays));
    }
}

bool average_report(const struct scope *scope, const struct class_task *task,
                    enum class_average average, struct metric_output *output, struct error *error)
{
    warn_of_stray_class(scope, task);
    if (average == AVERAGE_MACRO) {
        warn_of_removed_names(scope, task->label);
    }
    return ADD_TO_PROTOCOL(output, "average", json_string(option_average.choices[average]), error);
}

struct score average_classes(const struct scope *scope, const struct metric *metric,
                             const struct metric_output *output,
                             const struct confusion_counts *confusion, enum class_average average)
{
    struct sum total = {0}, total_weight = {0};
    struct name_list zeroed = {0};
    size_t defined = 0;
    for (size_t i = 0; i < output->class_count; i++) {
        const struct class_score *class = &output->classes[i];
        double weight = average == AVERAGE_WEIGHTED ? counts_actual(&confusion->classes[i]) : 1;
        sum_add(&total_weight, weight);
        if (!class->score.reason) {
            sum_add(&total, weight * class->score.value);
            defined++;
        } else if (weight > 0 && scope->context->warnings) {
            name_list_add(&zeroed, class->name);
        }
    }
    if (defined == 0) {
        return score_undefined(output->class_count ? output->classes[0].score.reason
                                                   : reason_no_rows,
                               confusion->total);
    }
    if (zeroed.count > 0) {
        context_warn(scope->context, WARNING_CLASS_UNDEFINED,
                     "%s is undefined for %s %s and counts as 0 in the average", metric->name,
                     zeroed.count == 1 ? "the class" : "the classes", name_list_finish(&zeroed));
    }
    struct score mean = score_of(sum_value(total) / sum_value(total_weight), confusion->total);
    mean.support = average == AVERAGE_MACRO ? confusion_support(confusion) : 0;
    return mean;
}
