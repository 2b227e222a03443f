#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/cpu.h"
#include "core/base/number_batch.h"
#include "core/base/random.h"

TestSuite(number_batch, .timeout = TEST_SECONDS);

enum {
    COUNT = 150,
    ROOM = 80
};

static void write_number(struct random *random, char text[ROOM])
{
    double value = ldexp(random_uniform(random) - 0.3, (int)random_below(random, 90) - 25);
    static const char alphabet[] = "0000112345678999.-e";
    switch (random_below(random, 5)) {
    case 0:
        snprintf(text, ROOM, "%.17g", value);
        break;
    case 1:
        snprintf(text, ROOM, "%.*f", (int)random_below(random, 26), value);
        break;
    case 2: /* halfway between two doubles */
        snprintf(text, ROOM, "%lld.5", (1LL << 52) + random_below(random, 1000));
        break;
    case 3: /* as near halfway as 19 digits come */
        snprintf(text, ROOM, "%.19Lg", ((long double)value + nextafter(value, INFINITY)) / 2);
        break;
    default:
        memset(text, 0, ROOM);
        for (size_t i = random_below(random, 70) >> random_below(random, 4); i-- > 0;) {
            text[i] = alphabet[random_below(random, sizeof alphabet - 1)];
        }
    }
}

Test(number_batch, gives_the_bits_of_strtod)
{
    if (!cpu_has_avx2()) {
        cr_skip_test("this CPU has no AVX2, so numbers are read one by one");
    }
    struct random random = {2};
    for (int round = 0; round < 2000; round++) {
        char written[COUNT][ROOM];
        struct text texts[COUNT];
        double expected[COUNT];
        double values[COUNT];
        char point = round % 2 ? '.' : ',';
        bool any_nan = false;
        size_t count = random_below(&random, COUNT);
        for (size_t i = 0; i < count; i++) {
            write_number(&random, written[i]);
            char *end;
            expected[i] = strtod(written[i], &end);
            expected[i] = *end || end == written[i] ? NAN : expected[i];
            any_nan |= isnan(expected[i]);
            for (char *at = written[i]; *at; at++) {
                *at = (char)(*at == '.' ? point : *at);
            }
            texts[i] = text_of(written[i]);
        }
        cr_assert_eq(number_batch_scan(texts, count, point, values), any_nan);
        for (size_t i = 0; i < count; i++) {
            if (isnan(expected[i])
                    ? !isnan(values[i])
                    : values[i] != expected[i] || !signbit(values[i]) != !signbit(expected[i])) {
                cr_assert_fail("%s was read as %.17g", written[i], values[i]);
            }
        }
    }
}
