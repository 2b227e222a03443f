#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/input/ref.h"

TestSuite(source, .timeout = TEST_SECONDS);

static bool open_copy(void *user_data, const struct context *context, const char *ref,
                      int *descriptor, struct error *error)
{
    (void)context;
    (void)ref;
    (void)error;
    *descriptor = fcntl(*(int *)user_data, F_DUPFD_CLOEXEC, 0);
    return true;
}

static bool overwrite(void *data, struct stream *stream, struct error *error)
{
    (void)stream;
    (void)error;
    return pwrite(*(int *)data, "b", 1, 0) == 1;
}

Test(source, a_file_rewritten_in_place_while_it_is_read_is_an_error)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    const struct timespec long_ago[2] = {{0}};
    cr_assert(write(file, "a\n", 2) == 2 && futimens(file, long_ago) == 0);
    struct context context = {.arena = arena_create(SIZE_MAX, NULL)};
    const struct ref_resolver resolver = {.data_root = -1, .open = open_copy, .user_data = &file};
    json_t *ref = json_string("dataset:live");
    struct source *source;
    struct error error;
    cr_assert(ref_open(&context, &resolver, ref, "table", &source, &error));

    cr_expect_not(source_read(&context, source, overwrite, &file, &error));
    cr_expect(strstr(error.message, "its bytes have changed"), "%s", error.message);

    arena_destroy(context.arena);
    json_decref(ref);
    close(file);
}
