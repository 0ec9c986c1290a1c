/* What the user is told when offered a registry's profile, and where the answers are saved. */
#include <string.h>

#include "policy/internal.h"
#include "store/store.h"
#include "sys/durable.h"

static void add_hosts(const struct ux_policy *policy, const char *target, GTree *hosts)
{
    g_autoptr(GPtrArray) named = *target == '@' ? registry_destinations(policy, target) : NULL;

    if (!named)
        g_tree_insert(hosts, g_strdup(target), NULL);
    EACH (const char, destination, named)
        g_tree_insert(hosts, g_strdup(destination), NULL);
}

/* The profile is compiled, since the user's own of that name may allow further hosts. */
int ux_registry_hosts(const char *profile, const char *workspace, char *const *extras, char ***ret)
{
    const struct ux_policy_source_options options = {.profiles = (char *[]){(char *)profile, NULL}};
    g_autoptr(GStrvBuilder) sorted = g_strv_builder_new();
    g_autoptr(GTree) hosts = ux_tree_new(NULL);
    g_autoptr(GVariant) source = NULL;
    OWNED(ux_policy) policy = NULL;

    TRY(ux_policy_source_read(&options, &source));
    TRY(ux_policy_open(source, workspace, NULL, extras, &policy));
    EACH (const struct clause, clause, policy->clauses)
        if (clause->action == UX_CONNECT && clause->ruling.verdict == UX_ALLOW)
            add_hosts(policy, clause->target, hosts);
    EACH_KEY (host, hosts)
        g_strv_builder_add(sorted, host);
    *ret = g_strv_builder_end(sorted);
    return 0;
}

/* The answers are in the folder for stores, since a new workspace has no store yet. */
static char *answers_path(const char *workspace)
{
    g_autofree char *folder = store_folder_entry("kept/registries");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, workspace, -1);

    return ux_path_join(folder, hash);
}

json_t *ux_registry_answers(const char *workspace)
{
    g_autofree char *path = answers_path(workspace);
    g_autoptr(json_t) answers = json_load_file(path, 0, NULL);

    return json_is_object(answers) ? g_steal_pointer(&answers) : json_object();
}

int ux_registry_save_answers(const char *workspace, const json_t *answers)
{
    g_autofree char *path = answers_path(workspace), *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;

    if (!answers) {
        const int r = DURABLE(unlink(path));
        return r < 0 && r != -ENOENT ? ux_fail(r, "cannot remove %s", path) : 0;
    }
    g_autofree char *text = json_dumps(answers, JSON_INDENT(2) | JSON_SORT_KEYS);

    TRY_AS(SYS(g_mkdir_with_parents(folder, 0700)), "cannot write in %s", folder);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        return ux_refuse(-EIO, "cannot save your answer: %s", error->message);
    return 0;
}
