/* What remotes have yet to get. A source has at most one revision pending, so a record goes by its
 * path. */
#include "commit/publish.h"

#include <inttypes.h>
#include <string.h>

#include "commit/revision.h"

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
    for (size_t i = 0; publication->sources && i < g_variant_n_children(publication->sources);
         i++) {
        g_autoptr(GVariant) source = g_variant_get_child_value(publication->sources, i);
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
    g_autoptr(GVariantIter) sources = NULL;
    GVariant *source = NULL;

    g_variant_lookup(record, "sources", "aa{sv}", &sources);
    while (sources && (source = g_variant_iter_next_value(sources)) &&
           strcmp(spec_text(source, "path"), path) != 0)
        g_variant_unref(source);
    return source;
}

static char *message_of(GVariant *record, uint64_t revision)
{
    const char *agent = spec_text(record, "agent");

    if (*spec_text(record, "message"))
        return g_strdup(spec_text(record, "message"));
    return g_strdup_printf("Publish r%" PRIu64 "%s%s", revision, *agent ? ", by agent " : "",
                           agent);
}

/* Returns how many edits are left. */
static int send_pending(struct store *store, GVariant *pending)
{
    const char *path = spec_text(pending, "path");
    g_autoptr(GVariant) record = NULL, spec = NULL;
    struct catalog_edit edit = {0};
    g_autofree char *pin = NULL;
    uint64_t revision = 0;
    uint32_t done = 0;

    g_variant_lookup(pending, "revision", "t", &revision);
    g_variant_lookup(pending, "done", "u", &done);
    TRY(revision_get(store, revision, &record));
    TRY(catalog_get(store, CATALOG_SOURCE, path, &spec));

    g_autoptr(GVariant) source = find_source(record, path);
    if (!source || !spec)
        return store_fail(store, -EBADMSG, "a revision");

    g_autoptr(GArray) edits = outgoing_edits(store, revision, source);
    g_autofree char *message = message_of(record, revision);
    const int r = remote_send(spec, store->path, edits, message, signals_check, &done, &pin);

    set_pending(&edit, path, revision, done, edits->len, r < 0 ? ux_error()->message : "");
    if (pin)
        catalog_set(&edit, CATALOG_SOURCE, path, spec_with(spec, "pin", pin));
    TRY(catalog_write(store, &edit));
    return (int)(edits->len - done);
}

int publish_send(struct store *store, const char *path)
{
    g_autoptr(GPtrArray) all = NULL;
    int left = 0;

    TRY(catalog_all(store, CATALOG_PENDING, &all));
    EACH (GVariant, pending, all)
        if (!path || strcmp(path, spec_text(pending, "path")) == 0)
            left += TRY(send_pending(store, pending));
    return left;
}

int publish_clear_way(struct store *store, const struct image *image)
{
    EACH (const struct source, source, base_attached(image->base)) {
        const char *path = spec_text(remote_spec(source->attached), "path");

        if (image_name_at(image, source->path) && TRY(publish_send(store, path)) > 0)
            return ux_remedy(ux_refuse(-EBUSY, "source %s has yet to get an earlier commit: %s",
                                       path, ux_error()->message),
                             "finish that with `uxfs source push`, or give it up with `uxfs source "
                             "push --drop`");
    }
    return 0;
}
