#include "core/base/locale_number.h"

#include "core/base/number.h"

enum {
    LONGEST = 96
};

static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\u2009", NULL};
static const char *const apostrophes[] = {"'", "\u2019", NULL};
static const char *const minuses[] = {"-", "\u2212", NULL};
static const char *const currencies[] = {"$", "\u20ac", "\u00a3", "\u00a5", NULL};

static bool take_first(struct text *text, const char *const *marks)
{
    for (; *marks; marks++) {
        if (text_starts_with(*text, *marks)) {
            size_t size = strlen(*marks);
            *text = (struct text){text->data + size, text->size - size};
            return true;
        }
    }
    return false;
}

static bool take_last(struct text *text, const char *const *marks)
{
    for (; *marks; marks++) {
        if (text_ends_with_any_case(*text, *marks)) {
            text->size -= strlen(*marks);
            return true;
        }
    }
    return false;
}

static size_t move_digits(struct text *text, char **out)
{
    size_t count = 0;
    for (; text->size && ascii_is_digit(*text->data); text->data++, text->size--) {
        *(*out)++ = *text->data;
        count++;
    }
    return count;
}

/* Groups have three digits, or two before the last as in India. */
static bool move_whole_part(struct text *text, char point, char **out)
{
    const char *const other_mark[] = {point == '.' ? "," : ".", NULL};
    bool may_group = text->size && *text->data != '0';
    size_t group = move_digits(text, out);
    may_group &= group >= 1 && group <= 3;
    bool grouped = false;
    while (may_group && (take_first(text, other_mark) || take_first(text, spaces) ||
                         take_first(text, apostrophes))) {
        group = move_digits(text, out);
        may_group = group == 2 || group == 3;
        grouped = true;
    }
    return !grouped || group == 3;
}

bool locale_number_parse(struct text text, char point, double *value)
{
    if (!text.size || text.size > LONGEST) {
        return false;
    }
    bool negative = text.data[0] == '(' && text.data[text.size - 1] == ')';
    if (negative) {
        text = (struct text){text.data + 1, text.size - 2};
    }
    negative = negative || take_first(&text, minuses);
    if (take_first(&text, currencies)) {
        take_first(&text, spaces);
        negative = negative || take_first(&text, minuses);
    }
    negative = negative || take_last(&text, minuses);
    bool percent = take_last(&text, (const char *const[]){"%", NULL});
    if (percent || take_last(&text, currencies)) {
        take_last(&text, spaces);
    }
    char plain[LONGEST + 8] = "-";
    char *end = plain + negative;
    if (!negative) {
        take_first(&text, (const char *const[]){"+", NULL});
    }
    if ((text.size && (*text.data == '-' || *text.data == '+')) ||
        !move_whole_part(&text, point, &end)) {
        return false;
    }
    end = mempcpy(end, text.data, text.size);
    /* An exponent rounds once, where dividing by 100 would round twice. */
    end = percent ? stpcpy(end, "e-2") : end;
    return end > plain && number_scan(plain, end, point, value) == end;
}

unsigned locale_currencies_in(struct text text)
{
    unsigned found = 0;
    for (unsigned i = 0; currencies[i]; i++) {
        found |= (unsigned)!!memmem(text.data, text.size, currencies[i], strlen(currencies[i]))
                 << i;
    }
    return found;
}

bool is_missing_marker(struct text text)
{
    static const char *const words[] = {"",    "NA",   "NaN",  "None", "null",
                                        "N/A", "#N/A", "<NA>", "NaT"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_any_case(text, text_of(words[i]))) {
            return true;
        }
    }
    return false;
}

bool is_spreadsheet_error(struct text text)
{
    static const char *const words[] = {"#N/A",   "#REF!",  "#DIV/0!", "#VALUE!", "#NUM!",
                                        "#NAME?", "#NULL!", "#ERROR!", "#SPILL!", "#CALC!",
                                        "#NV",    "#WERT!", "#BEZUG!"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is(text, words[i])) {
            return true;
        }
    }
    return false;
}
