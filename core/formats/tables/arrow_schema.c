/* The message is a flatbuffer, laid out by Arrow's Message.fbs and Schema.fbs. Position 0 stands
 * for whatever is absent or out of bounds. */
#include "core/formats/tables/arrow_schema.h"

#include <endian.h>
#include <stdint.h>

enum {
    PREFIX_BYTES = 8, /* a continuation mark and the length */
    MESSAGE_HEADER = 2,
    SCHEMA_FIELDS = 1,
    FIELD_TYPE = 2,
    TYPE_DURATION = 18
};

static uint32_t load(struct text bytes, size_t at, size_t size)
{
    uint32_t value = 0;
    if (at && at < bytes.size && size <= bytes.size - at) {
        memcpy(&value, bytes.data + at, size);
    }
    return le32toh(value);
}

static size_t follow(struct text bytes, size_t at)
{
    uint32_t offset = load(bytes, at, 4);
    return offset ? at + offset : 0;
}

static size_t member(struct text bytes, size_t table, size_t number)
{
    size_t layout = table - (size_t)(int32_t)load(bytes, table, 4);
    size_t entry = 4 + 2 * number;
    size_t offset = entry < load(bytes, layout, 2) ? load(bytes, layout + entry, 2) : 0;
    return offset ? table + offset : 0;
}

bool arrow_column_is_duration(struct text schema, size_t column)
{
    size_t header = follow(schema, member(schema, follow(schema, PREFIX_BYTES), MESSAGE_HEADER));
    size_t fields = follow(schema, member(schema, header, SCHEMA_FIELDS));
    size_t field = column < load(schema, fields, 4) ? follow(schema, fields + 4 + 4 * column) : 0;
    return load(schema, member(schema, field, FIELD_TYPE), 1) == TYPE_DURATION;
}
