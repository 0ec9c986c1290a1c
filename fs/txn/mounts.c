#include "txn/mounts.h"

#include <string.h>

#include "fuse/session.h"

char *txn_mount_source(const char *name, const char *workspace)
{
    return g_strconcat(name, "@", workspace, NULL);
}

bool txn_parse_mount(const struct mount *mount, char **name, char **workspace)
{
    const char *at = mount ? strstr(mount->source, "@/") : NULL;

    if (!at || strcmp(mount->type, VIEW_FILESYSTEM) != 0)
        return false;
    *name = g_strndup(mount->source, at - mount->source);
    *workspace = g_strdup(at + 1);
    return true;
}

bool txn_is_mounted(const struct store *store, const struct record *record)
{
    g_autofree char *source = txn_mount_source(record->name, store->workspace);
    g_autoptr(GHashTable) mounts = NULL;
    const struct mount *mount = *record->mountpoint && mounts_read(&mounts) == 0
                                    ? g_hash_table_lookup(mounts, record->mountpoint)
                                    : NULL;

    return mount && strcmp(mount->type, VIEW_FILESYSTEM) == 0 && strcmp(mount->source, source) == 0;
}

int txn_clear_dead_mount(struct txn *txn)
{
    const struct record *record = txn->record;

    if (txn_is_mounted(txn->store, record)) {
        TRY(session_unmount(record->mountpoint, true));
        ux_notify("cleared the dead mount %s; transaction %s is kept", record->mountpoint,
                  record->name);
    }
    return txn_set_state(txn, TXN_OPEN, NULL);
}
