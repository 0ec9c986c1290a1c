/*
 * A guest is a second mount of a view that is being served: a running job's, shown on the host. Its
 * kernel caches nothing, and so needs no notices. What it changes is dropped from the caches of the
 * first mount, the host, before the call returns. The watchers on each mount hear of the others'
 * changes.
 */

#include "fuse/internal.h"

void guests_on_event(void *context, const struct view_event *event)
{
    struct session *host = context;

    if (host->changer != host)
        announcer_add(host, event);
    EACH (struct session, guest, host->guests)
        if (host->changer != guest)
            announcer_add(guest, event);
}

void guests_pass_on(struct session *session, uint64_t id, const char *name, enum ux_touch touch)
{
    struct session *host = session->host ?: session;
    const enum view_event_kind kind = touch == UX_TOUCH_REMOVED ? VIEW_REMOVED
                                      : name                    ? VIEW_CREATED
                                                                : VIEW_CHANGED;

    if (host->guests->len == 0)
        return;
    host->changer = session;
    view_report_change(session->view, kind, id, name, session->host != NULL);
    host->changer = NULL;
    if (session->host)
        notifier_await(host);
}

void guests_count_lookups(struct session *session, uint64_t id, int64_t count)
{
    void *key = GSIZE_TO_POINTER(id);

    if (!session->lookups || !id)
        return;
    count += (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(session->lookups, key));
    if (count > 0)
        g_hash_table_insert(session->lookups, key, GSIZE_TO_POINTER(count));
    else
        g_hash_table_remove(session->lookups, key);
}

void guests_join(struct session *guest)
{
    guest->lookups = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(guest->host->guests, guest);
}

/* An unmount does not forget what was looked up. */
void guests_leave(struct session *guest)
{
    g_autoptr(GHashTable) lookups = g_steal_pointer(&guest->lookups);

    if (!g_ptr_array_remove(guest->host->guests, guest))
        return;
    EACH_IN_TABLE (void, id, void, count, lookups)
        view_forget(guest->view, GPOINTER_TO_SIZE(id), GPOINTER_TO_SIZE(count));
}
