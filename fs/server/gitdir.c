/* The git directory outside the workspace that a served transaction stages with it. */
#include "git/format/directory.h"
#include "server/server.h"
#include "ux/text.h"

void server_adopt_gitdir(struct ux_server *server)
{
    struct record *record = server->txn->record;
    g_autofree char *gitdir =
        *record->gitdir ? NULL : git_directory_outside(server->store->workspace);
    const bool has_earlier_runs = server->start.generation > 0;

    /*
     * If the user has declared the directory scratch, what earlier runs wrote there stays scratch.
     */
    if (gitdir &&
        !(has_earlier_runs && ux_path_within_any(gitdir, (const char *const *)record->given_up)))
        record_set_text(&record->gitdir, gitdir);
}

/*
 * Returns the external git directory, or else a git directory within an extra directory; or NULL.
 */
static char *find_staged(const struct ux_server *server)
{
    const struct record *record = server->txn->record;

    if (*record->gitdir)
        return g_strdup(record->gitdir);
    g_autofree char *named = git_directory_named(&git_host_reader, server->store->workspace);

    return named && !ux_path_below(named, server->store->workspace) &&
                   ux_path_within_any(named, (const char *const *)record->extras)
               ? g_steal_pointer(&named)
               : NULL;
}

int server_prepare_gitdir(struct ux_server *server, const char *mountpoint, char **ret)
{
    if (server_is_copy(server))
        server_adopt_gitdir(server);
    *ret = find_staged(server);
    if (!*ret || !ux_path_below(*ret, mountpoint))
        return 0;
    return ux_remedy(
        ux_refuse(-EINVAL, "a view on %s would hide the git directory %s", mountpoint, *ret),
        "mount it on another directory");
}

const char *ux_server_gitdir(const struct ux_server *server)
{
    return *server->txn->record->gitdir ? server->txn->record->gitdir : NULL;
}

char *ux_server_explain_git(const struct ux_server *server)
{
    const char *workspace = server->store->workspace;
    g_autofree char *named = git_directory_named(&git_host_reader, workspace);
    g_autofree char *staged = find_staged(server);

    if (!named || ux_path_below(named, workspace) || (staged && ux_path_below(named, staged)))
        return NULL;
    g_autofree char *shown = ux_text_quote(named);
    g_autofree char *command = git_directory_remedy(&git_host_reader, workspace);
    g_autofree char *remedy =
        command ? g_strdup_printf("run `%s`", command)
                : g_strdup_printf("run `uxrun --keep --name %s --mount . --mount DIR true` with it",
                                  server_is_copy(server) ? "TXN" : ux_server_name(server));

    return g_strdup_printf("git will not work in this view, since its directory %s is not staged; "
                           "if that is this work tree's own, unmount, %s, and mount again",
                           shown, remedy);
}
