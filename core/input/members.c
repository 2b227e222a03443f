#include "core/input/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "core/input/path_list.h"
#include "core/input/unpacker.h"

struct walk {
    const struct context *context;
    struct unpacker unpacker;
    locale_t utf8;
    struct expansion declared;
};

/* libarchive gives names in the thread's locale, and none at all where that cannot spell them. */
static int next_header(const struct walk *walk, struct archive_entry **entry, const char **path)
{
    locale_t before = uselocale(walk->utf8);
    int status = archive_read_next_header(walk->unpacker.archive, entry);
    *path = status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    uselocale(before);
    return status;
}

static bool is_archive_format(struct archive *archive)
{
    int family = archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK;
    return family == ARCHIVE_FORMAT_TAR || family == ARCHIVE_FORMAT_ZIP;
}

/* Asked at the end. A tar that is cut between two files lacks only its closing zeros. */
static bool lacks_end_mark(struct archive *archive)
{
    return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_filter_bytes(archive, 0) == archive_read_header_position(archive);
}

static bool visit_members(struct walk *walk, member_visitor visit, void *data, bool *is_archive,
                          struct error *error)
{
    struct archive *archive = walk->unpacker.archive;
    bool stop = false;
    for (size_t count = 0; !stop; count++) {
        struct archive_entry *entry;
        const char *path;
        int status = next_header(walk, &entry, &path);
        *is_archive = is_archive_format(archive);
        if (status != ARCHIVE_EOF && !path) {
            return unpacker_fail(&walk->unpacker, error);
        }
        if (status == ARCHIVE_EOF || !*is_archive) {
            return !lacks_end_mark(archive) || FAIL_DAMAGED(error, "the tar archive has no end");
        }
        if (count == COLLECTION_FILE_LIMIT) {
            return FAIL_TOO_MANY_FILES(error);
        }
        struct member member = {
            .path = text_of(path + (text_starts_with(text_of(path), "./") ? 2 : 0)),
            .is_link = archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry),
            .origin = {-1, .archive = archive, .size = (uint64_t)archive_entry_size(entry)},
        };
        /* Even a member that is skipped has to be decompressed. */
        if (!context_may_continue(walk->context, error) ||
            !expansion_add(&walk->declared, member.origin.size, error)) {
            return false;
        }
        if (archive_entry_filetype(entry) != AE_IFDIR && !path_is_ignored(member.path) &&
            !visit(data, &member, &stop, error)) {
            return false;
        }
    }
    return true;
}

bool members_walk(const struct context *context, struct origin origin, uint64_t expanded_limit,
                  member_visitor visit, void *data, bool *is_archive, struct error *error)
{
    struct walk walk = {
        .context = context,
        .unpacker = {.context = context, .origin = &origin},
        .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
        .declared = {.limit = expanded_limit},
    };
    struct arena *arena = arena_scratch(context->arena);
    bool walked = (arena || FAIL_MEMORY(error)) &&
                  unpacker_open(arena, &walk.unpacker, true, error) &&
                  visit_members(&walk, visit, data, is_archive, error);
    arena_destroy(arena);
    if (walk.utf8) {
        freelocale(walk.utf8);
    }
    return walked;
}
