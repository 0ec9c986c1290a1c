/*
 * The user's settings for AWS. A profile that needs a login, such as SSO, is left to the AWS CLI.
 */

#include "remote/aws.h"
#include "ux/json.h"

const char *profile_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* GKeyFile accepts neither the comments, the colons nor the nested settings of these files. */
static char *read_setting(const char *variable_name, const char *default_name, const char *section,
                          const char *key)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".aws", default_name, NULL),
                    *text = NULL;
    bool is_inside = false;
    /* A line that is indented further than this is part of the previous setting. */
    size_t nesting = SIZE_MAX;

    if (!g_file_get_contents(profile_variable(variable_name) ?: path, &text, NULL, NULL))
        return NULL;
    for (char *rest = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), *line;
         (line = strsep(&rest, "\n"));) {
        const size_t indent = strspn(line, " \t");
        char *value = g_strstrip(line);

        if (*line == '[') {
            value++;
            is_inside = strcmp(g_strchomp(g_strchug(strsep(&value, "]"))), section) == 0;
            nesting = SIZE_MAX;
        } else if (is_inside && !strchr("#;", *line) && indent <= nesting) {
            nesting = indent;
            if (g_ascii_strcasecmp(g_strchomp(strsep(&value, "=:")), key) == 0 && value)
                return g_strdup(g_strchug(value));
        }
    }
    return NULL;
}

char *profile_setting(const char *profile, const char *key)
{
    const char *name = *profile ? profile : "default";
    g_autofree char *section =
        g_strconcat(strcmp(name, "default") == 0 ? "" : "profile ", name, NULL);

    return read_setting("AWS_SHARED_CREDENTIALS_FILE", "credentials", name, key)
               ?: read_setting("AWS_CONFIG_FILE", "config", section, key);
}

static int ask_program(const char *const *command, struct credentials *ret)
{
    g_autoptr(GString) text = g_string_new(NULL);

    TRY(child_run(&(struct child){command, .text = text}));
    g_autoptr(json_t) answer = json_loads(text->str, 0, NULL);
    if (!*ux_json_text(answer, "AccessKeyId"))
        return ux_refuse(-EACCES, "the program that gives the profile's credentials gave none");
    *ret =
        (struct credentials){g_strdup(ux_json_text(answer, "AccessKeyId")),
                             g_strdup(ux_json_text(answer, "SecretAccessKey")),
                             g_strdup(json_string_value(json_object_get(answer, "SessionToken")))};
    return 0;
}

static bool has_setting(const char *profile, const char *key)
{
    g_autofree char *value = profile_setting(profile, key);
    return value;
}

int profile_find_credentials(const char *profile, struct credentials *ret)
{
    g_autofree char *process = NULL;

    if (profile_variable("AWS_ACCESS_KEY_ID")) {
        *ret = (struct credentials){g_strdup(profile_variable("AWS_ACCESS_KEY_ID")),
                                    g_strdup(profile_variable("AWS_SECRET_ACCESS_KEY")),
                                    g_strdup(profile_variable("AWS_SESSION_TOKEN"))};
        return 0;
    }
    if (has_setting(profile, "role_arn") || has_setting(profile, "sso_session") ||
        has_setting(profile, "sso_start_url"))
        return ask_program((const char *[]){"aws", "configure", "export-credentials", "--profile",
                                            *profile ? profile : "default", NULL},
                           ret);
    if ((process = profile_setting(profile, "credential_process")))
        return ask_program((const char *[]){"sh", "-c", process, NULL}, ret);
    *ret = (struct credentials){profile_setting(profile, "aws_access_key_id"),
                                profile_setting(profile, "aws_secret_access_key"),
                                profile_setting(profile, "aws_session_token")};
    if (*profile && !ret->key)
        return ux_remedy(ux_refuse(-EACCES, "the AWS profile '%s' has no credentials", profile),
                         "give it some in ~/.aws/credentials");
    return 0;
}

void profile_clear_credentials(struct credentials *credentials)
{
    g_clear_pointer(&credentials->key, g_free);
    g_clear_pointer(&credentials->secret, g_free);
    g_clear_pointer(&credentials->token, g_free);
}
