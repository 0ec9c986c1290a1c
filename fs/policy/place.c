/*
 * Enters clauses in the policy's trie of paths. A view knows a file by its real path, so a pattern
 * that passes through a symbolic link on the host is also entered where that link leads.
 */
#include <fcntl.h>
#include <string.h>

#include "policy/internal.h"
#include "sys/files.h"

static bool is_restriction(const struct clause *clause)
{
    return ux_is_built_in(clause->ruling) || clause->ruling.verdict != UX_ALLOW;
}

static unsigned traits_of(const struct clause *clause, const char *glob)
{
    const struct ux_ruling *ruling = &clause->ruling;

    if (clause->excepts)
        return clause->action <= UX_WRITE && ux_refuses(ruling->verdict) ? REFUSES : 0;
    if (clause->action == UX_DELETE)
        return ux_refuses(ruling->verdict) ? REFUSES : 0;
    if (ruling->manner == UX_REDACTED)
        return g_str_has_prefix(glob, "**/") ? 0 : BLANKS;
    if (ux_is_built_in(*ruling) && !ux_refuses(ruling->verdict))
        return clause->action == UX_WRITE && !strstr(glob, "**/") ? HAS_STARTUP_FILE : 0;
    if (ruling->verdict == UX_DENY && !ux_is_built_in(*ruling) && clause->action == UX_READ)
        return REFUSES | DENIES_READ;
    if (ux_refuses(ruling->verdict))
        return ux_is_built_in(*ruling) ? PROTECTS : clause->action <= UX_WRITE ? REFUSES : 0;
    return (clause->action <= UX_LIST ? GRANTS_READ : 0) |
           (clause->action == UX_WRITE ? GRANTS_WRITE : 0);
}

static void add(struct ux_policy *policy, struct clause *clause, const char *literal,
                const char *glob)
{
    const unsigned traits = traits_of(clause, glob);

    if (traits & GRANTS_READ && clause->action == UX_READ)
        g_ptr_array_add(policy->granted, g_strdup(literal));
    patterns_add(policy->paths, literal, glob, clause, traits);
}

/*
 * Protects a LINK that a restriction was carried through. If a job pointed the link elsewhere, its
 * present target would be unprotected in the next run.
 */
static void protect_link(struct ux_policy *policy, struct clause *clause, const char *link)
{
    static const struct clause link_clause = {
        UX_WRITE, {UX_ASK, UX_REASON_BUILT_IN "a rule on reading leads through this link"}, ""};

    if (clause->action == UX_WRITE && clause->ruling.verdict != UX_ALLOW)
        add(policy, clause, link, "");
    else if (clause->action == UX_READ &&
             (clause->ruling.verdict != UX_ALLOW || clause->ruling.syntax) &&
             ux_path_below(link, policy->workspace))
        patterns_add(policy->paths, link, "", clause_add(policy, link_clause), 0);
}

/*
 * Enters CLAUSE at LITERAL and GLOB, and again wherever the first link in LITERAL leads. An `allow`
 * is not carried through a link in the workspace, since a job may have made that link.
 */
static void place(struct ux_policy *policy, struct clause *clause, const char *literal,
                  const char *glob, unsigned depth)
{
    g_autofree char *prefix = g_strdup(literal);
    const char *target = "", *rest = literal;

    add(policy, clause, literal, glob);
    while (target && !*target && *rest) {
        prefix[rest - literal] = *rest;
        rest = strchrnul(rest + 1, '/');
        prefix[rest - literal] = '\0';
        target = file_link_at(policy->links, prefix);
    }
    if (!target || depth == FILE_LINKS_MAX)
        return;
    if (!*target && is_restriction(clause) &&
        !(ux_is_built_in(clause->ruling) && strchr(glob, '/')))
        g_hash_table_add(policy->guarded, g_strdup(literal));
    if (!*target || (!is_restriction(clause) && ux_path_below(prefix, policy->workspace)))
        return;
    protect_link(policy, clause, prefix);

    g_autofree char *parent = g_path_get_dirname(prefix), *joined = g_strconcat(target, rest, NULL);
    g_autofree char *followed = g_canonicalize_filename(joined, parent);
    place(policy, clause, followed, glob, depth + 1);
}

/*
 * Takes the absolute PATH, and returns its canonical form. There is a fast path because every job
 * starts by placing hundreds of patterns, and most are canonical already.
 */
static char *canonical(char *path)
{
    g_autofree char *given = path;
    const bool is_plain = !strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/..") &&
                          !g_str_has_suffix(path, "/") && !g_str_has_suffix(path, "/.");

    /* GLib would keep two slashes at the start. */
    return is_plain ? g_steal_pointer(&given)
                    : g_canonicalize_filename(path + strspn(path, "/"), "/");
}

char *place_anchor(const struct ux_policy *policy, const char *top, const char *path)
{
    if (*path != '~' && *path != '/')
        return canonical(g_strconcat(top, "/", path, NULL));

    g_autofree char *whole =
        canonical(*path == '~' ? g_strconcat(policy->home, path + 1, NULL) : g_strdup(path));
    const char *inside = policy->alias ? ux_path_below(whole, policy->alias) : NULL;

    return inside ? g_build_filename(policy->workspace, inside, NULL) : g_steal_pointer(&whole);
}

char *place_resolve(const struct ux_policy *policy, const char *top, const char *path)
{
    g_autofree char *absolute = place_anchor(policy, top, path);
    return ux_path_resolve(absolute);
}

/* A last name with no star covers all that is below it. */
void place_pattern(struct ux_policy *policy, struct clause *clause, const char *top,
                   const char *pattern)
{
    g_autofree char *glob = NULL, *plain = patterns_split(pattern, &glob);
    g_autofree char *literal = place_anchor(policy, top, plain);

    place(policy, clause, literal, glob, 0);
}

/* A wide target covers everything below what it matches, and a single name matches at any depth. */
void place_rule(struct ux_policy *policy, struct clause *clause, bool is_wide)
{
    const char *target = clause->target, *slash = strchrnul(target, '/');
    const char *below = g_str_has_suffix(target, "/") ? "*/**" : "/**";
    g_autofree char *whole =
        g_strconcat(target, is_wide && !g_str_has_suffix(target, "**") ? below : "", NULL);
    g_autofree char *name = g_strndup(target, slash - target);
    g_autofree char *anywhere = g_strconcat("**/", whole, NULL);

    place_pattern(policy, clause, policy->workspace, whole);
    if (is_wide && *name && !slash[strspn(slash, "/")] &&
        !g_strv_contains((const char *const[]){"~", ".", "..", NULL}, name))
        place_pattern(policy, clause, policy->workspace, anywhere);
}

void place_in_other_homes(struct ux_policy *policy, struct clause *clause, const char *pattern,
                          GPtrArray *homes)
{
    if (*pattern != '~')
        return;
    g_autofree char *anyones = g_strconcat("*", pattern + 1, NULL);

    place_pattern(policy, clause, "/home", anyones);
    EACH (const char, home, homes)
        place_pattern(policy, clause, home, pattern + strlen("~/"));
}

void place_file(struct ux_policy *policy, struct clause *clause, const char *path)
{
    place(policy, clause, path, "", 0);
}

void place_directory(struct ux_policy *policy, struct clause *clause, const char *path)
{
    place(policy, clause, path, "**", 0);
}

void place_readable(struct ux_policy *policy, const char *path, const char *reason)
{
    const struct clause clause = {UX_READ, {UX_ALLOW, reason}, g_intern_string(path)};
    place_directory(policy, clause_add(policy, clause), path);
}

static void place_linked_file(struct ux_policy *policy, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    patterns_match(policy->paths, path, found);
    clause_apply_exceptions(found);
    EACH (struct clause, clause, found)
        if (is_restriction(clause) && !clause_is_exempted(clause, found))
            place_file(policy, clause, path);
}

void place_linked_files(struct ux_policy *policy)
{
    g_autoptr(GHashTable) guarded = policy->guarded;
    g_autoptr(GPtrArray) directories = ux_table_values(guarded);

    policy->guarded = ux_table_new(NULL);
    EACH (const char, directory, directories) {
        AUTO_FD fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
        g_autoptr(GPtrArray) names = NULL;
        if (fd < 0 || file_list(fd, &names) < 0)
            continue;
        EACH (const struct listed, listed, names)
            if (listed->type == DT_LNK)
                place_linked_file(policy, directory, listed->name);
    }
}
