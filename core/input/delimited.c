#include "core/input/delimited.h"

#include "core/base/cpu.h"
#include "core/input/byte_masks.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    LIST_STEP = 10
};

/* The steps that have a version for each kind of CPU. */
struct block_steps {
    /* One bit for each byte of the block that equals `byte`. */
    uint64_t (*find)(const char *block, char byte);
    /* Writes `base` plus the position of each bit, and may scribble LIST_STEP entries more. */
    void (*list)(uint32_t *out, uint32_t base, uint64_t bits);
    /* Each bit becomes the parity of itself and those below it. */
    uint64_t (*parity)(uint64_t bits);
};

static ALWAYS_INLINE void list_baseline(uint32_t *out, uint32_t base, uint64_t bits)
{
    for (; bits; out += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            out[i] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
            bits &= bits - 1;
        }
    }
}

/* What one block passes on to the next. */
struct quoting {
    struct text text;
    char delimiter;
    uint64_t inside;   /* all ones within a quoted field */
    uint64_t may_open; /* 1 if the last byte was a separator or a closing quote */
    bool has_inner_quotes;
    const char *runaway;
};

static bool starts_field(const struct quoting *quoting, const char *at)
{
    while (at > quoting->text.data && at[-1] == ' ' && quoting->delimiter != ' ') {
        at--;
    }
    return at == quoting->text.data || at[-1] == quoting->delimiter || at[-1] == '\n';
}

/* The quote that opened the field which is still open just before `at`. */
static const char *opening_quote(const struct quoting *quoting, const char *at)
{
    for (bool odd = false;;) {
        odd ^= *--at == '"';
        if (odd && (at == quoting->text.data || at[-1] != '"')) {
            return at;
        }
    }
}

/* Text after a closing quote is harmless on one line, but across lines it means that a quote left
 * open has swallowed rows. */
static void check_closing_quote(struct quoting *quoting, const char *quote)
{
    const char *end = quoting->text.data + quoting->text.size;
    const char *next = quote + 1;
    quoting->has_inner_quotes |= quote[1] == '"';
    while (next < end && *next != quoting->delimiter && (*next == ' ' || *next == '\r')) {
        next++;
    }
    if (next == end || *next == quoting->delimiter || *next == '\n' || quote[1] == '"') {
        return;
    }
    const char *opening = opening_quote(quoting, quote);
    if (!quoting->runaway && memchr(opening, '\n', (size_t)(quote - opening))) {
        quoting->runaway = opening;
    }
}

static ALWAYS_INLINE uint64_t parity_baseline(uint64_t bits)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < MASK_BYTES; shift *= 2) {
        bits ^= bits << shift;
    }
    return bits;
}

/* The block's bytes that are within quoted fields. */
static ALWAYS_INLINE uint64_t quoted_bytes(struct block_steps steps, struct quoting *quoting,
                                           const char *block, uint64_t quotes, uint64_t separators)
{
    uint64_t inside = steps.parity(quotes) ^ quoting->inside;
    for (uint64_t unchecked = quotes;;) {
        uint64_t may_open = (separators | (quotes & ~inside)) << 1 | quoting->may_open;
        uint64_t doubtful = unchecked & inside & ~may_open;
        if (!doubtful) {
            break;
        }
        uint64_t first = doubtful & -doubtful;
        unchecked &= ~first;
        if (!starts_field(quoting, block + __builtin_ctzll(first))) {
            quoting->has_inner_quotes = true;
            quotes ^= first;
            inside ^= -first;
        }
    }
    uint64_t closing = quotes & ~inside;
    uint64_t endings = separators | quotes | (steps.find(block, '\r') & separators >> 1);
    quoting->has_inner_quotes |= closing & quotes >> 1;
    for (uint64_t left = closing & ~(endings >> 1); left; left &= left - 1) {
        check_closing_quote(quoting, block + __builtin_ctzll(left));
    }
    quoting->inside = -(inside >> 63);
    quoting->may_open = (separators | closing) >> 63;
    return inside;
}

static inline bool add_breaks(struct delimited *index, uint32_t base, uint64_t bits)
{
    if (!ARRAY_RESERVE(index->arena, index->breaks, index->break_capacity,
                       index->break_count + MASK_BYTES)) {
        return false;
    }
    list_baseline(index->breaks + index->break_count, base, bits);
    index->break_count += (size_t)__builtin_popcountll(bits);
    return true;
}

/* Fills the index's `starts` if it has any. Returns where the last whole record ends, or SIZE_MAX
 * when memory is short. */
static ALWAYS_INLINE size_t scan_with(struct block_steps steps, struct delimited *index,
                                      struct text text)
{
    struct quoting quoting = {.text = text, .delimiter = index->delimiter};
    const char delimiter = index->delimiter;
    size_t fields = 0;
    size_t records = 0;
    size_t whole = 0;
    for (size_t at = 0; at < text.size; at += MASK_BYTES) {
        const char *block = text.data + at;
        size_t left = text.size - at;
        uint64_t present = left < MASK_BYTES ? (UINT64_C(1) << left) - 1 : UINT64_MAX;
        uint64_t newlines = steps.find(block, '\n') & present;
        uint64_t separators = (steps.find(block, delimiter) & present) | newlines;
        uint64_t quotes = steps.find(block, '"') & present;
        if (quotes | quoting.inside) {
            uint64_t inside = quoted_bytes(steps, &quoting, block, quotes, separators);
            if (index->starts && newlines & inside &&
                !add_breaks(index, (uint32_t)at, newlines & inside)) {
                return SIZE_MAX;
            }
            separators &= ~inside;
            newlines &= ~inside;
        } else {
            quoting.may_open = 0;
        }
        whole = newlines ? at + MASK_BYTES - (size_t)__builtin_clzll(newlines) : whole;
        if (index->starts) {
            if (!ARRAY_RESERVE(index->arena, index->starts, index->capacity,
                               fields + MASK_BYTES + LIST_STEP + 2)) {
                return SIZE_MAX;
            }
            steps.list(index->starts + fields + 1, (uint32_t)at + 1, separators);
            fields += (size_t)__builtin_popcountll(separators);
            records += (size_t)__builtin_popcountll(newlines);
        }
    }
    if (quoting.inside && !quoting.runaway) {
        quoting.runaway = opening_quote(&quoting, text.data + text.size);
    }
    index->has_inner_quotes = quoting.has_inner_quotes;
    index->runaway_quote = quoting.runaway;
    index->field_count = fields;
    index->record_count = records;
    return whole;
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))

AVX2 static ALWAYS_INLINE uint64_t find_avx2(const char *block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* Ten at a step, so that most blocks take one step and no branch is mispredicted. */
AVX2 static ALWAYS_INLINE void list_avx2(uint32_t *out, uint32_t base, uint64_t bits)
{
    for (; bits; out += LIST_STEP) {
#pragma GCC unroll 10
        for (int i = 0; i < LIST_STEP; i++) {
            out[i] = base + (uint32_t)_tzcnt_u64(bits);
            __asm__("" ::: "memory"); /* or gcc gathers the stores into slower vector inserts */
            bits &= bits - 1;
        }
    }
}

AVX2 static ALWAYS_INLINE uint64_t parity_avx2(uint64_t bits)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

AVX2 static size_t scan_avx2(struct delimited *index, struct text text)
{
    return scan_with((struct block_steps){find_avx2, list_avx2, parity_avx2}, index, text);
}
#endif

static size_t scan(struct delimited *index, struct text text)
{
#if defined(__x86_64__)
    if (!index->baseline_only && cpu_has_avx2()) {
        return scan_avx2(index, text);
    }
#endif
    return scan_with((struct block_steps){mask_equal, list_baseline, parity_baseline}, index, text);
}

static void drop_runaway_records(struct delimited *index)
{
    size_t fields = 0;
    index->record_count = 0;
    for (size_t field = 0; field < index->field_count &&
                           index->text + index->starts[field + 1] <= index->runaway_quote;
         field++) {
        if (delimited_ends_record(index, field)) {
            fields = field + 1;
            index->record_count++;
        }
    }
    index->field_count = fields;
}

bool delimited_index(struct delimited *index, char *text, size_t size)
{
    index->text = text;
    index->break_count = 0;
    if (!ARRAY_RESERVE(index->arena, index->starts, index->capacity, size / 8 + 2 * MASK_BYTES)) {
        return false;
    }
    size_t whole = scan(index, (struct text){text, size});
    if (whole == SIZE_MAX) {
        return false;
    }
    if (index->runaway_quote) {
        drop_runaway_records(index);
    } else if (whole < size) {
        index->starts[++index->field_count] = (uint32_t)size + 1;
        index->record_count++;
    }
    return true;
}

size_t delimited_cut(struct text bytes, char delimiter)
{
    if (!memchr(bytes.data, '"', bytes.size)) {
        const char *newline = memrchr(bytes.data, '\n', bytes.size);
        return newline ? (size_t)(newline - bytes.data) + 1 : 0;
    }
    return scan(&(struct delimited){.delimiter = delimiter}, bytes);
}

size_t delimited_record_width(const struct delimited *index, size_t first)
{
    size_t last = first;
    while (!delimited_ends_record(index, last)) {
        last++;
    }
    return last - first + 1;
}

/* Also takes off no-break spaces, which tables pasted from web pages have. */
static inline struct text trim(struct text text)
{
    static const char no_break[2] = {'\xc2', '\xa0'};
    const char *begin = text.data;
    const char *end = begin + text.size;
    while (begin < end) {
        if (ascii_is_blank(end[-1])) {
            end--;
        } else if (ascii_is_blank(*begin)) {
            begin++;
        } else if (end - begin >= 2 && memcmp(end - 2, no_break, 2) == 0) {
            end -= 2;
        } else if (end - begin >= 2 && memcmp(begin, no_break, 2) == 0) {
            begin += 2;
        } else {
            break;
        }
    }
    return text_between(begin, end);
}

struct text delimited_field(struct delimited *index, size_t number)
{
    struct text field = trim(delimited_raw(index, number, 1));
    if (field.size < 2 || field.data[0] != '"' || field.data[field.size - 1] != '"') {
        return field;
    }
    char *begin = index->text + (field.data - index->text) + 1;
    char *end = begin + field.size - 2;
    char *out = memchr(begin, '"', field.size - 2);
    if (!out) {
        return trim(text_between(begin, end));
    }
    for (const char *at = out; at < end; at += at[0] == '"' && at[1] == '"' ? 2 : 1) {
        *out++ = *at;
    }
    return trim(text_between(begin, out));
}

/* Blanks and quotes sort below '#', and the bytes of other scripts are negative. */
static inline bool is_bare(const char *begin, const char *end)
{
    return begin < end && (signed char)begin[0] > '"' && (signed char)end[-1] > '"';
}

void delimited_column(struct delimited *index, const uint32_t *firsts, size_t count, size_t column,
                      struct text *cells)
{
    const char *text = index->text;
    const uint32_t *starts = index->starts + column;
    const bool has_inner_quotes = index->has_inner_quotes;
    for (size_t row = 0; row < count; row++) {
        const char *begin = text + starts[firsts[row]];
        const char *end = text + starts[firsts[row] + 1] - 1;
        if (is_bare(begin, end)) {
            cells[row] = text_between(begin, end);
            continue;
        }
        end -= begin < end && end[-1] == '\r';
        if (end - begin > 2 && begin[0] == '"' && end[-1] == '"' && is_bare(begin + 1, end - 1) &&
            !(has_inner_quotes && memchr(begin + 1, '"', (size_t)(end - begin - 2)))) {
            cells[row] = text_between(begin + 1, end - 1);
        } else if (is_bare(begin, end)) {
            cells[row] = text_between(begin, end);
        } else {
            cells[row] = delimited_field(index, firsts[row] + column);
        }
    }
}
