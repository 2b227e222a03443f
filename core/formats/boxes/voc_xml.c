/* Pascal VOC XML. Only the direct children of an object count: a `part` has its own name and box.
 */
#include <expat.h>
#include <inttypes.h>

#include "core/base/number.h"
#include "core/formats/boxes/label_files.h"

/* Expat 2.9 deprecates the names that earlier versions have. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentColumnNumber64 XML_GetCurrentColumnNumber
#endif

enum {
    DEPTH_LIMIT = 32,
    VALUE_LIMIT = 1024
};

/* The elements that we read. Those from XMIN on hold a value. */
enum voc_element {
    UNKNOWN,
    DOCUMENT,
    ANNOTATION,
    SIZE,
    OBJECT,
    BNDBOX,
    XMIN,
    YMIN,
    XMAX,
    YMAX,
    NAME,
    SCORE,
    DIFFICULT,
    WIDTH,
    HEIGHT,
    ELEMENT_COUNT
};

static const struct {
    enum voc_element parent;
    const char *tag;
} elements[ELEMENT_COUNT] = {
    [ANNOTATION] = {DOCUMENT, "annotation"},
    [SIZE] = {ANNOTATION, "size"},
    [OBJECT] = {ANNOTATION, "object"},
    [BNDBOX] = {OBJECT, "bndbox"},
    [XMIN] = {BNDBOX, "xmin"},
    [YMIN] = {BNDBOX, "ymin"},
    [XMAX] = {BNDBOX, "xmax"},
    [YMAX] = {BNDBOX, "ymax"},
    [NAME] = {OBJECT, "name"},
    [SCORE] = {OBJECT, "score"},
    [DIFFICULT] = {OBJECT, "difficult"},
    [WIDTH] = {SIZE, "width"},
    [HEIGHT] = {SIZE, "height"},
};

struct voc_value {
    char text[VALUE_LIMIT];
    size_t size;
};

struct voc_xml_thread {
    XML_Parser parser;
    struct label_file *file;
    struct error *error;
    bool failed;
    enum voc_element open[DEPTH_LIMIT];
    size_t depth;
    unsigned seen; /* a bit for each value of this object */
    struct voc_value values[ELEMENT_COUNT];
};

static bool recognises(const struct source_probe *probe, bool stated)
{
    return label_files_present(probe, ".xml") || (stated && probe->is_collection);
}

static uint64_t line_of(const struct voc_xml_thread *thread)
{
    return XML_GetCurrentLineNumber64(thread->parser);
}

static void stop_unless(struct voc_xml_thread *thread, bool fine)
{
    if (!fine) {
        thread->failed = true;
        XML_StopParser(thread->parser, XML_FALSE);
    }
}

static struct text value_of(const struct voc_xml_thread *thread, enum voc_element element)
{
    const struct voc_value *value = &thread->values[element];
    return text_trim((struct text){value->text, thread->seen >> element & 1 ? value->size : 0});
}

static bool number_of(const struct voc_xml_thread *thread, enum voc_element element, double *number)
{
    struct text text = value_of(thread, element);
    return number_parse(text.data, text.size, number) ||
           FAIL(thread->error, "line %" PRIu64 ": expected a finite number in <%s>, found \"%.*s\"",
                line_of(thread), elements[element].tag, TEXT_ARGS(text));
}

static bool difficulty_of(const struct voc_xml_thread *thread, struct box *box)
{
    struct text text = value_of(thread, DIFFICULT);
    double number = text_equal_any_case(text, TEXT("true"));
    bool is_word = number != 0 || text.size == 0 || text_equal_any_case(text, TEXT("false")) ||
                   text_equal_any_case(text, TEXT("unspecified"));
    bool read = is_word || number_of(thread, DIFFICULT, &number);
    box->difficult = number != 0;
    return read;
}

static bool add_object(struct voc_xml_thread *thread)
{
    struct text name = value_of(thread, NAME);
    if (name.size == 0) {
        return FAIL(thread->error, "line %" PRIu64 ": this <object> has no <name>",
                    line_of(thread));
    }
    double corners[4];
    for (enum voc_element corner = XMIN; corner <= YMAX; corner++) {
        if (!number_of(thread, corner, &corners[corner - XMIN])) {
            return false;
        }
    }
    struct box box = {0};
    box_place(&box, corners, BOX_XYXY);
    bool read = thread->file->side == SIDE_OBJECTS ? difficulty_of(thread, &box)
                                                   : number_of(thread, SCORE, &box.score);
    return read && label_file_add(thread->file, line_of(thread), name, &box, NULL, thread->error);
}

/* The image's size is optional, so an invalid one is ignored. */
static void set_image_size(struct voc_xml_thread *thread)
{
    struct box_image *image = &thread->file->image;
    if (!number_of(thread, WIDTH, &image->width) || !number_of(thread, HEIGHT, &image->height)) {
        image->width = image->height = 0;
    }
}

static bool enter(struct voc_xml_thread *thread, const char *tag)
{
    enum voc_element parent = thread->open[thread->depth];
    enum voc_element element = ANNOTATION;
    while (element < ELEMENT_COUNT &&
           (elements[element].parent != parent || strcmp(elements[element].tag, tag) != 0)) {
        element++;
    }
    element = element == ELEMENT_COUNT ? UNKNOWN : element;
    if (parent == DOCUMENT && element == UNKNOWN) {
        return FAIL(thread->error, "expected Pascal VOC's <annotation>, found <%.80s>%s", tag,
                    strcmp(tag, "annotations") == 0 ? ", as in CVAT's XML, which is not read" : "");
    }
    if (thread->depth + 1 == DEPTH_LIMIT) {
        return FAIL_AS(thread->error, ERROR_LIMIT, "line %" PRIu64 ": the XML is nested %d deep",
                       line_of(thread), DEPTH_LIMIT);
    }
    if (element >= XMIN && thread->seen >> element & 1) {
        return FAIL(thread->error, "line %" PRIu64 ": <%s> appears twice", line_of(thread), tag);
    }
    thread->open[++thread->depth] = element;
    thread->seen = parent == ANNOTATION ? 0 : thread->seen | 1U << element;
    thread->values[element].size = 0;
    return true;
}

static void on_start(void *data, const XML_Char *tag, const XML_Char **attributes)
{
    (void)attributes;
    stop_unless(data, enter(data, tag));
}

static void on_end(void *data, const XML_Char *tag)
{
    (void)tag;
    struct voc_xml_thread *thread = data;
    if (thread->failed) {
        return;
    }
    enum voc_element element = thread->open[thread->depth--];
    if (element == OBJECT) {
        stop_unless(thread, add_object(thread));
    } else if (element == SIZE) {
        set_image_size(thread);
    }
}

static void on_text(void *data, const XML_Char *text, int size)
{
    struct voc_xml_thread *thread = data;
    enum voc_element element = thread->open[thread->depth];
    if (element < XMIN || thread->failed) {
        return;
    }
    struct voc_value *value = &thread->values[element];
    if ((size_t)size > VALUE_LIMIT - value->size) {
        stop_unless(thread,
                    FAIL_AS(thread->error, ERROR_LIMIT, "line %" PRIu64 ": <%s> is over %d bytes",
                            line_of(thread), elements[element].tag, VALUE_LIMIT));
        return;
    }
    memcpy(value->text + value->size, text, (size_t)size);
    value->size += (size_t)size;
}

static bool parse(void *data, struct label_file *file, struct error *error)
{
    struct voc_xml_thread *thread = (struct voc_xml_thread *)data + file->thread_index;
    thread->file = file;
    thread->error = error;
    thread->failed = false;
    thread->depth = 0;
    thread->open[0] = DOCUMENT;
    XML_ParserReset(thread->parser, NULL);
    XML_SetUserData(thread->parser, thread);
    XML_SetElementHandler(thread->parser, on_start, on_end);
    XML_SetCharacterDataHandler(thread->parser, on_text);
    if (XML_Parse(thread->parser, file->content.data, (int)file->content.size, XML_TRUE)) {
        return true;
    }
    enum XML_Error code = XML_GetErrorCode(thread->parser);
    if (code == XML_ERROR_NO_MEMORY) {
        return FAIL_MEMORY(error);
    }
    uint64_t column = XML_GetCurrentColumnNumber64(thread->parser) + 1;
    return !thread->failed &&
           FAIL(error, "line %" PRIu64 ", column %" PRIu64 ": bad or truncated XML: %s",
                line_of(thread), column, XML_ErrorString(code));
}

static void free_parser(void *parser)
{
    XML_ParserFree(parser);
}

static bool read_xml(const struct context *context, struct source *source, void *data,
                     struct error *error)
{
    static const struct label_syntax syntax = {.extension = ".xml", .parse = parse};
    struct box_request *request = data;
    request->traits.has_named_labels = true;
    struct voc_xml_thread *threads =
        ARENA_NEW(context->arena, struct voc_xml_thread, context_thread_count(context));
    bool allocated = threads;
    for (size_t i = 0; allocated && i < context_thread_count(context); i++) {
        threads[i].parser = XML_ParserCreate(NULL);
        allocated =
            threads[i].parser && arena_defer(context->arena, free_parser, threads[i].parser);
    }
    return allocated ? label_files_read(context, source, request, &syntax, threads, error)
                     : FAIL_MEMORY(error);
}

/* Pascal VOC XML files, one for each image. */
const struct format voc_xml_format = {
    .name = "voc_xml",
    .kind = DATA_BOXES,
    .recognises = recognises,
    .read = read_xml,
};
