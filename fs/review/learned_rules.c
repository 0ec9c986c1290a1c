#include "review/learned_rules.h"

#include <string.h>

#include "policy/document.h"
#include "ux/path.h"

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

enum {
    SHORTEST_STEM = 3,
    RANDOM_LETTERS = 6, /* as mkstemp(3) has */
};

void learned_rules_clear(struct learned *learned)
{
    for (size_t i = 0; i < UX_ACTIONS; i++)
        g_clear_pointer(&learned->rights[i], g_tree_unref);
    g_clear_pointer(&learned->lifecycles, g_hash_table_unref);
    g_clear_pointer(&learned->agent, g_free);
}

void learned_rules_begin(struct learned *learned, const char *agent)
{
    learned_rules_clear(learned);
    learned->agent = g_strdup(agent);
    learned->lifecycles = ux_table_new(NULL);
    for (size_t i = 0; i < UX_ACTIONS; i++)
        learned->rights[i] = ux_tree_new(g_free);
}

void learned_rules_add(struct learned *learned, enum ux_action action, const char *target,
                       struct ux_ruling ruling)
{
    const struct ux_ruling *known = g_tree_lookup(learned->rights[action], target);

    ruling.reason = g_intern_string(ruling.reason ?: "");
    if (!known || (ruling.verdict != UX_ALLOW && !ux_is_built_in(*known)))
        g_tree_insert(learned->rights[action], g_strdup(target), g_memdup2(&ruling, sizeof ruling));
}

static unsigned lifecycle_of(const struct learned *learned, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(learned->lifecycles, path));
}

void learned_rules_note_lifecycle(struct learned *learned, const char *path,
                                  enum lifecycle lifecycle)
{
    g_hash_table_insert(learned->lifecycles, g_strdup(path),
                        GUINT_TO_POINTER(lifecycle | lifecycle_of(learned, path)));
}

static bool looks_random(const char *name)
{
    const char *tail =
        strlen(name) >= SHORTEST_STEM + RANDOM_LETTERS ? name + strlen(name) - RANDOM_LETTERS : "";
    return strspn(tail, ALPHANUMERIC) == RANDOM_LETTERS && tail[strspn(tail, G_CSET_a_2_z)];
}

/*
 * Widens PATH to a pattern that will fit the next run. One rule covers all of .git, and all of a
 * directory that the run made, moved or removed. A temporary file's random suffix becomes a star.
 */
static char *widen(const struct learned *learned, const char *path)
{
    const char *end = ux_path_below(path, learned->workspace);
    GString *top = g_string_new(path);

    while (end && *end) {
        end = strchrnul(end + 1, '/');
        g_string_truncate(g_string_assign(top, path), end - path);
        if (lifecycle_of(learned, top->str) || strcmp(ux_path_name(top->str), ".git") == 0)
            break;
    }
    if (lifecycle_of(learned, top->str) == (PATH_CREATED | PATH_REMOVED) &&
        looks_random(ux_path_name(top->str)))
        g_string_append_c(g_string_truncate(top, top->len - RANDOM_LETTERS), '*');
    return g_string_free(g_string_append(top, end && *end ? "/**" : ""), false);
}

static void widen_all(struct learned *learned, enum ux_action action)
{
    g_autoptr(GTree) exact = learned->rights[action];

    learned->rights[action] = ux_tree_new(g_free);
    EACH_PAIR (path, const struct ux_ruling, ruling, exact) {
        g_autofree char *wide = ux_is_built_in(*ruling) ? g_strdup(path) : widen(learned, path);

        learned_rules_add(learned, action, wide, *ruling);
    }
}

static bool has_any_from(GTree *rights, const char *start, const char *separator)
{
    g_autofree char *prefix = g_strconcat(start, separator, NULL);
    GTreeNode *next = g_tree_lower_bound(rights, prefix);

    return next && g_str_has_prefix(g_tree_node_key(next), prefix);
}

/* Whether another right already gives this one. */
static bool is_covered(const struct learned *learned, enum ux_action action, const char *path)
{
    const bool is_tree = g_str_has_suffix(path, "/**");
    g_autofree char *bare = g_strndup(path, strlen(path) - (is_tree ? strlen("/**") : 0));

    /*
     * A directory that leads to a right may be listed. If that right is `write`, it may be changed.
     */
    if (action == UX_WRITE)
        return !is_tree && has_any_from(learned->rights[UX_WRITE], path, "/");
    for (enum ux_action other = UX_READ; other < UX_LIST; other++)
        if (action == UX_LIST ? g_tree_lookup(learned->rights[other], bare) ||
                                    has_any_from(learned->rights[other], bare, "/")
                              : action == UX_READ && other != UX_READ &&
                                    g_tree_lookup(learned->rights[other], path))
            return true;
    for (char *slash; action == UX_LIST && (slash = strrchr(bare, '/'));) {
        *slash = '\0';
        if (g_tree_lookup(learned->rights[UX_LIST], bare) && !is_covered(learned, UX_LIST, bare))
            return true;
    }
    return action == UX_READ && is_tree && g_tree_lookup(learned->rights[UX_WRITE], bare);
}

/*
 * A host needs no rule if one of its ports has one, or if it is another host with a search domain
 * appended.
 */
static bool is_implied(GTree *destinations, const char *target)
{
    g_autofree char *shorter = g_strdup(target);

    for (char *dot;
         !strchr(target, ':') && (dot = strrchr(shorter, '.')) && dot > strchr(shorter, '.');) {
        *dot = '\0';
        if (g_tree_lookup(destinations, shorter))
            return true;
    }
    return has_any_from(destinations, target, ":");
}

/*
 * The job chose PATH. Characters that a policy cannot express, or a terminal show, become a star.
 */
static char *format_path(const struct learned *learned, enum ux_action action, const char *path)
{
    const char *inside = ux_path_below(path, learned->workspace),
               *at_home = ux_path_below(path, g_get_home_dir());
    const bool is_tree = g_str_has_suffix(path, "/**");
    g_autoptr(GRegex) unsafe = g_regex_new("[*\"\\p{C}\\p{Zl}\\p{Zp}\\x{fffd}]+", 0, 0, NULL);
    const char *rest = inside ?: at_home ?: path;
    g_autofree char *safe = g_regex_replace_literal(
        unsafe, rest, (ssize_t)(strlen(rest) - (is_tree ? MIN(strlen(rest), 3) : 0)), 0, "*", 0,
        NULL);
    const char *start = !inside                                       ? (at_home ? "~/" : "")
                        : action == UX_EXEC || strchr("~$!", *inside) ? "./"
                                                                      : "";
    const char *quote = safe[strspn(safe, ALPHANUMERIC "*+-./=@_~")] ? "\"" : "";

    return g_strconcat(quote, start, safe, is_tree ? "/**" : "", quote, NULL);
}

static void write_rule(const struct learned *learned, enum ux_action action, GTreeNode *right,
                       struct ux_learnt *learnt, GString *text)
{
    const char *target = g_tree_node_key(right);
    const struct ux_ruling *ruling = g_tree_node_value(right);
    g_autofree char *word =
        action <= UX_SETUID ? format_path(learned, action, target) : g_strdup(target);
    g_autofree char *why = ux_text_escape(ruling->reason);

    if (!ux_is_built_in(*ruling) &&
        (action < UX_SETUID ? is_covered(learned, action, target)
                            : action == UX_CONNECT && is_implied(learned->rights[action], target)))
        return;
    if (target_check(UX_ALLOW, action, target, true).cause)
        return;
    g_string_append_printf(text, "  %s %-7s %s%s%s\n", action == UX_SYSCALL ? "block" : "allow",
                           ux_action_names[action], word, *why ? "    # was not allowed: " : "",
                           why);
    learnt->widened += *why != '\0';
}

struct ux_learnt learned_rules_write(struct learned *learned)
{
    GString *text = g_string_new(NULL);
    struct ux_learnt learnt = {0};

    widen_all(learned, UX_READ);
    widen_all(learned, UX_WRITE);
    widen_all(learned, UX_LIST);
    g_string_printf(text, "agent %s\n", learned->agent);
    for (enum ux_action action = 0; action < UX_ACTIONS; action++)
        for (GTreeNode *right = g_tree_node_first(learned->rights[action]); right;
             right = g_tree_node_next(right))
            write_rule(learned, action, right, &learnt, text);
    learnt.text = g_string_free(text, false);
    return learnt;
}
