/*
 * Records and sends pending edits. A source has at most one revision pending, so the catalog's
 * records are keyed by the source's path.
 */
#include "publish/publish.h"

#include <inttypes.h>
#include <string.h>

#include "revision/record.h"
#include "store/record.h"
#include "sys/signals.h"
#include "sys/tree.h"

int publish_take_out(struct image *image, GPtrArray **ret)
{
    *ret = g_ptr_array_new();
    EACH (const struct source, source, base_attached(image->base)) {
        struct image_name *name = image_name_at(image, source->path);
        if (name && g_tree_remove(name->parent->names, name->name))
            g_ptr_array_add(*ret, name);
    }
    return (*ret)->len > 0 ? image_survey(image) : 0;
}

int publish_put_back(struct image *image, GPtrArray *names)
{
    EACH (struct image_name, name, names)
        g_tree_insert(name->parent->names, name->name, name);
    return names->len > 0 ? image_survey(image) : 0;
}

static void set_pending(struct catalog_edit *edit, const char *path, uint64_t revision,
                        uint32_t done, uint32_t total, const char *error)
{
    catalog_set(edit, CATALOG_PENDING, path,
                done == total ? NULL
                              : g_variant_new_parsed("{'path': <%^ay>, 'revision': <%t>, 'done': "
                                                     "<%u>, 'total': <%u>, 'error': <%^ay>}",
                                                     path, revision, done, total, error));
}

void publish_add_pending(struct catalog_edit *edit, uint64_t revision,
                         const struct publication *publication)
{
    EACH_ELEMENT (source, publication->sources) {
        g_autoptr(GVariant) edits = g_variant_lookup_value(source, "edits", NULL);

        if (g_variant_n_children(edits) > 0)
            set_pending(edit, spec_text(source, "path"), revision, 0, g_variant_n_children(edits),
                        "it was cut short");
    }
}

int publish_is_pending(struct store *store, uint64_t revision)
{
    g_autoptr(GPtrArray) all = NULL;
    uint64_t number;

    TRY(catalog_all(store, CATALOG_PENDING, &all));
    EACH (GVariant, pending, all)
        if (g_variant_lookup(pending, "revision", "t", &number) && number == revision)
            return true;
    return false;
}

static GVariant *find_source(GVariant *record, const char *path)
{
    g_autoptr(GVariant) sources =
        g_variant_lookup_value(record, "sources", G_VARIANT_TYPE("aa{sv}"));

    EACH_ELEMENT (source, sources)
        if (strcmp(spec_text(source, "path"), path) == 0)
            return g_variant_ref(source);
    return NULL;
}

static char *message_of(GVariant *record, uint64_t revision)
{
    const char *agent = spec_text(record, "agent");

    if (*spec_text(record, "message"))
        return g_strdup(spec_text(record, "message"));
    return g_strdup_printf("Publish r%" PRIu64 "%s%s", revision, *agent ? ", by agent " : "",
                           agent);
}

/* What is pending for one source. gc never removes a revision that is pending. */
struct delivery {
    GVariant *spec, *source;
    char *message;
    uint64_t revision; /* 0 if nothing is pending */
    uint32_t done;
};

static void delivery_clear(struct delivery *delivery)
{
    g_clear_pointer(&delivery->spec, g_variant_unref);
    g_clear_pointer(&delivery->source, g_variant_unref);
    g_free(delivery->message);
}

static int delivery_load(struct store *store, const char *path, struct delivery *ret)
{
    g_autoptr(GVariant) pending = NULL, record = NULL;

    STORE_LOCK(store);
    TRY(catalog_get(store, CATALOG_PENDING, path, &pending));
    if (!pending)
        return 0;
    g_variant_lookup(pending, "revision", "t", &ret->revision);
    g_variant_lookup(pending, "done", "u", &ret->done);
    TRY(revision_get(store, ret->revision, &record));
    TRY(catalog_get(store, CATALOG_SOURCE, path, &ret->spec));
    ret->source = find_source(record, path);
    ret->message = message_of(record, ret->revision);
    return ret->source && ret->spec ? 0 : store_fail(store, UX_DAMAGED, "a revision");
}

int publish_send(struct store *store, const char *path)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    AUTO(delivery_clear) struct delivery delivery = {0};
    g_autofree char *pin = NULL;

    TRY(delivery_load(store, path, &delivery));
    if (!delivery.revision)
        return 0;

    g_autoptr(GArray) edits = outgoing_edits(store, delivery.revision, delivery.source);
    const int r = remote_send(delivery.spec, store->path, edits, delivery.message, signals_check,
                              &delivery.done, &pin);

    set_pending(&edit, path, delivery.revision, delivery.done, edits->len,
                r < 0 ? ux_error()->message : "");
    if (pin)
        catalog_set(&edit, CATALOG_SOURCE, path, spec_with(delivery.spec, "pin", pin));
    STORE_LOCK(store);
    TRY(catalog_write(store, &edit));
    return (int)(edits->len - delivery.done);
}

/* Returns how many edits are left. */
static int send_locked_sources(struct store *store, const struct prefetch *prefetch)
{
    g_autoptr(GPtrArray) specs = prefetch_locked(prefetch);
    int left = 0;

    EACH (GVariant, spec, specs)
        left += TRY(publish_send(store, spec_text(spec, "path")));
    return left;
}

static int step_offline(struct store *store, struct prefetch *prefetch, publish_step *step,
                        void *context)
{
    STORE_LOCK(store);
    prefetch_go_offline(prefetch);
    const int r = step(context);
    prefetch_go_online();
    return r;
}

/* The loop ends, because nothing is requested twice while its source stays locked. */
static int run_until_fetched(struct store *store, bool sends, publish_step *step, void *context,
                             struct ux_commit_result *result)
{
    OWNED(prefetch) prefetch = prefetch_new(store->path, signals_check);
    int r;

    while (
        ((r = step_offline(store, prefetch, step, context)) < 0 || ux_commit_was_stopped(result)) &&
        !result->revision && prefetch_has_requests(prefetch)) {
        ux_commit_result_clear(result);
        *result = (struct ux_commit_result){0};
        /* Earlier commits' pending edits go first, since they change what is to be fetched. */
        if (TRY(prefetch_lock(prefetch)) && sends)
            TRY(send_locked_sources(store, prefetch));
        TRY(prefetch_fetch(prefetch));
    }
    if (r < 0 || !result->pending)
        return r;

    /* The revision stands even if sending fails. */
    const int left = send_locked_sources(store, prefetch);
    if (left < 0)
        ux_warn("%s", ux_error()->message);
    else
        result->pending = left;
    return r;
}

int publish_run(struct store *store, publish_step *step, void *context,
                struct ux_commit_result *result)
{
    return run_until_fetched(store, true, step, context, result);
}

int publish_dry_run(struct store *store, publish_step *step, void *context,
                    struct ux_commit_result *result)
{
    return run_until_fetched(store, false, step, context, result);
}

/*
 * Requests PATH and each name below it, both in the directory that is there now and in one that was
 * deleted.
 */
static void request_rows(const struct image *image, const struct source *source,
                         const struct image_name *name, const char *path)
{
    const struct image_node *old = g_hash_table_lookup(image->origins, path);
    const struct image_node *nodes[] = {name->node, old == name->node ? NULL : old};

    prefetch_request(remote_spec(source->attached), ux_path_below(path, source->path));
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        if (!nodes[i] || !nodes[i]->names)
            continue;
        EACH_IN_TREE (const struct image_name, row, nodes[i]->names) {
            g_autofree char *below = ux_path_join(path, row->name);
            request_rows(image, source, row, below);
        }
    }
}

/*
 * The change list may also read the versions that the transaction saw. Making it once requests
 * those too.
 */
int publish_request(struct image *image)
{
    OWNED(ux_changes) changes = NULL;
    bool any = false;

    EACH (const struct source, source, base_attached(image->base)) {
        const struct image_name *name = image_name_at(image, source->path);

        if (name)
            request_rows(image, source, name, source->path);
        any |= name != NULL;
    }
    TRY(prefetch_check());
    if (any)
        TRY(diff_list(image, &changes));
    return prefetch_check();
}

int publish_check_not_pending(struct store *store, const struct image *image)
{
    EACH (const struct source, source, base_attached(image->base)) {
        const char *path = spec_text(remote_spec(source->attached), "path");
        g_autoptr(GVariant) pending = NULL;

        TRY(catalog_get(store, CATALOG_PENDING, path, &pending));
        if (pending && image_name_at(image, source->path))
            return ux_remedy(ux_refuse(-EBUSY, "source %s has yet to get an earlier commit: %s",
                                       path, spec_text(pending, "error")),
                             "finish that with `uxfs source push`, or give it up with `uxfs source "
                             "push --drop`");
    }
    return prefetch_check();
}
