/*
 * The Model Context Protocol on the standard streams, in both its forms. Until the revision of
 * 2025-11-25, a client begins with `initialize`. From 2026-07-28 on, each request names its
 * revision instead, and `server/discover` says which there are. Nothing here depends on an earlier
 * request.
 */
#include <string.h>

#include "api/owned.h"
#include "api/tools.h"

#define META "io.modelcontextprotocol/"

enum {
    UNSUPPORTED_REVISION = -32022,
    REPLY_MAX = 48000, /* bytes of text from any tool */
};

/* Newest first. */
static const char *const with_handshake[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                             NULL};
static const char *const stateless[] = {"2026-07-28", NULL};

static const char instructions[] =
    "These tools work on the user's project in an Uncaged sandbox. Whatever you write is staged: "
    "these tools see it at once, but the user's own files, and any other tools that you have, do "
    "not "
    "until the user commits it with `uxfs commit`. So you can safely try things, `rewind` to a "
    "`savepoint`, and try alternatives side by side with `fork`. The network is closed, apart from "
    "what the user has allowed; to ask for a host, `exec` the command `uxfs request connect HOST`.";

static json_t *identify(void)
{
    return json_pack("{s:s, s:s}", "name", "uncaged", "version", UX_VERSION);
}

static void describe_server(json_t *result)
{
    json_object_update_new(result, json_pack("{s:{s:{}}, s:s}", "capabilities", "tools",
                                             "instructions", instructions));
}

static int initialize(struct api_call *call)
{
    const char *wanted = ux_json_text(call->params, "protocolVersion");

    describe_server(call->result);
    return json_object_update_new(
        call->result, json_pack("{s:s, s:o}", "protocolVersion",
                                g_strv_contains(with_handshake, wanted) ? wanted : *with_handshake,
                                "serverInfo", identify()));
}

/* A tool's failure is a result, so that the model reads it. */
static int call_tool(struct api_call *call)
{
    const char *name = ux_json_text(call->params, "name");
    json_t *given = json_object_get(call->params, "arguments");
    g_autoptr(json_t) arguments =
        given && !json_is_null(given) ? json_incref(given) : json_object(),
                      result = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    AUTO(bounded_clear) struct bounded bounded = bounded_new(REPLY_MAX);

    if (!tools_has(name))
        return ux_remedy(ux_refuse(UX_USAGE, "there is no tool '%.80s'", name),
                         "only a person can commit, approve or allow");

    const int r = tools_call(
        &(struct api_call){call->workspace, NULL, name, arguments, call->cancel, result}, text);
    if (r < 0) {
        g_autoptr(json_t) error = cli_json_error();

        g_string_printf(text, "%s\n%s", ux_json_text(error, "message"),
                        ux_json_text(error, "remedy"));
    }
    bounded_add(&bounded, text->str, text->len);

    g_autoptr(GString) kept = bounded_join(&bounded, &(uint64_t){0});
    return json_object_update_new(call->result,
                                  json_pack("{s:[{s:s, s:s%}], s:b}", "content", "type", "text",
                                            "text", kept->str, kept->len, "isError", r != 0));
}

static int call_method(struct api_call *call, bool is_stateless)
{
    const bool discovers = strcmp(call->method, "server/discover") == 0,
               lists = strcmp(call->method, "tools/list") == 0;

    if (discovers) {
        describe_server(call->result);
        json_object_set_new(call->result, "supportedVersions", ux_json_strings(stateless));
    } else if (lists) {
        json_object_set_new(call->result, "tools", tools_list());
    } else if (strcmp(call->method, "tools/call") == 0) {
        return call->id ? call_tool(call) : 0;
    } else if (strcmp(call->method, "initialize") == 0) {
        return initialize(call);
    } else if (strcmp(call->method, "ping") != 0) {
        call->fault = API_NO_METHOD;
        return ux_error_as("no-method",
                           ux_refuse(UX_USAGE, "there is no method '%.80s'", call->method));
    }
    if (discovers || (lists && is_stateless))
        json_object_update_new(call->result,
                               json_pack("{s:i, s:s}", "ttlMs", 0, "cacheScope", "private"));
    return 0;
}

static int answer(struct api_call *call)
{
    const char *revision =
        ux_json_text(json_object_get(call->params, "_meta"), META "protocolVersion");
    const bool is_stateless =
        g_strv_contains(stateless, revision) || strcmp(call->method, "server/discover") == 0;

    if (*revision && !g_strv_contains(stateless, revision) &&
        !g_strv_contains(with_handshake, revision)) {
        call->fault = UNSUPPORTED_REVISION;
        call->detail =
            json_pack("{s:o, s:s}", "supported", ux_json_strings(stateless), "requested", revision);
        return ux_refuse(-EPROTONOSUPPORT, "this server does not speak that revision of MCP");
    }
    TRY(call_method(call, is_stateless));
    if (is_stateless)
        json_object_update_new(call->result, json_pack("{s:s, s:{s:o}}", "resultType", "complete",
                                                       "_meta", META "serverInfo", identify()));
    return 0;
}

int api_mcp(const char *name, json_t *rights)
{
    owned_begin(name, rights);

    const int r =
        methods_serve(&(struct api_protocol){answer, "notifications/cancelled", "requestId"});
    g_autoptr(GPtrArray) names = owned_end();

    EACH (const char, each, names)
        cli_say("the model worked in transaction %s; `uxfs status %s` shows what is staged", each,
                each);
    return r;
}
