/* The workspace's table of sources. A transaction uses the table as it was when its stage began. */
#include "ux/sources.h"

#include <fcntl.h>
#include <string.h>

#include "audit/writer.h"
#include "commit/plan.h"
#include "publish/publish.h"
#include "sys/tree.h"
#include "workspace/workspace.h"

#define DEFAULT_CACHE_BYTES (UINT64_C(10) << 30)

enum {
    LONGEST_PATH = 400 /* the path is a key in the catalog */
};

static int record(struct store *store, const char *step, GVariant *spec)
{
    OWNED(ux_audit) audit = audit_new_writer(store, NULL);
    json_t *fields = json_pack("{s:s, s:s*}", "step", step, "pin",
                               *spec_text(spec, "pin") ? spec_text(spec, "pin") : NULL);

    ux_json_set_bytes(fields, "target", spec_text(spec, "path"));
    ux_json_set_bytes(fields, "detail", spec_text(spec, "url"));
    return ux_audit_record(audit, UX_EVENT_SOURCE, NULL, fields);
}

static int check_place(struct store *store, const char *path)
{
    const char *below = ux_path_below(path, store->workspace);
    g_autofree char *above = g_path_get_dirname(path), *real = realpath(above, NULL);
    g_autoptr(GPtrArray) specs = NULL;
    struct attr attr;

    if (!below || !*below || strlen(below) > LONGEST_PATH)
        return ux_remedy(ux_refuse(-EINVAL,
                                   "a source goes at a path of up to %d bytes inside the workspace",
                                   LONGEST_PATH),
                         "name one such as data");
    TRY(catalog_all(store, CATALOG_SOURCE, &specs));
    EACH (GVariant, spec, specs) {
        g_autofree char *taken = ux_path_join(store->workspace, spec_text(spec, "path"));
        if (ux_path_overlaps(path, taken))
            return ux_remedy(ux_refuse(-EEXIST, "there is a source at %s already", taken),
                             "choose another path, or run `uxfs source remove` on that");
    }
    if (g_strcmp0(real, above) != 0 || !g_file_test(above, G_FILE_TEST_IS_DIR))
        return ux_remedy(ux_refuse(-ENOENT, "%s is no directory of the workspace", above),
                         "make it first");
    if (attr_find(AT_FDCWD, path, &attr) == 0 && attr.mode)
        return ux_remedy(ux_refuse(-EEXIST, "%s exists, and the source would hide it", path),
                         "choose a path that does not");
    return 0;
}

/*
 * Rules match a file's path in the view, so the built-in protections would not cover these
 * directories if they were attached as a source.
 */
static int check_directory(const struct store *store, const char *directory)
{
    g_autofree char *home = ux_path_resolve(g_get_home_dir()), *stores = store_folder();

    if (ux_path_overlaps(directory, store->workspace) || ux_path_below(home, directory) ||
        ux_path_overlaps(directory, stores) || store_contains(directory))
        return ux_remedy(ux_refuse(-EINVAL,
                                   "%s overlaps the workspace, or holds your home or a store",
                                   directory),
                         "attach a narrower directory");
    return 0;
}

/* The fetched objects that a pin names must be durable before the pin is. */
static int sync_pin(const struct store *store, GVariant *spec)
{
    return *spec_text(spec, "pin") ? TRY_AS(SYS(syncfs(store->fd)), "cannot sync %s", store->path)
                                   : 0;
}

/* Adds the source to the catalog. If SPEC is NULL, only checks that PATH is free for one. */
static int attach(struct store *store, const char *path, GVariant *spec)
{
    STORE_LOCK(store);
    TRY(check_place(store, path));
    if (!spec)
        return 0;
    TRY(record(store, "added", spec));
    return catalog_put(store, CATALOG_SOURCE, spec_text(spec, "path"), spec);
}

int ux_source_add(struct ux_workspace *workspace, const struct ux_source_options *options)
{
    struct store *store = workspace->store;
    g_autoptr(GVariant) resolved = NULL;

    TRY(attach(store, options->path, NULL));
    if (*options->url == '/')
        TRY(check_directory(store, options->url));

    const char *below = ux_path_below(options->path, store->workspace);
    g_autoptr(GVariant) spec = g_variant_ref_sink(g_variant_new_parsed(
        "{'path': <%^ay>, 'url': <%^ay>, 'write': <%b>, 'cache': <%t>, 'added': <%x>}", below,
        options->url, options->is_writable, options->cache ?: DEFAULT_CACHE_BYTES, attr_now()));
    g_autofree char *home = spec_home(spec, store->path);
    AUTO_FD lock = TRY(spec_lock(spec, store->path, signals_check));

    /* The lock's last holder may have added the same source, whose files must not be removed. */
    TRY(attach(store, options->path, NULL));
    int r = spec_resolve(spec, store->path, &resolved);
    r = r ?: sync_pin(store, resolved) ?: attach(store, options->path, resolved);
    if (r < 0)
        file_tree_remove_path(home);
    return r;
}

/* Lists the source at PATH, or all sources if PATH is NULL. Takes the store's lock. */
static int choose(struct store *store, const char *path, GPtrArray **ret)
{
    STORE_LOCK(store);
    TRY(catalog_all(store, CATALOG_SOURCE, ret));
    for (unsigned i = (*ret)->len; path && i-- > 0;)
        if (g_strcmp0(spec_text((*ret)->pdata[i], "path"), ux_path_below(path, store->workspace)) !=
            0)
            g_ptr_array_remove_index(*ret, i);
    if (path && (*ret)->len == 0)
        return ux_remedy(ux_refuse(-ENOENT, "there is no source at %s", path),
                         "`uxfs source list` shows those that there are");
    return 0;
}

static bool has_source(const struct record *transaction, GVariant *spec)
{
    EACH_ELEMENT (own, transaction->sources)
        if (spec_is_same(own, spec))
            return true;
    return false;
}

/* Returns a descriptor that holds the CHOSEN source's lock, and gives the source's current spec. */
static int lock_source(struct store *store, GVariant *chosen, GVariant **ret)
{
    AUTO_FD lock = TRY(spec_lock(chosen, store->path, signals_check));
    g_autoptr(GVariant) spec = NULL;

    STORE_LOCK(store);
    TRY(catalog_get(store, CATALOG_SOURCE, spec_text(chosen, "path"), &spec));
    if (!spec || !spec_is_same(spec, chosen))
        return ux_remedy(
            ux_refuse(-ENOENT, "source %s has just been removed", spec_text(chosen, "path")),
            "`uxfs source list` shows those that there are");
    *ret = g_steal_pointer(&spec);
    return fd_take(&lock);
}

static int detach(struct store *store, GVariant *spec)
{
    g_autoptr(GPtrArray) transactions = NULL;
    g_autoptr(GVariant) pending = NULL;

    STORE_LOCK(store);
    TRY(record_all(store, &transactions));
    EACH (const struct record, transaction, transactions)
        if (has_source(transaction, spec))
            return ux_remedy(ux_refuse(-EBUSY, "transaction %s has that source", transaction->name),
                             "commit or abort it first, unmounted");
    TRY(catalog_get(store, CATALOG_PENDING, spec_text(spec, "path"), &pending));
    if (pending)
        return ux_remedy(ux_refuse(-EBUSY, "that source has yet to get a commit"),
                         "run `uxfs source push` first, perhaps with --drop");
    TRY(record(store, "removed", spec));
    return catalog_put(store, CATALOG_SOURCE, spec_text(spec, "path"), NULL);
}

int ux_source_remove(struct ux_workspace *workspace, const char *path)
{
    struct store *store = workspace->store;
    g_autoptr(GPtrArray) specs = NULL;
    g_autoptr(GVariant) spec = NULL;

    TRY(choose(store, path, &specs));
    AUTO_FD lock = TRY(lock_source(store, specs->pdata[0], &spec));
    TRY(detach(store, spec));

    g_autofree char *home = spec_home(spec, store->path);
    return TRY_AS(file_tree_remove_path(home), "cannot remove %s", home);
}

static int update(struct store *store, GVariant *chosen)
{
    g_autoptr(GVariant) spec = NULL, resolved = NULL;
    AUTO_FD lock = TRY(lock_source(store, chosen, &spec));
    const int r = spec_resolve(spec, store->path, &resolved);

    if (r < 0) {
        const struct ux_error cause = *ux_error();
        return ux_remedy(ux_refuse(r, "source %s: %s", spec_text(spec, "path"), cause.message),
                         "%s", cause.remedy);
    }
    if (strcmp(spec_text(spec, "pin"), spec_text(resolved, "pin")) == 0)
        return 0;
    TRY(sync_pin(store, resolved));
    STORE_LOCK(store);
    TRY(record(store, "updated", resolved));
    return catalog_put(store, CATALOG_SOURCE, spec_text(spec, "path"), resolved);
}

int ux_source_update(struct ux_workspace *workspace, const char *path)
{
    g_autoptr(GPtrArray) specs = NULL;

    TRY(choose(workspace->store, path, &specs));
    EACH (GVariant, spec, specs)
        TRY(update(workspace->store, spec));
    return 0;
}

static int has_pending(struct store *store, GVariant *spec)
{
    g_autoptr(GVariant) pending = NULL;

    STORE_LOCK(store);
    TRY(catalog_get(store, CATALOG_PENDING, spec_text(spec, "path"), &pending));
    return pending != NULL;
}

/* Returns how many edits are left. Another process may have sent them while this one waited. */
static int push(struct store *store, GVariant *chosen, bool drops)
{
    g_autoptr(GVariant) spec = NULL;
    AUTO_FD lock = TRY(lock_source(store, chosen, &spec));

    if (!TRY(has_pending(store, spec)))
        return 0;
    TRY(record(store, drops ? "dropped" : "pushed", spec));
    if (!drops)
        return publish_send(store, spec_text(spec, "path"));
    STORE_LOCK(store);
    return catalog_put(store, CATALOG_PENDING, spec_text(spec, "path"), NULL);
}

int ux_source_push(struct ux_workspace *workspace, const char *path, bool drops)
{
    g_autoptr(GPtrArray) specs = NULL;
    int left = 0;

    TRY(choose(workspace->store, path, &specs));
    ux_commit_block_signals();
    EACH (GVariant, spec, specs)
        if (TRY(has_pending(workspace->store, spec)))
            left += TRY(push(workspace->store, spec, drops));
    return left;
}

static json_t *describe(GVariant *spec)
{
    json_t *object = json_pack("{s:b}", "write", spec_is_writable(spec));

    for (const char *const *key = (const char *[]){"path", "url", "pin", NULL}; *key; key++)
        ux_json_set_bytes(object, *key, *spec_text(spec, *key) ? spec_text(spec, *key) : NULL);
    return object;
}

static json_t *describe_pending(GVariant *pending, bool is_locked)
{
    uint32_t done = 0, total = 0;
    uint64_t revision = 0;

    g_variant_lookup(pending, "revision", "t", &revision);
    g_variant_lookup(pending, "done", "u", &done);
    g_variant_lookup(pending, "total", "u", &total);

    json_t *object = json_pack("{s:I, s:I, s:I}", "revision", (json_int_t)revision, "left",
                               (json_int_t)(total - done), "total", (json_int_t)total);
    ux_json_set_bytes(object, "error",
                      is_locked ? "another command is at work on that source"
                                : spec_text(pending, "error"));
    return object;
}

int ux_source_list(struct ux_workspace *workspace, json_t **ret)
{
    g_autoptr(json_t) array = json_array();
    g_autoptr(GPtrArray) specs = NULL;

    STORE_LOCK(workspace->store);
    TRY(catalog_all(workspace->store, CATALOG_SOURCE, &specs));
    EACH (GVariant, spec, specs) {
        g_autofree char *failure = spec_last_failure(spec, workspace->store->path);
        g_autoptr(GVariant) pending = NULL;

        TRY(catalog_get(workspace->store, CATALOG_PENDING, spec_text(spec, "path"), &pending));
        json_t *object = describe(spec);
        json_object_set_new(
            object, "pending",
            pending ? describe_pending(pending, spec_is_locked(spec, workspace->store->path))
                    : json_null());
        ux_json_set_bytes(object, "failure", failure);
        json_array_append_new(array, object);
    }
    *ret = g_steal_pointer(&array);
    return 0;
}

json_t *ux_revision_sources(const struct ux_revision *revision)
{
    json_t *array = json_array();

    g_autoptr(GVariant) sources =
        g_variant_lookup_value(revision->record, "sources", G_VARIANT_TYPE("aa{sv}"));
    EACH_ELEMENT (source, sources) {
        json_t *object = describe(source), *used = json_array();
        const char *path, *version;

        EACH_TUPLE (source, "used", "a(ayay)", "(^&ay^&ay)", &path, &version)
            json_array_append_new(used, ux_json_object("path", path, "version", version, NULL));
        json_object_set_new(object, "read", used);
        json_array_append_new(array, object);
    }
    return array;
}

int ux_check_rclone(void)
{
    return rclone_check_version();
}
