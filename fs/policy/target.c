/*
 * Checks the targets of statements. A target that cannot match what its author meant is an error.
 */
#include <limits.h>
#include <string.h>

#include "policy/document.h"
#include "policy/patterns.h"
#include "ux/calls.h"
#include "ux/destinations.h"
#include "ux/error.h"
#include "ux/text.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define WATCHED_CALLS UX_CALLS_ALLOWED " " UX_CALLS_BLOCKED " " UX_CALLS_DENIED

enum {
    LONGEST_NAME = 64
};

struct fault target_check_name(const char *name)
{
    if (g_ascii_isalnum(*name) && !name[strspn(name, NAME_CHARACTERS)] &&
        strlen(name) <= LONGEST_NAME)
        return (struct fault){0};
    return (struct fault){"it cannot be a name",
                          "use up to 64 letters, digits, '.', '_' and '-', as in analyst"};
}

static struct fault check_unquoted(const char *path)
{
    if (strpbrk(path, "?[]{}") || *path == '!')
        return (struct fault){"only * and ** are wildcards",
                              "write a rule for each case, or quote the path to take it as it is"};
    if (strchr(path, '\\'))
        return (struct fault){"it has a backslash",
                              "part names with /, and quote a path that has spaces"};
    if (strpbrk(path, "\"'") ||
        g_unichar_type(g_utf8_get_char(path)) == G_UNICODE_INITIAL_PUNCTUATION)
        return (struct fault){"it has a stray or curly quote",
                              "put plain \" around the whole path"};
    if (strchr(path, '#') || strchr(path, ',') || g_str_has_suffix(path, ";"))
        return (struct fault){
            "it has a '#', ',' or ';'",
            "give one path a line and a space before a comment, or quote the path"};
    return (struct fault){0};
}

static struct fault check_path(const char *path, bool quoted)
{
    g_autofree char *padded = g_strconcat(strchr(path, '*') ?: "", "/", NULL);

    if (!*path || strlen(path) >= PATH_MAX)
        return (struct fault){"it is empty, or too long", "write a path such as src/**"};
    if (*path == '$' || (*path == '~' && path[1] && path[1] != '/'))
        return (struct fault){"variables and other users' homes are not expanded",
                              "start it with ~/ or /, or with ./ if that is its name"};
    if (strstr(path, "://"))
        return (struct fault){"it is a URL, and this rule takes a path",
                              "write a path, or a `connect` rule with only the host"};
    if (strstr(padded, "/../"))
        return (struct fault){"'..' cannot follow a wildcard", "write the path without it"};
    return quoted ? (struct fault){0} : check_unquoted(path);
}

struct fault target_check_keep(const char *path, bool quoted)
{
    const char *star = strchr(path, '*');

    if (*path != '/' && *path != '~' && *path != '$')
        return (struct fault){"what is in the workspace is committed, not kept",
                              "name a path outside it, as in ~/.cache/tool/**"};
    if (star && (strcmp(star, "**") != 0 || star[-1] != '/'))
        return (struct fault){"only a whole file or directory can be kept",
                              "write ~/FILE or ~/DIRECTORY/**"};
    return check_path(path, quoted);
}

bool target_is_among(const char *calls, const char *name)
{
    g_autofree char *list = g_strconcat(" ", calls, " ", NULL);
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);

    return !strchr(name, ' ') && strstr(list, word);
}

struct fault target_check(enum ux_verdict verdict, enum ux_action action, const char *target,
                          bool quoted)
{
    static const char *const registries[] = {"@apt", "@cargo", "@go", "@npm", "@pip", NULL};

    if (action <= UX_SETUID)
        return check_path(target, quoted);
    if (action == UX_SYSCALL)
        return target_is_among(WATCHED_CALLS, target)
                   ? (struct fault){0}
                   : (struct fault){"that system call is not watched",
                                    "name one of: " WATCHED_CALLS};
    if (action == UX_CONNECT && *target == '@')
        return ux_text_find(target, registries) >= 0
                   ? (struct fault){0}
                   : (struct fault){"no registry has that name",
                                    "write @apt, @cargo, @go, @npm or @pip, or a host"};
    if (action == UX_CONNECT) {
        const char *cause = destinations_check(target, verdict);
        return (struct fault){cause, cause ? DESTINATION_REMEDY : NULL};
    }
    if (*target && *target != '-' && !target[strspn(target, NAME_CHARACTERS "*+:@\\")])
        return (struct fault){0};
    return (struct fault){"it cannot name a package or a unit",
                          "write one such as python3-* or nginx.service"};
}

/*
 * Whether the absolute TARGET was probably meant to start at the top of the workspace, as it would
 * in .gitignore: a leading part of it is missing from the machine, but exists in WORKSPACE.
 */
static bool means_workspace(const char *target, const char *workspace)
{
    g_autofree char *glob = NULL, *prefix = patterns_split(target, &glob);

    for (char *slash; *prefix == '/' && access(prefix, F_OK) < 0; *slash = '\0') {
        g_autofree char *inside = g_strconcat(workspace, prefix, NULL);

        if (access(inside, F_OK) == 0)
            return true;
        slash = strrchr(prefix, '/');
    }
    return false;
}

static int check_absolute(const struct statement *rule, const char *target, const char *workspace)
{
    if (!means_workspace(target, workspace))
        return 0;
    return ux_remedy(ux_refuse(-EINVAL, "%s: there is no %.80s, but the workspace has one",
                               rule->citation, target),
                     "a first slash means the top of the machine; write .%.80s", target);
}

int target_check_document(const struct document *document, const char *workspace)
{
    EACH (const struct section, section, document->sections)
        EACH (const struct statement, rule, section->statements) {
            if (rule->kind != STATEMENT_RULE || rule->action > UX_SETUID)
                continue;
            TRY(check_absolute(rule, rule->target, workspace));
            for (char **path = rule->exceptions; path && *path; path++)
                TRY(check_absolute(rule, *path, workspace));
        }
    return 0;
}
