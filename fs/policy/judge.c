/*
 * Makes rulings. The strictest matching rule decides, or else the default does. The built-in
 * protections may then make that ruling stricter.
 */
#include <string.h>
#include <sys/stat.h>

#include "policy/internal.h"
#include "ux/calls.h"
#include "ux/destinations.h"
#include "ux/text.h"

static bool is_inside(const struct ux_policy *policy, const char *path)
{
    return ux_path_within_any(path, UX_STRV(policy->committed));
}

/*
 * If PATH is in an external git directory, the path that it would have if that directory were named
 * .git, so that patterns for .git apply to it. Otherwise NULL.
 */
static char *as_in_dot_git(const struct ux_policy *policy, const char *path)
{
    const char *rest = policy->gitdir ? ux_path_below(path, policy->gitdir) : NULL;

    if (ux_path_below(path, policy->workspace))
        return NULL;
    if (rest)
        return g_build_filename(policy->workspace, ".git", rest, NULL);
    EACH (const char, extra, policy->git_extras)
        if ((rest = ux_path_below(path, extra)))
            return g_build_filename(extra, ".git", rest, NULL);
    return NULL;
}

struct match policy_match(const struct ux_policy *policy, const char *path)
{
    g_autofree char *usual = as_in_dot_git(policy, path);
    struct match match = {g_ptr_array_new()};

    match.below = patterns_match(policy->paths, path, match.found) |
                  (usual ? patterns_match(policy->paths, usual, match.found) : 0);
    clause_apply_exceptions(match.found);
    return match;
}

static unsigned traits_below(const struct ux_policy *policy, const char *path)
{
    MATCH(match, policy, path);
    return match.below;
}

/* Whoever may write or run a file may read it. */
static bool grants(const struct clause *clause, enum ux_action action)
{
    if (ux_is_built_in(clause->ruling))
        return false;
    if (action == UX_READ && (clause->action == UX_WRITE || clause->action == UX_EXEC))
        return !ux_refuses(clause->ruling.verdict);
    return clause->action == action && clause->ruling.verdict == UX_ALLOW;
}

/* The ruling's reason is NULL if no rule for ACTION is in FOUND. */
static struct ux_ruling strictest_rule(GPtrArray *found, enum ux_action action)
{
    struct ux_ruling best = {0};

    EACH (const struct clause, clause, found) {
        if (!best.reason && grants(clause, action))
            best.reason = clause->ruling.reason;
        if (!ux_is_built_in(clause->ruling) && clause->action == action &&
            clause->ruling.verdict > best.verdict)
            best = clause->ruling;
    }
    return best;
}

static bool is_lifted(GPtrArray *found, enum ux_action action, const char *word)
{
    EACH (const struct clause, clause, found)
        if (word && grants(clause, action) && strstr(clause->target, word))
            return true;
    return false;
}

static struct ux_ruling apply_protections(const struct ux_policy *policy, GPtrArray *found,
                                          enum ux_action action, const char *path,
                                          struct ux_ruling ruling)
{
    EACH (const struct clause, clause, found) {
        bool is_stricter = clause->ruling.verdict > ruling.verdict || ruling.verdict == UX_ALLOW;
        if (ux_is_built_in(clause->ruling) && clause->action == action && is_stricter &&
            !clause_is_exempted(clause, found) && !is_lifted(found, action, clause->target))
            ruling = clause->ruling;
    }
    /*
     * A protected file in the workspace is refused but not hidden. In a repository of dotfiles, git
     * would take a missing file for one that the job had deleted.
     */
    if ((ruling.manner == UX_AS_ABSENT || ruling.manner == UX_UNLISTED) &&
        is_inside(policy, path) && !ux_path_below(policy->home, policy->workspace))
        ruling.manner = UX_PLAINLY;
    return ruling;
}

static struct ux_ruling default_for(const struct ux_policy *policy, enum ux_action action,
                                    const char *path)
{
    if (action == UX_SETUID)
        return (struct ux_ruling){UX_ASK, UX_REASON_OWNER, .cause = UX_CAUSE_OWNER};
    if (action == UX_EXEC && policy->defaults[action].reason)
        return policy->defaults[action];
    if (!is_inside(policy, path))
        return (struct ux_ruling){UX_ALLOW, action == UX_WRITE
                                                ? "outside the workspace, a write is scratch"
                                                : "it is among what a job is shown"};
    if (action == UX_EXEC)
        return (struct ux_ruling){policy->no_right_reason ? UX_BLOCK : UX_ALLOW,
                                  policy->no_right_reason ?: "no rule restricts it"};
    return policy->defaults[action];
}

/*
 * Deleting is writing too, so the stricter of the two rulings counts. The exception is that a
 * `delete` rule beats the default for `write`.
 */
static struct ux_ruling rule_on_deletion(const struct ux_policy *policy, const char *path,
                                         unsigned nature)
{
    const struct ux_ruling write = ux_policy_on_path(policy, UX_WRITE, path, nature);
    MATCH(match, policy, path);
    struct ux_ruling own = strictest_rule(match.found, UX_DELETE);

    if (own.reason && write.cause == UX_CAUSE_DEFAULT)
        return own;
    if (!own.reason && is_inside(policy, path))
        own = policy->defaults[UX_DELETE];
    return own.verdict > write.verdict ||
                   (ux_is_built_in(write) && own.verdict == write.verdict && own.verdict == UX_ASK)
               ? own
               : write;
}

struct ux_ruling ux_policy_on_path(const struct ux_policy *policy, enum ux_action action,
                                   const char *path, unsigned nature)
{
    if (action == UX_DELETE)
        return rule_on_deletion(policy, path, nature);

    MATCH(match, policy, path);
    struct ux_ruling ruling = strictest_rule(match.found, action);

    if (!ruling.reason)
        ruling = default_for(policy, action, path);
    if (nature & UX_IS_DIRECTORY && ux_refuses(ruling.verdict) &&
        ruling.cause == UX_CAUSE_DEFAULT &&
        match.below & (action == UX_WRITE ? GRANTS_WRITE : GRANTS_READ))
        return (struct ux_ruling){UX_ALLOW, "it leads to what a rule allows"};
    if (nature & UX_IS_DIRECTORY || (nature & UX_IS_OWN && action == UX_READ) ||
        ux_path_within_any(path, policy_persistent_paths(policy)))
        return ruling;
    return apply_protections(policy, match.found, action, path, ruling);
}

/* A directory or a link is also visible if it may lead to something that a rule allows. */
static bool is_visible(const struct ux_policy *policy, const char *path, mode_t mode)
{
    if (!policy->view.visibility || is_inside(policy, path) ||
        visibility_has(policy->view.visibility, path, S_ISDIR(mode)))
        return true;
    MATCH(match, policy, path);
    if (match.below & GRANTS_READ && (S_ISDIR(mode) || S_ISLNK(mode)))
        return true;
    EACH (const struct clause, clause, match.found)
        if (grants(clause, UX_READ))
            return true;
    return false;
}

/*
 * The ruling on a path that the job is not shown. A path that a rule denies is a tripwire: a job
 * that names it must find it, and the directories that lead to it, so that the attempt is recorded.
 */
static struct ux_ruling rule_on_hidden(const struct ux_policy *policy, const char *path,
                                       mode_t mode)
{
    MATCH(match, policy, path);
    const bool leads_to_denied = match.below & DENIES_READ && (S_ISDIR(mode) || S_ISLNK(mode));
    struct ux_ruling ruling = strictest_rule(match.found, UX_READ);

    ruling.manner = UX_UNLISTED;
    return leads_to_denied || ruling.verdict == UX_DENY
               ? ruling
               : (struct ux_ruling){UX_BLOCK,
                                    UX_REASON_BUILT_IN "it is outside what a job is shown",
                                    UX_AS_ABSENT, UX_CAUSE_BUILT_IN};
}

struct ux_ruling policy_on_lookup(const struct ux_policy *policy, const char *path, mode_t mode)
{
    if (!is_visible(policy, path, mode))
        return rule_on_hidden(policy, path, mode);
    return S_ISDIR(mode) ? (struct ux_ruling){0} : ux_policy_on_path(policy, UX_READ, path, 0);
}

bool policy_shows_all(const struct ux_policy *policy, const char *path)
{
    return !policy->view.visibility || is_inside(policy, path) ||
           visibility_has_all(policy->view.visibility, path);
}

struct ux_ruling ux_policy_on_program(const struct ux_policy *policy, const char *path,
                                      const char *called)
{
    MATCH(match, policy, called);
    struct ux_ruling by_name = strictest_rule(match.found, UX_EXEC);

    return ux_refuses(by_name.verdict) ? by_name : ux_policy_on_path(policy, UX_EXEC, path, 0);
}

struct ux_ruling ux_policy_on_name(const struct ux_policy *policy, enum ux_action action,
                                   const char *name)
{
    g_autofree char *path = g_strconcat("/", name, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    patterns_match(policy->names, path, found);

    struct ux_ruling ruling = strictest_rule(found, action);
    if (action != UX_SYSCALL)
        return ruling.reason ? ruling : policy->defaults[action];
    if (target_is_among(UX_CALLS_ALLOWED, name) || ux_refuses(ruling.verdict))
        return ruling.reason ? ruling : (struct ux_ruling){UX_ALLOW, "no rule restricts it"};
    return (struct ux_ruling){
        !ruling.reason && target_is_among(UX_CALLS_DENIED, name) ? UX_DENY : UX_BLOCK,
        UX_REASON_BUILT_IN "no job may make that call", .cause = UX_CAUSE_BUILT_IN};
}

struct ux_ruling policy_on_listing(const struct ux_policy *policy, const char *path)
{
    const struct ux_ruling usual = default_for(policy, UX_READ, path);

    if (!ux_refuses(usual.verdict))
        return usual;
    return traits_below(policy, path) & GRANTS_READ
               ? (struct ux_ruling){UX_ALLOW, "a rule allows it, or something in it"}
               : (struct ux_ruling){UX_BLOCK, usual.reason};
}

bool ux_policy_restricts(const struct ux_policy *policy, const char *path)
{
    return traits_below(policy, path) & REFUSES;
}

bool policy_may_refuse(const struct ux_policy *policy, const char *path)
{
    return traits_below(policy, path) & (REFUSES | PROTECTS) ||
           ux_refuses(default_for(policy, UX_READ, path).verdict) ||
           ux_refuses(default_for(policy, UX_WRITE, path).verdict) ||
           ux_refuses(default_for(policy, UX_DELETE, path).verdict);
}

bool policy_leads_to_startup(const struct ux_policy *policy, const char *path)
{
    MATCH(match, policy, path);
    return match.below & HAS_STARTUP_FILE && match.found->len == 0;
}

bool policy_lifts(const struct ux_policy *policy, const char *path, const char *word)
{
    MATCH(match, policy, path);
    return is_lifted(match.found, UX_WRITE, word);
}

static struct ux_ruling explain_path(const struct ux_policy *policy, enum ux_action action,
                                     const char *target)
{
    g_autofree char *here = g_get_current_dir(), *path = place_resolve(policy, here, target);
    g_autofree char *program =
        action == UX_EXEC && !strchr(target, '/') ? g_find_program_in_path(target) : NULL;
    g_autofree char *called = g_canonicalize_filename(program ?: target, NULL);
    g_autofree char *real = ux_path_resolve(called);

    if (action == UX_READ && !is_visible(policy, path, S_IFREG) &&
        !ux_path_within_any(path, policy_persistent_paths(policy)))
        return policy_on_lookup(policy, path, S_IFREG);
    if (action == UX_EXEC)
        return ux_policy_on_program(policy, program ? real : path, called);
    return action == UX_LIST ? policy_on_listing(policy, path)
                             : ux_policy_on_path(policy, action, path, 0);
}

int ux_policy_explain(const struct ux_policy *policy, const char *word, const char *target,
                      struct ux_ruling *ret)
{
    int action = ux_text_find(word, ux_action_names);

    if (action < 0) {
        g_autofree char *remedy = ux_text_suggest(word, ux_action_names);
        return ux_remedy(ux_refuse(-EINVAL, "no action is named '%.80s'", word), "%s", remedy);
    }
    struct fault fault = target_check(UX_DENY, action, target, true);
    if (fault.cause)
        return ux_remedy(ux_refuse(-EINVAL, "'%.80s': %s", target, fault.cause), "%s",
                         fault.remedy);
    *ret = action <= UX_SETUID    ? explain_path(policy, action, target)
           : action == UX_CONNECT ? destinations_explain(policy->destinations, target)
                                  : ux_policy_on_name(policy, action, target);
    return 0;
}
