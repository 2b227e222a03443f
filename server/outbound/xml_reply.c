#include "server/outbound/xml_reply.h"

#include <expat.h>
#include <stdio.h>

#include "core/base/buffer.h"

enum {
    DEPTH_LIMIT = 8,
    NAME_SIZE = 64
};

struct xml_walk {
    xml_element_visitor visit;
    void *data;
    char names[DEPTH_LIMIT][NAME_SIZE]; /* of the open elements, from index 1 */
    size_t depth;
    struct buffer text;
};

static void on_start(void *data, const char *name, const char **attributes)
{
    (void)attributes;
    struct xml_walk *walk = data;
    if (++walk->depth < DEPTH_LIMIT) {
        snprintf(walk->names[walk->depth], NAME_SIZE, "%s", name);
    }
    walk->text.size = 0;
}

static void on_text(void *data, const char *text, int size)
{
    buffer_append(&((struct xml_walk *)data)->text, (struct text){text, (size_t)size});
}

static void on_end(void *data, const char *name)
{
    struct xml_walk *walk = data;
    if (--walk->depth < DEPTH_LIMIT && !walk->text.failed) {
        struct text text = walk->text.size > 0 ? buffer_text(&walk->text) : TEXT("");
        walk->text.failed = !walk->visit(walk->data, walk->names[walk->depth], name, text);
    }
    walk->text.size = 0;
}

bool xml_reply_walk(struct arena *arena, struct text xml, xml_element_visitor visit, void *data,
                    struct error *error)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser) {
        return FAIL_MEMORY(error);
    }
    struct xml_walk walk = {visit, data, .text = {.arena = arena}};
    XML_SetUserData(parser, &walk);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    bool parsed = XML_Parse(parser, xml.data, (int)xml.size, true) == XML_STATUS_OK ||
                  FAIL_AS(error, ERROR_SYSTEM, "the reply is not XML (%s)",
                          XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return parsed && (!walk.text.failed || FAIL_MEMORY(error));
}

struct xml_search {
    struct arena *arena;
    const char *parent;
    const char *name;
    const char *found;
};

static bool keep_first(void *data, const char *parent, const char *name, struct text text)
{
    struct xml_search *search = data;
    if (search->found || strcmp(parent, search->parent) != 0 || strcmp(name, search->name) != 0) {
        return true;
    }
    search->found = text_copy(search->arena, text).data;
    return search->found != NULL;
}

const char *xml_reply_find(struct arena *arena, struct text xml, const char *parent,
                           const char *name)
{
    struct xml_search search = {arena, parent, name, NULL};
    struct error ignored;
    return xml.size > 0 && xml_reply_walk(arena, xml, keep_first, &search, &ignored) ? search.found
                                                                                     : NULL;
}
