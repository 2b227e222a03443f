#include "core/job/verdict/cell.h"

const char CELL_NO_GROUP[] = "the data has no such group";
const char CELL_NO_CLASS[] = "the data has no such class";

static struct cell absent(const char *reason)
{
    return (struct cell){.score = score_undefined(reason, 0)};
}

struct cell cell_at(const struct result *result, struct address address)
{
    const struct measurement *measurement = &result->branches[address.branch];
    const struct reading *reading = &measurement->whole;
    if (measurement->missing) {
        return absent(measurement->missing);
    }
    if (address.slicing != NOT_SET) {
        const struct reading *groups =
            measurement->groups ? measurement->groups[address.slicing] : NULL;
        if (!groups || address.group_index == NOT_SET) {
            return absent(CELL_NO_GROUP);
        }
        reading = &groups[address.group_index];
    }
    struct cell cell = {reading->score, reading->draws, reading->units, reading->doubt,
                        reading->no_interval};
    if (address.class_name.data) {
        const struct class_reading *class = reading_class(reading, address.class_name);
        if (!class) {
            if (reading->score.reason && !reading->class_count) {
                return absent(reading->score.reason);
            }
            return absent(reading_class(&measurement->whole, address.class_name)
                              ? "the group has nothing of this class"
                              : CELL_NO_CLASS);
        }
        cell.score = class->score;
        cell.draws = class->draws;
    }
    return cell;
}
