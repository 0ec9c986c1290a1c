/* Post-commit tasks and orphaned installs in the catalog. ux/host_action.h explains both. */
#include <fcntl.h>
#include <string.h>

#include "workspace/listing.h"
#include "workspace/workspace.h"

/* A process claims a task by locking the byte of this file whose offset is the task's id. */
#define CLAIMS "run/.duties"

void ux_postcommit_task_free(struct ux_postcommit_task *task)
{
    fd_close(&task->claim);
    g_free(task->transaction);
    g_free(task->agent);
    g_free(task->verify);
    g_free(task->variables);
    g_ptr_array_unref(task->host_actions);
    g_free(task);
}

/* Fails with -EAGAIN if the task is claimed already. */
static int claim(struct store *store, uint64_t id, struct ux_postcommit_task **ret)
{
    const struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)id, .l_len = 1};
    AUTO_FD fd = SYS(openat(store->fd, CLAIMS, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    const int r = fd < 0 ? fd : SYS(fcntl(fd, F_OFD_SETLK, &byte));

    if (r < 0)
        return ux_fail(r, "cannot lock %s/" CLAIMS, store->path);
    *ret = NEW(ux_postcommit_task, .id = id, .claim = fd_take(&fd),
               .host_actions = ux_host_actions_new());
    return 0;
}

int ux_postcommit_task_claim(struct ux_workspace *workspace, struct ux_postcommit_task **ret)
{
    return claim(workspace->store, (uint64_t)g_random_int() << 30 | g_random_int() | 1, ret);
}

static void decode_text(GVariant *stored, const char *key, char **text)
{
    const char *found = "";

    g_variant_lookup(stored, key, "^&ay", &found);
    ux_replace(text, *found ? g_strdup(found) : NULL);
}

static void decode(GVariant *stored, struct ux_postcommit_task *task)
{
    gboolean is_final = false;

    g_ptr_array_unref(task->host_actions);
    g_clear_pointer(&task->transaction, g_free);
    g_clear_pointer(&task->agent, g_free);
    task->host_actions = host_actions_decode(stored);
    g_variant_lookup(stored, "revision", "t", &task->revision);
    g_variant_lookup(stored, "transaction", "s", &task->transaction);
    g_variant_lookup(stored, "agent", "s", &task->agent);
    g_variant_lookup(stored, "final", "b", &is_final);
    decode_text(stored, "verify", &task->verify);
    decode_text(stored, "variables", &task->variables);
    task->is_final = is_final;
    task->is_recorded = true;
}

int ux_postcommit_task_read(struct ux_workspace *workspace, struct ux_postcommit_task *task)
{
    g_autoptr(GVariant) stored = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_get(workspace->store, CATALOG_POSTCOMMIT_TASK, catalog_number(task->id).text,
                    &stored));
    if (stored)
        decode(stored, task);
    return 0;
}

int ux_postcommit_task_record(struct ux_workspace *workspace, struct ux_postcommit_task *task,
                              GPtrArray *host_actions)
{
    STORE_LOCK(workspace->store);
    TRY(catalog_put(workspace->store, CATALOG_POSTCOMMIT_TASK, catalog_number(task->id).text,
                    g_variant_new_parsed("{'id': <%t>, 'errands': <%*>}", task->id,
                                         host_actions_encode(host_actions))));
    task->is_recorded = true;
    return 0;
}

int ux_postcommit_task_find_abandoned(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GPtrArray) all = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_all(workspace->store, CATALOG_POSTCOMMIT_TASK, &all));
    *ret = ux_list_of(ux_postcommit_task_free);
    EACH (GVariant, stored, all) {
        struct ux_postcommit_task *task;
        uint64_t id = 0;

        g_variant_lookup(stored, "id", "t", &id);
        if (claim(workspace->store, id, &task) < 0)
            continue;
        decode(stored, task);
        g_ptr_array_add(*ret, task);
    }
    return 0;
}

int ux_postcommit_task_end(struct ux_workspace *workspace, const struct ux_postcommit_task *task,
                           bool stands)
{
    struct catalog_edit edit = {0};

    if (!task->is_recorded)
        return 0;
    STORE_LOCK(workspace->store);
    catalog_set(&edit, CATALOG_POSTCOMMIT_TASK, catalog_number(task->id).text, NULL);
    EACH (const struct ux_host_action, action, task->host_actions)
        if (stands && ux_host_action_is_install(action))
            catalog_set(&edit, CATALOG_INSTALL, action->ticket, NULL);
    return catalog_write(workspace->store, &edit);
}

static void add_tickets(GHashTable *tickets, GPtrArray *host_actions)
{
    EACH (const struct ux_host_action, action, host_actions)
        g_hash_table_add(tickets, g_strdup(action->ticket));
}

static int find_wanted(struct store *store, GHashTable *tickets)
{
    g_autoptr(GPtrArray) records = NULL, tasks = NULL;

    TRY(record_all(store, &records));
    TRY(catalog_all(store, CATALOG_POSTCOMMIT_TASK, &tasks));
    EACH (const struct record, record, records)
        if (strcmp(workspace_transaction_state(store, record), "refused") != 0)
            add_tickets(tickets, record->host_actions);
    EACH (GVariant, task, tasks) {
        g_autoptr(GPtrArray) host_actions = host_actions_decode(task);
        add_tickets(tickets, host_actions);
    }
    return 0;
}

static void orphan_free(struct ux_orphan *orphan)
{
    g_free(orphan->transaction);
    g_free(orphan->agent);
    g_free(orphan->package);
    g_free(orphan->ticket);
    g_free(orphan);
}

/* The catalog lists installs by ticket, which is oldest first. */
int ux_orphans_find(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GHashTable) wanted = ux_table_new(NULL);
    g_autoptr(GPtrArray) installs = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_all(workspace->store, CATALOG_INSTALL, &installs));
    if (installs->len > 0)
        TRY(find_wanted(workspace->store, wanted));
    *ret = ux_list_of(orphan_free);
    EACH (GVariant, stored, installs) {
        struct ux_orphan *orphan = g_new0(struct ux_orphan, 1);

        g_variant_lookup(stored, "transaction", "s", &orphan->transaction);
        g_variant_lookup(stored, "agent", "s", &orphan->agent);
        g_variant_lookup(stored, "package", "s", &orphan->package);
        if (g_variant_lookup(stored, "ticket", "s", &orphan->ticket) &&
            !g_hash_table_contains(wanted, orphan->ticket))
            g_ptr_array_insert(*ret, 0, orphan);
        else
            orphan_free(orphan);
    }
    return 0;
}

int ux_orphan_forget(struct ux_workspace *workspace, const struct ux_orphan *orphan)
{
    STORE_LOCK(workspace->store);
    return catalog_put(workspace->store, CATALOG_INSTALL, orphan->ticket, NULL);
}
