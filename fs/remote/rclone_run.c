/*
 * Every flag of rclone's can be set by a variable, and many make a command skip its work, filter a
 * listing or print something else. So a variable is passed on only if it says what a remote is, or
 * how to reach one.
 */

#include "remote/rclone.h"
#include "ux/json.h"

#define PREFIX "RCLONE_"

#define CONNECTION                                                                                 \
    "(BIND|BWLIMIT(_FILE)?|CA_CERT|CACHE_DIR|CLIENT_(CERT|KEY|PASS)|CONTIMEOUT|DISABLE_HTTP2|"     \
    "DISABLE_HTTP_KEEP_ALIVES|DSCP|EXPECT_CONTINUE_TIMEOUT|HEADER(_DOWNLOAD|_UPLOAD)?|HTTP_PROXY|" \
    "MAX_CONNECTIONS|NO_CHECK_CERTIFICATE|NO_GZIP_ENCODING|PASSWORD_COMMAND|TEMP_DIR|"             \
    "TPSLIMIT(_BURST)?|USE_COOKIES|USER_AGENT)"

/* Options that make a back end show only some of its files, or their earlier versions. */
#define NARROWING                                                                                  \
    "_((AUTH_OWNER|STARRED|TRASHED)_ONLY|SKIP_(EXPORTS|GDOCS|SHORTCUTS)|VERSION_AT)$|"             \
    "^" PREFIX "(B2|S3)_VERSIONS$"

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}

static bool is_known_to_be_safe(const char *name)
{
    /* A remote's GLOBAL_ and OVERRIDE_ settings are flags by another name. */
    if (g_str_has_prefix(name, PREFIX "CONFIG"))
        return !matches("^" PREFIX "CONFIG_.+_(GLOBAL|OVERRIDE)[._](?!" CONNECTION "$)", name);
    return matches("^" PREFIX CONNECTION "$", name);
}

static GHashTable *options_of(const json_t *backends)
{
    GHashTable *names = ux_table_new(NULL);

    EACH_JSON (backend, backends)
        EACH_JSON (option, json_object_get(backend, "Options")) {
            g_autofree char *name = g_strconcat(PREFIX, ux_json_text(backend, "Prefix"), "_",
                                                ux_json_text(option, "Name"), NULL);
            g_hash_table_add(names, g_strdelimit(g_ascii_strup(name, -1), "-", '_'));
        }
    return names;
}

/*
 * Only rclone knows its back ends' options. It is asked once, with ALL the RCLONE_ variables unset.
 */
static int is_backend_option(const char *name, const char *const *all)
{
    static const char *const command[] = {"rclone", "--config=", "config", "providers", NULL};
    static GHashTable *options;
    static GMutex lock;

    LOCKED(&lock);
    if (!options) {
        g_autoptr(GString) text = g_string_new(NULL);
        TRY(child_run(&(struct child){command, all, .text = text}));

        g_autoptr(json_t) backends = json_loads(text->str, 0, NULL);
        if (!json_is_array(backends))
            return ux_refuse(-EIO, "rclone's list of back ends is not JSON");
        options = options_of(backends);
    }
    return g_hash_table_contains(options, name) && !matches(NARROWING, name);
}

static int find_withheld(char ***ret)
{
    g_autoptr(GStrvBuilder) own = g_strv_builder_new(), withheld = g_strv_builder_new();
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, PREFIX))
            g_strv_builder_add(own, *name);

    g_auto(GStrv) all = g_strv_builder_end(own);
    for (char **name = all; *name; name++)
        if (!is_known_to_be_safe(*name) && !TRY(is_backend_option(*name, (const char *const *)all)))
            g_strv_builder_add(withheld, *name);
    *ret = g_strv_builder_end(withheld);
    return 0;
}

int rclone_run(struct child *child, const char *const *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *timeout = g_strdup_printf("--timeout=%ds", remote_timeout());
    g_auto(GStrv) withheld = NULL;

    TRY(find_withheld(&withheld));
    g_strv_builder_add_many(builder, "rclone", "--ask-password=false", "--retries=1",
                            "--low-level-retries=5", timeout, "--use-server-modtime",
                            "--log-format=", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    child->command = (const char *const *)command;
    child->unset = (const char *const *)withheld;
    return child_run(child);
}
