/* Compiles a policy source into the policy of one agent in one workspace. */
#include <string.h>

#include "git/format/directory.h"
#include "home/agents.h"
#include "policy/internal.h"
#include "policy/own_profile.h"
#include "store/store.h"
#include "ux/destinations.h"

/*
 * Collects the sections that apply to the agent. Each is included once, even if `use` has cycles.
 */
struct compiler {
    struct ux_policy *policy;
    GPtrArray *sections;
    GHashTable *seen;  /* sections, and the texts of profiles */
    GHashTable *quiet; /* the statements by which an agent's profile blocks its own calls */
    GPtrArray *own_profiles;
    const char *keeper; /* the file of the first of those that has a `keep` statement, or NULL */
};

static void include_section(struct compiler *compiler, struct section *section)
{
    if (section && g_hash_table_add(compiler->seen, section))
        g_ptr_array_add(compiler->sections, section);
}

static int include_text(struct compiler *compiler, const char *label, const char *text,
                        struct document **ret)
{
    TRY(document_parse(label, text, strlen(text), ret));
    g_ptr_array_add(compiler->policy->documents, *ret);
    include_section(compiler, (*ret)->sections->pdata[0]);
    return 0;
}

static int include_own_profile(struct compiler *compiler, const struct own_profile *profile)
{
    struct document *document;

    if (!g_hash_table_add(compiler->seen, profile->text))
        return 0;
    TRY(include_text(compiler, profile->file, profile->text, &document));
    const struct section *section = document->sections->pdata[0];

    EACH (const struct statement, statement, section->statements)
        if (statement->kind == STATEMENT_KEEP && !compiler->keeper)
            compiler->keeper = profile->file;
    return 0;
}

static int include_shipped_profile(struct compiler *compiler, const char *name, const char *text)
{
    g_autofree char *label = g_strconcat("profile ", name, NULL);
    struct document *document;

    if (!g_hash_table_add(compiler->seen, (void *)text))
        return 0;
    TRY(include_text(compiler, label, text, &document));
    if (!home_agent_find(name))
        return 0;
    const struct section *section = document->sections->pdata[0];

    g_ptr_array_add(compiler->policy->agent_profiles, (void *)home_agent_find(name));
    EACH (struct statement, statement, section->statements)
        if (statement->verdict == UX_BLOCK)
            g_hash_table_add(compiler->quiet, statement);
    return 0;
}

/* The user's own profile adds to a shipped one of the same name. */
static int include_profile(struct compiler *compiler, const char *name)
{
    const struct own_profile *own = own_profile_list_find(compiler->own_profiles, name);
    const char *shipped = ux_profile_text(name);

    if (!own && !shipped)
        return ux_remedy(ux_refuse(-ENOENT, "there is no profile %s", name), "upgrade Uncaged");
    TRY(shipped ? include_shipped_profile(compiler, name, shipped) : 0);
    return own ? include_own_profile(compiler, own) : 0;
}

/*
 * A bare name such as `curl` matches a program in any directory. An `allow` rule matches only under
 * /usr, or the job could give that name to a program of its own.
 */
static void add_program(struct ux_policy *policy, struct clause *clause)
{
    g_autofree char *anywhere = g_strconcat("**/", clause->target, NULL);

    if (!strchr(clause->target, '/') && !strstr(clause->target, "**") &&
        !strchr(".~", *clause->target))
        place_pattern(policy, clause, clause->ruling.verdict == UX_ALLOW ? "/usr" : "/", anywhere);
}

static void add_destination(struct ux_policy *policy, const char *target, struct ux_ruling ruling)
{
    if (*target != '@') {
        destinations_add(policy->destinations, target, ruling);
        return;
    }
    g_autoptr(GPtrArray) configured = registry_destinations(policy, target);
    EACH (const char, destination, configured)
        destinations_add(policy->destinations, destination, ruling);
}

/* This is a default, so that any rule for the same destination takes precedence. */
static void block_quietly(struct ux_policy *policy, const char *target, const char *citation)
{
    g_autoptr(GPtrArray) configured = *target == '@' ? registry_destinations(policy, target) : NULL;

    if (!configured) {
        destinations_add_default(policy->destinations, target,
                                 (struct ux_ruling){UX_BLOCK, citation, UX_QUIETLY});
        return;
    }
    EACH (const char, destination, configured)
        block_quietly(policy, destination, citation);
}

/*
 * An exception's pattern is widened just as its rule's is. The exception gets the opposite verdict
 * to its rule, because the verdict decides which symbolic links a clause is carried through.
 */
static void add_paths(struct ux_policy *policy, struct clause *clause, char **exceptions)
{
    const bool restricts = clause->ruling.verdict != UX_ALLOW;

    place_rule(policy, clause, restricts);
    for (; exceptions && *exceptions; exceptions++) {
        const struct clause exception = {
            clause->action, {restricts ? UX_ALLOW : UX_BLOCK}, *exceptions, clause};

        place_rule(policy, clause_add(policy, exception), restricts);
    }
}

static void add_rule(struct ux_policy *policy, const struct statement *rule)
{
    struct ux_ruling ruling = {rule->verdict, rule->citation};
    struct clause *clause = clause_add(policy, (struct clause){rule->action, ruling, rule->target});

    if (rule->action == UX_CONNECT)
        add_destination(policy, rule->target, ruling);
    else if (rule->action > UX_SETUID)
        patterns_add(policy->names, "/", rule->target, clause, 0);
    else
        add_paths(policy, clause, rule->exceptions);
    if (rule->action == UX_EXEC)
        add_program(policy, clause);
}

static void add_persistent(struct ux_policy *policy, const struct statement *keep)
{
    g_autofree char *plain = g_strndup(keep->target, strcspn(keep->target, "*"));
    g_autofree char *path = place_resolve(policy, "/", plain);

    if (ux_path_overlaps_any(path, UX_STRV(policy->committed)))
        policy->keep_overlap = keep->citation;
    else
        g_ptr_array_add(policy->persistent, g_steal_pointer(&path));
}

/* Only the policy file has roles, and a profile cannot use them. */
static int add_use(struct compiler *compiler, const struct section *section, const char *name)
{
    const struct document *file = compiler->policy->documents->pdata[0];
    const bool is_in_file = section->name || section == file->sections->pdata[0];
    struct section *role = is_in_file ? g_hash_table_lookup(file->roles, name) : NULL;

    include_section(compiler, role);
    return role ? 0 : include_profile(compiler, name);
}

static int add_statement(struct compiler *compiler, const struct section *section,
                         const struct statement *statement)
{
    struct ux_policy *policy = compiler->policy;
    struct ux_ruling *fallback = &policy->defaults[statement->action];
    const char *target = statement->target;

    if (statement->kind == STATEMENT_USE)
        return add_use(compiler, section, target);
    if (statement->kind == STATEMENT_KEEP) {
        add_persistent(policy, statement);
    } else if (statement->kind == STATEMENT_VOLATILE) {
        g_ptr_array_add(policy->volatiles,
                        *target == '~' ? place_anchor(policy, "/", target) : g_strdup(target));
    } else if (g_hash_table_contains(compiler->quiet, statement)) {
        block_quietly(policy, target, statement->citation);
    } else {
        policy->limited |= ux_refuses(statement->verdict) << statement->action;
        if (statement->kind == STATEMENT_RULE)
            add_rule(policy, statement);
        else if (!fallback->reason || statement->verdict > fallback->verdict)
            *fallback = (struct ux_ruling){statement->verdict, statement->citation,
                                           .cause = UX_CAUSE_DEFAULT};
    }
    return 0;
}

static void set_default(struct ux_policy *policy, enum ux_action action, enum ux_verdict verdict,
                        const char *reason)
{
    if (!policy->defaults[action].reason)
        policy->defaults[action] = (struct ux_ruling){verdict, reason, .cause = UX_CAUSE_DEFAULT};
}

/*
 * Chromium contacts these hosts whenever it starts, so a job that runs it has done nothing wrong.
 */
static void block_browser_hosts(struct ux_policy *policy)
{
    static const char *const hosts[] = {
        "accounts.google.com",
        "android.clients.google.com",
        "clients2.google.com",
        "clientservices.googleapis.com",
        "content-autofill.googleapis.com",
        "mtalk.google.com",
        "optimizationguide-pa.googleapis.com",
        "safebrowsing.googleapis.com",
        "safebrowsingohttpgateway.googleapis.com",
        "update.googleapis.com",
        "www.google.com",
        "*.gvt1.com",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        destinations_add_default(
            policy->destinations, hosts[i],
            (struct ux_ruling){UX_BLOCK, UX_REASON_BUILT_IN "Chromium calls it by itself",
                               UX_QUIETLY, UX_CAUSE_BUILT_IN});
}

/*
 * Fills in the defaults that no statement has set. IS_NAMED says that the agent has a heading of
 * its own. The default for `exec` stays unset, because default_for() makes it depend on the path.
 */
static void set_defaults(struct ux_policy *policy, bool is_named)
{
    const struct ux_ruling *write = &policy->defaults[UX_WRITE];

    if (is_named)
        policy->no_right_reason =
            g_strdup_printf("no rule gives agent %s that right", policy->agent);
    policy->limited |= is_named ? 1U << UX_EXEC : 0;
    if (write->reason && !ux_refuses(write->verdict))
        set_default(policy, UX_READ, UX_ALLOW, write->reason);
    for (enum ux_action action = UX_READ; action <= UX_WRITE; action++)
        set_default(policy, action, is_named ? UX_BLOCK : UX_ALLOW,
                    policy->no_right_reason ?: "no rule restricts it");
    if (!policy->defaults[UX_CONNECT].reason)
        block_browser_hosts(policy);
    if (policy->agent_profiles->len > 0 && !policy->defaults[UX_CONNECT].reason)
        policy->defaults[UX_CONNECT] =
            (struct ux_ruling){UX_BLOCK, NO_RULE_REASON, UX_HOLDING, UX_CAUSE_DEFAULT};
    set_default(policy, UX_CONNECT, UX_DENY, NO_RULE_REASON);
    set_default(policy, UX_INSTALL, UX_BLOCK, NO_RULE_REASON);
    set_default(policy, UX_RESTART, UX_BLOCK, NO_RULE_REASON);
    destinations_add_default(policy->destinations, "*", policy->defaults[UX_CONNECT]);
}

/* Persistent state belongs to the agent, or else to the policy file, or else to the KEEPER. */
static char *name_persistent_root(const struct policy_source *source, const char *keeper)
{
    const char *file = *source->file ? source->file : keeper;
    g_autofree char *folder = store_folder_entry("kept");

    if (*source->agent)
        return g_build_filename(folder, "agents", source->agent, NULL);
    return file ? policy_source_persistent_root(file) : NULL;
}

/*
 * Later runs take the user's profiles by name alone, so no rule lifts this protection. Each file is
 * placed by itself too, since it may be a link to a path that does not exist yet.
 */
static void protect_profiles(struct ux_policy *policy)
{
    const struct ux_ruling ruling = {UX_ASK, UX_REASON_BUILT_IN "it has the rules of later runs",
                                     .cause = UX_CAUSE_BUILT_IN};
    struct clause *clause = clause_add(policy, (struct clause){UX_WRITE, ruling});
    g_autoptr(GPtrArray) directories = own_profile_directories(), files = own_profile_files();

    place_pattern(policy, clause, "/", "~/.config/uncaged");
    place_in_other_homes(policy, clause, "~/.config/uncaged", NULL);
    EACH (const char, directory, directories)
        place_directory(policy, clause, directory);
    EACH (const char, file, files)
        place_file(policy, clause, file);
}

static int compile(struct ux_policy *policy, const struct policy_source *source)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL), quiet = g_hash_table_new(NULL, NULL);
    struct compiler compiler = {policy, sections, seen, quiet, source->own_profiles};
    struct document *own;

    TRY(include_text(&compiler, source->label, source->text, &own));
    include_section(&compiler, g_hash_table_lookup(own->agents, source->agent));
    for (const char **name = source->profiles; *name; name++)
        TRY(include_profile(&compiler, *name));
    EACH (const struct section, section, sections)
        EACH (const struct statement, statement, section->statements)
            TRY(add_statement(&compiler, section, statement));
    for (const char **path = source->reads; *path; path++)
        place_readable(policy, *path, "--read");
    set_defaults(policy, g_hash_table_contains(own->agents, source->agent));
    protections_add(policy, source->file);
    protect_profiles(policy);
    registry_protect(policy);
    redact_add_moved(policy, environ);
    place_linked_files(policy);
    policy->persistent_root = name_persistent_root(source, compiler.keeper);
    return 0;
}

char *ux_policy_alias(const char *home, const char *workspace, char *const *extras)
{
    g_autofree char *alias = ux_path_join(home, "sandbox");

    if (ux_path_overlaps_any(alias, (const char *const *)extras))
        return NULL;
    return ux_path_overlaps(alias, workspace) ? NULL : g_steal_pointer(&alias);
}

int ux_policy_open(GVariant *stored, const char *workspace, const char *gitdir, char *const *extras,
                   struct ux_policy **ret)
{
    AUTO(policy_source_clear) struct policy_source source = policy_source_decode(stored);
    OWNED(ux_policy) policy = g_new(struct ux_policy, 1);

    *policy = (struct ux_policy){
        .workspace = g_strdup(workspace),
        .gitdir = g_strdup(gitdir),
        .extras = extras ? g_strdupv((char **)extras) : g_new0(char *, 1),
        .home = g_strdup(source.home),
        .alias = ux_policy_alias(source.home, workspace, extras),
        .agent = *source.agent ? g_strdup(source.agent) : NULL,
        .documents = ux_list_of(document_free),
        .clauses = ux_list_new(),
        .destinations = destinations_new(),
        .persistent = g_ptr_array_new_null_terminated(1, g_free, true),
        .volatiles = g_ptr_array_new_null_terminated(1, g_free, true),
        .agent_profiles = g_ptr_array_new(),
        .granted = ux_list_new(),
        .paths = patterns_new(),
        .names = patterns_new(),
        .links = ux_table_new(g_free),
        .guarded = ux_table_new(NULL),
        .git_extras = g_ptr_array_new(),
        .committed = g_ptr_array_new_null_terminated(2, NULL, true),
    };
    g_ptr_array_add(policy->committed, policy->workspace);
    for (char **extra = policy->extras; *extra; extra++) {
        g_ptr_array_add(policy->committed, *extra);
        if (git_directory_is_at(*extra))
            g_ptr_array_add(policy->git_extras, *extra);
    }
    if (gitdir)
        g_ptr_array_add(policy->committed, policy->gitdir);
    TRY(compile(policy, &source));
    *ret = g_steal_pointer(&policy);
    return 0;
}

void ux_policy_close(struct ux_policy *policy)
{
    if (!policy)
        return;
    g_clear_pointer(&policy->view.visibility, visibility_free);
    g_free((char *)policy->view.home);
    g_strfreev(policy->caches);
    g_strfreev(policy->agents);
    g_ptr_array_unref(policy->agent_profiles);
    g_ptr_array_unref(policy->granted);
    g_ptr_array_unref(policy->git_extras);
    g_ptr_array_unref(policy->committed);
    g_hash_table_unref(policy->guarded);
    g_hash_table_unref(policy->links);
    patterns_free(policy->names);
    patterns_free(policy->paths);
    g_ptr_array_unref(policy->volatiles);
    g_ptr_array_unref(policy->persistent);
    g_ptr_array_unref(policy->destinations);
    g_ptr_array_unref(policy->clauses);
    g_ptr_array_unref(policy->documents);
    g_free(policy->no_right_reason);
    g_free(policy->persistent_root);
    g_free(policy->agent);
    g_free(policy->alias);
    g_free(policy->home);
    g_free(policy->gitdir);
    g_strfreev(policy->extras);
    g_free(policy->workspace);
    g_free(policy);
}
