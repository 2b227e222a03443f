// The only C++: fast_float is a header library. Nothing here needs the C++ runtime.
#include "core/base/number.h"

#include <cmath>
#include <cstdio>

#include <fast_float/fast_float.h>

__attribute__((flatten)) const char *number_scan(const char *begin, const char *end, char point,
                                                 double *value)
{
    if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') {
        begin++;
    }
    const fast_float::parse_options options{fast_float::chars_format::general, point};
    const auto result = fast_float::from_chars_advanced(begin, end, *value, options);
    // Newer versions also flag overflow and underflow, having stored infinity or zero.
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

bool number_parse(const char *text, size_t size, double *value)
{
    return size > 0 && number_scan(text, text + size, '.', value) == text + size &&
           std::isfinite(*value);
}

number_text number_exact(double value)
{
    number_text out;
    for (int digits = 15; digits <= 17; digits++) {
        const int size = snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        double read_back = 0;
        if (number_parse(out.text, static_cast<size_t>(size), &read_back) && read_back == value) {
            break;
        }
    }
    return out;
}

number_text number_brief(double value)
{
    number_text out;
    const double size = std::fabs(value);
    snprintf(out.text, sizeof out.text, size >= 1000 && size < 1e15 ? "%.0f" : "%.4g", value + 0.0);
    return out;
}
