#include "server/cli/terminal.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "core/base/visible.h"
#include "server/cli/exit_code.h"

enum {
    MESSAGE_LIMIT = 4096,
    NARROWEST_COLUMN = 24
};

static void print_line(const char *prefix, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char message[MESSAGE_LIMIT];
    vsnprintf(message, sizeof message, format, arguments);
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    const char *visible = arena ? visible_string(arena, message, sizeof message) : NULL;
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, visible ? visible : "out of memory");
    arena_destroy(arena);
}

void terminal_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

int terminal_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("assay: ", format, arguments);
    va_end(arguments);
    return EXIT_CODE_ERROR;
}

bool terminal_is_live(FILE *out)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
}

bool terminal_has_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_is_live(out) && !(refusal && *refusal);
}

int terminal_width(FILE *out)
{
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0) {
        return INT_MAX;
    }
    return size.ws_col > 0 ? size.ws_col : 80;
}

static int width_in_locale(struct text text)
{
    mbstate_t state = {0};
    int width = 0;
    for (size_t at = 0; at < text.size;) {
        wchar_t character = L'?';
        size_t length = mbrtowc(&character, text.data + at, text.size - at, &state);
        width += abs(wcwidth(character));
        at += length >= 1 && length <= text.size - at ? length : 1;
    }
    return width;
}

/* The program stays in the C locale, so that nothing else depends on the user's. */
int terminal_text_width(struct text text)
{
    size_t ascii = 0;
    while (ascii < text.size && (unsigned char)text.data[ascii] < 0x80) {
        ascii++;
    }
    locale_t utf8 = ascii < text.size ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) : NULL;
    if (!utf8) {
        return (int)text.size;
    }
    locale_t before = uselocale(utf8);
    int width = width_in_locale(text);
    uselocale(before);
    freelocale(utf8);
    return width;
}

void terminal_wrap(FILE *out, const char *text, int column, int width)
{
    int room = width - column >= NARROWEST_COLUMN ? width - column : INT_MAX;
    for (int used = 0; *text;) {
        size_t gap = strspn(text, " ");
        struct text word = {text + gap, strcspn(text + gap, " ")};
        int word_width = terminal_text_width(word);
        if (used > 0 && used + (int)gap + word_width > room) {
            fprintf(out, "\n%*s", column, "");
            used = 0;
            gap = 0;
        }
        fprintf(out, "%*s%.*s", (int)gap, "", (int)word.size, word.data);
        used += (int)gap + word_width;
        text = word.data + word.size;
    }
    fputc('\n', out);
}
