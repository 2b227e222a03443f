#include "core/base/time_zone.h"

#include <cstring>
#include <string>

#include <cctz/time_zone.h>

static_assert(sizeof(cctz::time_zone) == sizeof(time_zone), "a zone is one pointer");

bool time_zone_find(const char *name, time_zone *zone)
{
    // cctz would also take a path, and it remembers every name that it was asked for.
    const size_t size = std::strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                          "0123456789/_+-");
    cctz::time_zone found;
    if (name[0] < 'A' || name[0] > 'Z' || name[size] || size > 40 ||
        !cctz::load_time_zone(name, &found)) {
        return false;
    }
    std::memcpy(zone, static_cast<const void *>(&found), sizeof found);
    return true;
}

bool time_zone_resolve(time_zone zone, int64_t *timestamp)
{
    const int64_t million = 1000000;
    cctz::time_zone own;
    std::memcpy(static_cast<void *>(&own), &zone, sizeof own);
    const int64_t seconds = *timestamp / million - (*timestamp % million < 0);
    const auto found = own.lookup(cctz::civil_second(1970, 1, 1, 0, 0, 0) + seconds);
    *timestamp += (found.pre.time_since_epoch().count() - seconds) * million;
    return found.kind == cctz::time_zone::civil_lookup::UNIQUE;
}
