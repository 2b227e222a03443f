#include "core/base/locale_date.h"

/* One of a date's three parts. */
struct date_part {
    int value;
    size_t digits; /* 0 for a month's name */
};

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static struct text take_while(struct text *rest, bool (*fits)(char byte))
{
    struct text taken = {rest->data, 0};
    while (taken.size < rest->size && fits(rest->data[taken.size])) {
        taken.size++;
    }
    *rest = (struct text){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static bool is_filler(char byte)
{
    return byte == ' ' || byte == ',' || byte == '.' || byte == '/' || byte == '-';
}

/* Browsers and recent spreadsheets put a narrow no-break space before AM and PM. */
static bool is_space(char byte)
{
    return byte == ' ' || byte == '\xe2' || byte == '\x80' || byte == '\xaf';
}

static bool is_before_time(char byte)
{
    return byte == ' ' || byte == ',' || byte == 'T' || byte == ':';
}

static bool is_in_time(char byte)
{
    return ascii_is_digit(byte) || byte == ':' || byte == '.' || byte == ',';
}

static int value_of(struct text digits)
{
    int value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        value = value * 10 + (digits.data[i] - '0');
    }
    return value;
}

/* From 1, the place of the name that the word is, or abbreviates; else 0. */
static int find_name(struct text word, const char *const *names)
{
    for (int i = 0; word.size >= 3 && names[i]; i++) {
        if (word.size <= strlen(names[i]) &&
            text_equal_any_case(word, (struct text){names[i], word.size})) {
            return i + 1;
        }
    }
    return 0;
}

static bool take_part(struct text *rest, struct date_part *part)
{
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    struct text digits = take_while(rest, ascii_is_digit);
    if (!digits.size) {
        *part = (struct date_part){find_name(take_while(rest, is_letter), months), 0};
        return part->value;
    }
    static const char *const endings[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < COUNT_OF(endings) && rest->size && is_letter(*rest->data); i++) {
        if (text_starts_with(*rest, endings[i])) {
            take_while(rest, is_letter);
        }
    }
    *part = (struct date_part){digits.size <= 4 ? value_of(digits) : 0, digits.size};
    return digits.size <= 2 || digits.size == 4;
}

static bool take_parts(struct text *rest, struct date_part parts[3])
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    struct text after_word = *rest;
    if (find_name(take_while(&after_word, is_letter), weekdays)) {
        take_while(&after_word, is_filler);
        *rest = after_word;
    }
    return take_part(rest, &parts[0]) && take_while(rest, is_filler).size &&
           take_part(rest, &parts[1]) && take_while(rest, is_filler).size &&
           take_part(rest, &parts[2]);
}

/* Rewrites the time of day and its zone as ISO 8601 on 1 January 1970. */
static bool read_time(struct text rest, int64_t *time)
{
    *time = 0;
    if (!rest.size) {
        return true;
    }
    bool apart = take_while(&rest, is_before_time).size;
    struct text hours = take_while(&rest, ascii_is_digit);
    struct text minutes = take_while(&rest, is_in_time);
    if (!apart || !hours.size || hours.size > 2 || minutes.size > 20 || rest.size > 20) {
        return false;
    }
    int hour = value_of(hours);
    take_while(&rest, is_space);
    struct text after_word = rest;
    struct text word = take_while(&after_word, is_letter);
    bool afternoon = text_equal_any_case(word, TEXT("pm"));
    if (afternoon || text_equal_any_case(word, TEXT("am"))) {
        if (hour < 1 || hour > 12) {
            return false;
        }
        hour = hour % 12 + 12 * afternoon;
        minutes = minutes.size ? minutes : TEXT(":00");
        rest = text_trim(after_word);
    }
    if (rest.size && (text_starts_with(rest, "GMT") || text_starts_with(rest, "UTC"))) {
        rest = (struct text){rest.data + 3, rest.size - 3};
    }
    char iso[64] = "1970-01-01T";
    size_t size = strlen(iso);
    iso[size++] = (char)('0' + hour / 10);
    iso[size++] = (char)('0' + hour % 10);
    memcpy(iso + size, minutes.data, minutes.size);
    memcpy(iso + size + minutes.size, rest.data, rest.size);
    return timestamp_parse((struct text){iso, size + minutes.size + rest.size}, time);
}

/* Years of two digits run from 1969 to 2068, as in POSIX. */
static bool date_in_order(const struct date_part parts[3], enum date_order order,
                          int64_t *timestamp)
{
    static const int places[DATE_ORDER_COUNT][3] = {
        [DATE_DMY] = {2, 1, 0}, [DATE_MDY] = {2, 0, 1}, [DATE_YMD] = {0, 1, 2}};
    struct date_part year = parts[places[order][0]];
    struct date_part month = parts[places[order][1]];
    struct date_part day = parts[places[order][2]];
    if (year.digits < 2 || month.digits > 2 || !day.digits || day.digits > 2) {
        return false;
    }
    int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;
    return timestamp_of_date(century + year.value, month.value, day.value, timestamp);
}

unsigned locale_date_parse(struct text text, unsigned allowed, int64_t timestamps[DATE_ORDER_COUNT])
{
    struct date_part parts[3];
    int64_t time;
    if (!take_parts(&text, parts) || !read_time(text, &time)) {
        return 0;
    }
    bool plain = parts[0].digits == 4 || !parts[0].digits || !parts[1].digits;
    enum date_order own = parts[0].digits == 4 ? DATE_YMD : parts[0].digits ? DATE_DMY : DATE_MDY;
    unsigned orders = 0;
    for (enum date_order order = 0; order < DATE_ORDER_COUNT; order++) {
        if (allowed >> order & 1 && date_in_order(parts, plain ? own : order, &timestamps[order])) {
            timestamps[order] += time;
            orders |= 1U << order;
        }
    }
    return orders;
}

bool locale_date_parse_digits(struct text text, enum date_order order, int64_t *timestamp)
{
    struct text digits = take_while(&text, ascii_is_digit);
    if (text.size || (digits.size != 8 && digits.size != 12 && digits.size != 14)) {
        return false;
    }
    struct date_part parts[3];
    const char *at = digits.data;
    for (int i = 0; i < 3; i++) {
        size_t size = i == (order == DATE_YMD ? 0 : 2) ? 4 : 2;
        parts[i] = (struct date_part){value_of((struct text){at, size}), size};
        at += size;
    }
    char clock[] = " 00:00:00";
    for (size_t pair = 0; 8 + 2 * pair < digits.size; pair++) {
        memcpy(clock + 1 + 3 * pair, at + 2 * pair, 2);
    }
    int64_t time;
    if (!read_time(text_of(clock), &time) || !date_in_order(parts, order, timestamp)) {
        return false;
    }
    *timestamp += time;
    return true;
}

bool date_order_of_format(const char *format, enum date_order *order)
{
    static const char *const orders[] = {
        [DATE_DMY] = "dmy", [DATE_MDY] = "mdy", [DATE_YMD] = "ymd"};
    bool has_percents = strchr(format, '%');
    char seen[4] = "";
    for (size_t i = 0, count = 0; format[i] && count < 3; i++) {
        char letter = (char)(format[i] | 0x20);
        if (has_percents) {
            bool directive = i && (format[i - 1] == '%' || (format[i - 1] == '-' && i > 1));
            letter = (char)(!directive || format[i] == 'M' ? '?' : letter == 'b' ? 'm' : letter);
        }
        if (strchr("dmy", letter) && !strchr(seen, letter)) {
            seen[count++] = letter;
        }
    }
    for (*order = 0; *order < DATE_ORDER_COUNT; ++*order) {
        if (strcmp(seen, orders[*order]) == 0) {
            return true;
        }
    }
    return false;
}
