/* Errands, from the run that asks for one to the end of its duty. */
#include <fcntl.h>
#include <string.h>

#include "daemon/control.h"
#include "daemon/server.h"
#include "policy/charter.h"

/* A duty is claimed by a lock on the byte of this file that its id numbers. */
#define CLAIMS "run/.duties"

GPtrArray *ux_server_errands(const struct ux_server *server)
{
    return server->txn->record->errands;
}

bool ux_server_has_work(const struct ux_server *server)
{
    return server->has_work || server->txn->record->errands->len > 0;
}

const char *ux_server_agent(const struct ux_server *server)
{
    return server->txn->record->charter ? charter_agent(server->txn->record->charter) : "";
}

int ux_server_add_errand(struct ux_server *server, const struct ux_errand *errand)
{
    struct record *record = server->txn->record;
    struct catalog_edit edit = {0};

    STORE_LOCK(server->store);
    ux_errands_add(record->errands, errand);
    record_set(&edit, record);
    if (ux_errand_is_install(errand))
        catalog_set(&edit, CATALOG_INSTALL, errand->ticket,
                    g_variant_new_parsed(
                        "{'transaction': <%s>, 'agent': <%s>, 'package': <%s>, 'ticket': <%s>}",
                        record->name, ux_server_agent(server), errand->target, errand->ticket));

    const int r = catalog_write(server->store, &edit);
    if (r < 0)
        record_forget_errands(record, record->errands->len - 1);
    return r;
}

/* It stays in the list, where savepoints count it, and is passed over for having no record. */
int ux_server_remove_install(struct ux_server *server, const char *ticket)
{
    STORE_LOCK(server->store);
    return catalog_put(server->store, CATALOG_INSTALL, ticket, NULL);
}

GPtrArray *errands_standing(struct store *store, const struct record *record)
{
    GPtrArray *standing = ux_errands_new();

    EACH (const struct ux_errand, errand, record->errands) {
        g_autoptr(GVariant) install = NULL;
        if (!ux_errand_is_install(errand) ||
            (catalog_get(store, CATALOG_INSTALL, errand->ticket, &install) == 0 && install))
            ux_errands_add(standing, errand);
    }
    return standing;
}

void ux_duty_free(struct ux_duty *duty)
{
    fd_close(&duty->claim);
    g_free(duty->transaction);
    g_free(duty->agent);
    g_free(duty->verify);
    g_free(duty->variables);
    g_ptr_array_unref(duty->errands);
    g_free(duty);
}

/* -EAGAIN if someone has it. */
static int claim(struct store *store, uint64_t id, struct ux_duty **ret)
{
    const struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)id, .l_len = 1};
    AUTO_FD fd = SYS(openat(store->fd, CLAIMS, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    const int r = fd < 0 ? fd : SYS(fcntl(fd, F_OFD_SETLK, &byte));

    if (r < 0)
        return ux_fail(r, "cannot lock %s/" CLAIMS, store->path);
    *ret = g_new(struct ux_duty, 1);
    **ret = (struct ux_duty){.id = id, .claim = fd_take(&fd), .errands = ux_errands_new()};
    return 0;
}

int ux_duty_claim(struct ux_workspace *workspace, struct ux_duty **ret)
{
    return claim(workspace->store, (uint64_t)g_random_int() << 30 | g_random_int() | 1, ret);
}

static void decode_text(GVariant *stored, const char *key, char **text)
{
    g_free(*text);
    *text = g_strdup(control_text(stored, key));
}

static void decode(GVariant *stored, struct ux_duty *duty)
{
    gboolean is_final = false;

    g_ptr_array_unref(duty->errands);
    g_clear_pointer(&duty->transaction, g_free);
    g_clear_pointer(&duty->agent, g_free);
    duty->errands = errands_decode(stored);
    g_variant_lookup(stored, "revision", "t", &duty->revision);
    g_variant_lookup(stored, "transaction", "s", &duty->transaction);
    g_variant_lookup(stored, "agent", "s", &duty->agent);
    g_variant_lookup(stored, "final", "b", &is_final);
    decode_text(stored, "verify", &duty->verify);
    decode_text(stored, "variables", &duty->variables);
    duty->is_final = is_final;
    duty->is_recorded = true;
}

int ux_duty_read(struct ux_workspace *workspace, struct ux_duty *duty)
{
    g_autoptr(GVariant) stored = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_get(workspace->store, CATALOG_DUTY, catalog_number(duty->id).text, &stored));
    if (stored)
        decode(stored, duty);
    return 0;
}

int ux_duty_record(struct ux_workspace *workspace, struct ux_duty *duty, GPtrArray *errands)
{
    struct catalog_edit edit = {0};

    STORE_LOCK(workspace->store);
    catalog_set(
        &edit, CATALOG_DUTY, catalog_number(duty->id).text,
        g_variant_new_parsed("{'id': <%t>, 'errands': <%*>}", duty->id, errands_encode(errands)));
    TRY(catalog_write(workspace->store, &edit));
    duty->is_recorded = true;
    return 0;
}

int ux_duty_find_abandoned(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GPtrArray) all = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_all(workspace->store, CATALOG_DUTY, &all));
    *ret = g_ptr_array_new_with_free_func((GDestroyNotify)ux_duty_free);
    EACH (GVariant, stored, all) {
        struct ux_duty *duty;
        uint64_t id = 0;

        g_variant_lookup(stored, "id", "t", &id);
        if (claim(workspace->store, id, &duty) < 0)
            continue;
        decode(stored, duty);
        g_ptr_array_add(*ret, duty);
    }
    return 0;
}

int ux_duty_end(struct ux_workspace *workspace, const struct ux_duty *duty, bool stands)
{
    struct catalog_edit edit = {0};

    if (!duty->is_recorded)
        return 0;
    STORE_LOCK(workspace->store);
    catalog_set(&edit, CATALOG_DUTY, catalog_number(duty->id).text, NULL);
    EACH (const struct ux_errand, errand, duty->errands)
        if (stands && ux_errand_is_install(errand))
            catalog_set(&edit, CATALOG_INSTALL, errand->ticket, NULL);
    return catalog_write(workspace->store, &edit);
}

static void add_tickets(GHashTable *tickets, GPtrArray *errands)
{
    EACH (const struct ux_errand, errand, errands)
        g_hash_table_add(tickets, g_strdup(errand->ticket));
}

static int find_wanted(struct store *store, GHashTable *tickets)
{
    g_autoptr(GPtrArray) records = NULL, duties = NULL;

    TRY(record_all(store, &records));
    TRY(catalog_all(store, CATALOG_DUTY, &duties));
    EACH (const struct record, record, records)
        if (strcmp(transaction_state(store, record), "refused") != 0)
            add_tickets(tickets, record->errands);
    EACH (GVariant, duty, duties) {
        g_autoptr(GPtrArray) errands = errands_decode(duty);
        add_tickets(tickets, errands);
    }
    return 0;
}

static void orphan_free(void *pointer)
{
    struct ux_orphan *orphan = pointer;

    g_free(orphan->transaction);
    g_free(orphan->agent);
    g_free(orphan->package);
    g_free(orphan->ticket);
    g_free(orphan);
}

/* Tickets sort by their age. */
int ux_orphans_find(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) installs = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_all(workspace->store, CATALOG_INSTALL, &installs));
    if (installs->len > 0)
        TRY(find_wanted(workspace->store, wanted));
    *ret = g_ptr_array_new_with_free_func(orphan_free);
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
