/* What the server of a job does for an agent's hooks. */

#include "txn/turns.h"
#include "server/server.h"
#include "source/layer.h"

bool ux_server_has_profile_of(const struct ux_server *server, const char *agent)
{
    return g_strv_contains((const char *const *)server->txn->record->agents, agent);
}

int ux_server_show_system_file(struct ux_server *server, const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path), *old = NULL,
                    *root = ux_path_join(server->store->path, "system"),
                    *file = g_build_filename(root, path, NULL), *folder = g_path_get_dirname(file);
    struct base *base = server->base;
    g_autoptr(GError) error = NULL;

    if (base_commits(base, directory))
        return ux_refuse(-EPERM, "%s commits with the workspace", directory);
    TRY_AS(SYS(g_mkdir_with_parents(folder, 0755)), "cannot make %s", folder);
    if ((!g_file_get_contents(file, &old, NULL, NULL) || strcmp(old, text) != 0) &&
        !g_file_set_contents(file, text, -1, &error))
        return ux_refuse(-EIO, "%s", error->message);
    return base_add_layer(base, layer_new(LAYER_MERGED, directory, "/", root));
}

int ux_server_begin_turn(struct ux_server *server, const char *prompt)
{
    uint32_t generation;

    TRY(server_seal_now(server, &generation));

    /* After a failure the savepoint may still be in memory, and be written later. */
    TRY(txn_begin_turn(server->txn, prompt, generation));
    txn_unpin(server->txn, generation);
    return 0;
}

/* Only a commit by this server tells the two states apart, so the record need not be written. */
void ux_server_end_turn(struct ux_server *server)
{
    turns_end(server->txn->record);
}

/* The record is written with its next change. Until then, a crash only has the news told again. */
json_t *ux_server_take_news(struct ux_server *server)
{
    struct record *record = server->txn->record;
    json_t *news = ux_json_strings((const char *const *)record->news);

    record_set_list(&record->news, NULL);
    return news;
}
