#include "core/formats/format.h"

const struct format *const formats[] = {
#define FORMAT(name) &name##_format,
#include "core/formats/formats.def"
#undef FORMAT
    NULL};

static const char *const format_names[] = {
#define FORMAT(name) #name,
#include "core/formats/formats.def"
#undef FORMAT
    NULL};

const struct option format_option = {
    .name = "format",
    .type = OPTION_CHOICE,
    .help = "The inputs' format, where their content cannot tell.",
    .choices = format_names,
};

const struct format *format_recognise(enum data_kind kind, const struct source *source,
                                      const struct config *options)
{
    const struct source_probe *probe = source_probe(source);
    int choice = config_choice(options, &format_option);
    const struct format *stated = choice < 0 ? NULL : formats[choice];
    if (stated && stated->kind == kind && stated->recognises(probe, true)) {
        return stated;
    }
    for (const struct format *const *format = formats; *format; format++) {
        if ((*format)->kind == kind && (*format)->recognises(probe, false)) {
            return *format;
        }
    }
    return NULL;
}

bool format_check_stated(enum data_kind kind, const struct source *truth,
                         const struct source *predictions, const struct config *options,
                         struct error *error)
{
    int choice = config_choice(options, &format_option);
    if (choice < 0) {
        return true;
    }
    const struct format *stated = formats[choice];
    if (stated->kind != kind) {
        return FAIL(error,
                    "format is \"%s\", which holds another kind of data than the metrics read",
                    stated->name);
    }
    return (truth && stated->recognises(source_probe(truth), true)) ||
           (predictions && stated->recognises(source_probe(predictions), true)) ||
           FAIL(error, "format is \"%s\", but no input is in that format", stated->name);
}
