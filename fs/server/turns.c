/* What the server of a job does for an agent's hooks. */

#include "txn/turns.h"
#include "revision/record.h"
#include "server/server.h"
#include "source/layer.h"
#include "sys/tree.h"

bool ux_server_has_profile_of(const struct ux_server *server, const char *agent)
{
    return g_strv_contains((const char *const *)server->txn->record->agents, agent);
}

int ux_server_show_system_file(struct ux_server *server, const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path),
                    *stage = record_stage_path(server->store, server->txn->record->stage),
                    *root = ux_path_join(stage, "system"),
                    *folder = g_build_filename(root, directory, NULL),
                    *file = g_build_filename(root, path, NULL);
    const bool is_first = !layer_containing(base_layers(server->base), directory);
    g_autoptr(GError) error = NULL;

    if (base_commits(server->base, directory))
        return ux_refuse(-EPERM, "%s commits with the workspace", directory);
    if (is_first)
        file_tree_remove_path(folder); /* of an earlier run */
    TRY_AS(SYS(g_mkdir_with_parents(folder, 0755)), "cannot make %s", folder);
    if (!g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, &error))
        return ux_refuse(-EIO, "%s", error->message);
    return is_first ? base_add_layer(server->base, layer_new(LAYER_MERGED, directory, "/", root))
                    : 0;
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

/* An undo or a restore does not pass through this server, so history is the only word of it. */
static void note_reversals(struct ux_server *server)
{
    uint64_t last = 0;

    if (catalog_last(server->store, "revision", &last) < 0)
        return;
    for (uint64_t number = server->next_revision ?: last + 1; number <= last; number++) {
        g_autoptr(GVariant) revision = NULL;
        const char *kind = "";
        uint64_t target = 0;

        if (revision_get(server->store, number, &revision) == 0 &&
            g_variant_lookup(revision, "kind", "^&ay", &kind))
            g_variant_lookup(revision, "target", "t", &target);

        const bool is_undo = strcmp(kind, ux_revision_kind_names[UX_REVISION_UNDO]) == 0;
        if (is_undo || strcmp(kind, ux_revision_kind_names[UX_REVISION_RESTORE]) == 0)
            turns_note_reversal(server->txn->record, is_undo, target);
    }
    server->next_revision = last + 1;
}

/* The record is written with its next change. Until then, a crash only has the news told again. */
json_t *ux_server_take_news(struct ux_server *server, const char *session)
{
    struct record *record = server->txn->record;

    if (*session)
        turns_join_session(server->store, record, session);
    note_reversals(server);

    json_t *news = ux_json_strings((const char *const *)record->news);

    record_set_list(&record->news, NULL);
    return news;
}
