#include "api/routes.h"

#include "api/reply.h"

const struct route routes[] = {
#define ROUTE(method, path, ...) {method, path, method " " path, __VA_ARGS__},
#include "api/routes.def"
#undef ROUTE
};

const size_t route_count = COUNT_OF(routes);

static bool matches_path(const struct route *route, struct api_call *call)
{
    const struct api_request *request = &call->request;
    size_t index = 0;
    size_t argument = 0;
    for (const char *slash = route->path; slash[0] && slash[1]; index++) {
        const char *end = strchrnul(slash + 1, '/');
        if (index == request->segment_count) {
            return false;
        }
        const struct text segment = request->segments[index];
        if (slash[1] == '{' && segment.size > 0) {
            call->arguments[argument++] = segment.data;
        } else if (!text_equal(segment, text_between(slash + 1, end))) {
            return false;
        }
        slash = end;
    }
    return index == request->segment_count;
}

void routes_find(struct api_call *call)
{
    const char *method = call->request.method;
    method = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (size_t i = 0; i < route_count && !call->route; i++) {
        if (strcmp(routes[i].method, method) == 0 && matches_path(&routes[i], call)) {
            call->route = &routes[i];
        }
    }
}

void routes_reply_unmatched(struct api_call *call)
{
    struct buffer allowed = {.arena = call->arena};
    for (size_t i = 0; i < route_count; i++) {
        if (matches_path(&routes[i], call)) {
            const char *method = routes[i].method;
            buffer_printf(&allowed, "%s, ", strcmp(method, "GET") == 0 ? "GET, HEAD" : method);
        }
    }
    if (allowed.size == 0 && !allowed.failed) {
        reply_problem(call, PROBLEM_NOT_FOUND, "there is no such route; /openapi.yaml lists them");
        return;
    }
    buffer_puts(&allowed, "OPTIONS");
    if (allowed.failed) {
        reply_out_of_memory(call);
        return;
    }
    if (strcmp(call->request.method, "OPTIONS") == 0) {
        reply_empty(call);
    } else {
        reply_problem(call, PROBLEM_METHOD, "this route takes %s", allowed.data);
    }
    reply_header(call, "Allow", allowed.data);
}

static bool is_text(struct text text)
{
    return strlen(text.data) == text.size && text_utf8_prefix(text) == text.size;
}

static bool is_all_text(const struct api_request *request)
{
    bool ok = true;
    for (size_t i = 0; i < request->segment_count; i++) {
        ok = ok && is_text(request->segments[i]);
    }
    for (size_t i = 0; i < request->parameter_count; i++) {
        ok = ok && is_text(request->parameters[i].name) && is_text(request->parameters[i].value);
    }
    return ok;
}

static bool takes_parameter(const struct route *route, struct text name)
{
    for (const char *word = route->parameters; *word;) {
        const char *end = strchrnul(word, ' ');
        if (text_equal(name, text_between(word, end))) {
            return true;
        }
        word = *end ? end + 1 : end;
    }
    return false;
}

/* A misspelt filter would otherwise quietly match everything. */
static bool check_parameter(struct api_call *call, size_t index)
{
    const struct query_parameter *parameters = call->request.parameters;
    const struct text name = parameters[index].name;
    const char *known = call->route->parameters;
    if (!takes_parameter(call->route, name)) {
        return REFUSE(call, PROBLEM_PARAMETER,
                      "unknown query parameter \"%.*s\"; this route takes %s%s", TEXT_ARGS(name),
                      *known ? "these: " : "none", known);
    }
    const bool may_repeat = text_is(name, "tag") || text_is(name, "status");
    for (size_t i = 0; i < index && !may_repeat; i++) {
        if (text_equal(name, parameters[i].name)) {
            return REFUSE(call, PROBLEM_PARAMETER, "%s is given twice", name.data);
        }
    }
    return true;
}

bool routes_check_target(struct api_call *call)
{
    const struct api_request *request = &call->request;
    if (request->parameter_count > PARAMETER_LIMIT) {
        return REFUSE(call, PROBLEM_PARAMETER, "a query may have at most %d parameters",
                      PARAMETER_LIMIT);
    }
    if (!is_all_text(request)) {
        return REFUSE(call, PROBLEM_PARAMETER,
                      "the path and the query must be UTF-8 text with no NUL bytes");
    }
    /* Links gain parameters on their way through mail and chat, and probes add their own. */
    const struct route *route = call->route;
    const bool ignores_query = !*route->parameters && strcmp(route->method, "GET") == 0;
    for (size_t i = 0; i < request->parameter_count && !ignores_query; i++) {
        if (!check_parameter(call, i)) {
            return false;
        }
    }
    return true;
}
