#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/input/ref.h"
#include "server/inference/credentials.h"
#include "server/inference/prediction_lines.h"
#include "server/inference/protocol.h"
#include "server/outbound/allow_list.h"

static struct arena *arena;
static char folder[] = "/tmp/assay-test-XXXXXX";
static const char *file_path; /* the one file that a test may write */

static void set_up(void)
{
    arena = arena_create(SIZE_MAX, NULL);
    cr_assert(mkdtemp(folder));
    file_path = arena_printf(arena, "%s/a.png", folder);
}

static void tear_down(void)
{
    unlink(file_path);
    rmdir(folder);
    arena_destroy(arena);
}

TestSuite(infer, .init = set_up, .fini = tear_down, .timeout = TEST_SECONDS);

static void write_file(struct text bytes)
{
    FILE *file = fopen(file_path, "w");
    cr_assert(file);
    fwrite(bytes.data, 1, bytes.size, file);
    cr_assert_eq(fclose(file), 0);
}

/* ' stands for ". */
static struct text unquoted(const char *text)
{
    char *copy = arena_printf(arena, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return text_of(copy);
}

static const json_t *json_from(const char *text)
{
    return json_owned_by(arena, json_loads(unquoted(text).data, JSON_DECODE_ANY, NULL));
}

static void fail_each_allocation(bool (*step)(struct arena *failing, const void *data,
                                              struct error *error),
                                 const void *data)
{
    bool has_failed = true;
    for (size_t allowed = 0; has_failed; allowed++) {
        struct arena *failing = arena_create(SIZE_MAX, NULL);
        struct error error = {0};
        arena_fail_after(failing, allowed);
        bool done = step(failing, data, &error);
        has_failed = arena_has_failed(failing);
        cr_assert(done || (has_failed && error.kind == ERROR_MEMORY), "after %zu: %s", allowed,
                  error.message);
        arena_destroy(failing);
    }
}

Test(infer, a_faulty_credential_is_placed_and_never_quoted)
{
    static const char *const lines[] = {
        "hunter2",
        "hub hunter2",
        "hub hunter2 http://127.0.0.1/",
        "hub http://127.0.0.1/ Bearer hunter2",
        "hub http://127.0.0.1/ hunter2:",
        "hub http://127.0.0.1/ hunter2\rX-Other: 1",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const struct credentials *credentials;
        struct error error;
        write_file(text_of(arena_printf(arena, "\xef\xbb\xbf# models\n%s\n", lines[i])));
        cr_assert_not(credentials_load(arena, file_path, &credentials, &error), "%s", lines[i]);
        cr_expect(strstr(error.message, "line 2") && !strstr(error.message, "hunter2"), "%s",
                  error.message);
    }
}

Test(infer, a_credential_is_chosen_by_name_and_prefix)
{
    const struct credentials *credentials;
    const struct credential *found;
    struct error error;
    write_file(TEXT("m http://127.0.0.1/a one\nm\thttp://127.0.0.1/b  Authorization: Basic two\n"));
    cr_assert(credentials_load(arena, file_path, &credentials, &error));
    cr_assert(credentials_find(credentials, "m", "http://127.0.0.1/b/c", &found, &error));
    cr_expect_str_eq(found->header, "Authorization: Basic two");
    cr_expect_str_eq(found->secret, "two");
    cr_expect_not(credentials_find(credentials, "m", "http://127.0.0.1/ab", &found, &error));
    cr_expect_not(credentials_find(credentials, "m", "http://127.0.0.1/a/../c", &found, &error));
    cr_expect_not(credentials_find(NULL, "m", "http://127.0.0.1/a", &found, &error));
}

struct conversation {
    enum data_kind kind;
    const char *settings;
    const char *reply;
    const char *entry;
};

static bool converse(struct arena *failing, const void *data, struct error *error)
{
    const struct conversation *conversation = data;
    struct validation validation = {.arena = failing};
    const struct inference *inference = inference_parse(
        json_from(conversation->settings), conversation->kind == DATA_BOXES, NULL, &validation);
    if (!inference) {
        return validation.out_of_memory ? FAIL_MEMORY(error) : FAIL(error, "refused");
    }
    struct image image;
    struct model_request message;
    struct text body = unquoted(conversation->reply);
    const struct model_reply reply = {body, body.size};
    struct model_answer answer;
    struct prediction_line entry;
    cr_assert(image_create(arena, 8, 4, &image));
    if (!protocol_write_request(failing, inference, &image, &message, error) ||
        !protocol_read_reply(failing, inference, &image, &reply, &answer, error)) {
        return false;
    }
    if (!prediction_line_write(failing, inference->detects, TEXT("a"), &image, &answer, &entry)) {
        return FAIL_MEMORY(error);
    }
    cr_assert_str_eq(entry.text.data, unquoted(conversation->entry).data);
    return true;
}

Test(infer, an_answer_becomes_its_record_or_memory_runs_out)
{
    static const struct conversation conversations[] = {
        {DATA_BOXES, "{'url':'http://m','duplicate_overlap':0,'parameters':{'threshold':0}}",
         "[{'label':'a\\'b','score':0.1,'box':{'xmin':0,'ymin':1,'xmax':2.5,'ymax':3}},"
         " {'label':'a\\'b','score':0.1,'box':{'xmin':0,'ymin':1,'xmax':2,'ymax':3}}]",
         "{'image_id':'a','image_size':[8,4],'box_format':'xyxy','predictions':"
         "[{'class':'a\\'b','bbox':[0,1,2.5,3],'score':0.1}]"},
        {DATA_TABLE, "{'url':'http://m'}",
         "[{'label':'crane','score':0.1},{'label':2,'score':0.4},{'label':'crane','score':0.4}]",
         "{'id':'a','prediction':'2','confidence':0.4,'score_crane':0.4,'score_2':0.4"},
        {DATA_BOXES,
         "{'url':'http://m','protocol':'open_inference',"
         " 'input':{'name':'x','datatype':'FP32','layout':'CHW','size':[4,4]},"
         " 'outputs':{'boxes':'b','scores':'s','box_format':'xywh'}}",
         "{'outputs':[{'name':'s','data':[-2]},{'name':'b','data':[1,1,2,2]}]}",
         "{'image_id':'a','image_size':[8,4],'box_format':'xyxy','predictions':"
         "[{'class':'0','bbox':[2,1,6,3],'score':-2}]"},
    };
    for (size_t i = 0; i < COUNT_OF(conversations); i++) {
        fail_each_allocation(converse, &conversations[i]);
    }
}

static bool keep_nothing(void *user_data, const struct context *context, const char *path,
                         const char **ref, struct error *error)
{
    (void)user_data, (void)context, (void)path, (void)error;
    *ref = "dataset:kept";
    return true;
}

static bool call_dead_model(struct arena *failing, const void *url, struct error *error)
{
    static const struct inference_set sets[] = {{0}, {"fog-1", "fog", 1}};
    const struct text ids[] = {TEXT("a"), TEXT("absent")};
    const struct dataset units = {.kind = DATA_BOXES, .unit_count = 2, .ids = ids};
    const struct context context = {.arena = failing};
    const struct infer_host host = {
        .allowed = allow_list_create(arena, (const char *[]){url}, 1, error),
        .temporary_folder = folder,
        .keep = keep_nothing,
    };
    struct validation validation = {.arena = arena};
    const json_t *settings =
        json_from(arena_printf(arena, "{'url':'%s','retries':0}", (char *)url));
    struct inference_request request = {
        .inference = inference_parse(settings, true, NULL, &validation),
        .units = &units,
        .sets = sets,
        .set_count = COUNT_OF(sets),
    };
    struct inference_predictions predictions[COUNT_OF(sets)] = {0};
    struct inference_result result = {.sets = predictions};
    const struct ref_resolver resolver = {.data_root = open(folder, O_RDONLY | O_DIRECTORY)};
    bool done =
        ref_open(&context, &resolver, json_from("'file:.'"), "images", &request.images, error) &&
        infer_run(&host, &context, &request, &result, error);
    close(resolver.data_root);
    if (done) {
        cr_assert(strstr(predictions[1].missing, "1 with no JPEG or PNG"));
        cr_assert(strstr(predictions[1].missing, "1 whose call failed"));
        cr_assert(strstr(result.log_warning, "2 of 2 calls failed"));
    }
    return done;
}

Test(infer, a_run_short_of_memory_stops_its_threads_and_removes_its_files)
{
    /* Bound and never listening, so connections are refused. */
    int deaf = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    cr_assert_eq(bind(deaf, (struct sockaddr *)&address, size), 0);
    cr_assert_eq(getsockname(deaf, (struct sockaddr *)&address, &size), 0);
    struct image image;
    struct text file;
    struct error error;
    cr_assert(image_create(arena, 2, 2, &image));
    cr_assert(image_encode(arena, &image, ENCODING_PNG, &file, &error));
    write_file(file);
    fail_each_allocation(call_dead_model,
                         arena_printf(arena, "http://127.0.0.1:%d", ntohs(address.sin_port)));
    close(deaf);
    unlink(file_path);
    cr_expect_eq(rmdir(folder), 0);
}
