#include "store/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "sys/attr.h"
#include "sys/files.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

enum {
    LONGEST_NAME = 64
};

static const struct {
    const char *key;
    size_t offset;
} strings[] = {
    {"name", offsetof(struct record, name)},
    {"snapshot", offsetof(struct record, snapshot)},
    {"why-live", offsetof(struct record, why_live)},
    {"annex", offsetof(struct record, annex)},
    {"mountpoint", offsetof(struct record, mountpoint)},
    {"command", offsetof(struct record, command)},
    {"boot", offsetof(struct record, boot)},
    {"kept-root", offsetof(struct record, kept_root)},
};

static char **string_of(const struct record *record, size_t i)
{
    return G_STRUCT_MEMBER_P(record, strings[i].offset);
}

static const char *name_fault(const char *name)
{
    size_t length = strlen(name);

    if (strchr(name, '/'))
        return "it has a slash";
    if (length == 0 || length > LONGEST_NAME)
        return length ? "it is too long" : "it is empty";
    if (!g_ascii_isalnum(name[0]))
        return "it does not start with a letter or a digit";
    if (strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-") != length)
        return "it has a character that names cannot have";
    if (strstr(name, "..") ||
        (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, G_CSET_DIGITS)]))
        return "it would be taken for a revision";
    return NULL;
}

int record_check_name(const char *name)
{
    const char *fault = name_fault(name);

    if (!fault)
        return 0;
    return ux_remedy(ux_refuse(-EINVAL, "'%.80s' cannot name a transaction: %s", name, fault),
                     "use up to %d letters, digits, '.', '_' and '-', as in fix-login",
                     LONGEST_NAME);
}

static void savepoint_free(void *savepoint)
{
    g_free(((struct savepoint *)savepoint)->label);
    g_free(savepoint);
}

const struct savepoint *record_find_savepoint(const struct record *record, const char *label)
{
    EACH (const struct savepoint, savepoint, record->savepoints)
        if (strcmp(savepoint->label, label) == 0)
            return savepoint;
    return NULL;
}

static void append_savepoint(struct record *record, const char *label, uint32_t generation,
                             uint32_t errands)
{
    const struct savepoint savepoint = {g_strdup(label), generation, errands};
    g_ptr_array_add(record->savepoints, g_memdup2(&savepoint, sizeof savepoint));
}

void record_add_savepoint(struct record *record, const char *label, uint32_t generation)
{
    g_ptr_array_remove(record->savepoints, (void *)record_find_savepoint(record, label));
    append_savepoint(record, label, generation, record->errands->len);
}

uint32_t record_newest_savepoint(const struct record *record)
{
    const GPtrArray *all = record->savepoints;
    return all->len ? ((struct savepoint *)all->pdata[all->len - 1])->generation : 0;
}

void record_forget_errands(struct record *record, unsigned kept)
{
    g_ptr_array_set_size(record->errands, (int)MIN(kept, record->errands->len));
    EACH (struct savepoint, savepoint, record->savepoints)
        savepoint->errands = MIN(savepoint->errands, kept);
}

bool record_rewind(struct record *record, const struct savepoint *last)
{
    const unsigned count = record->savepoints->len + record->errands->len;
    unsigned index = 0;

    g_ptr_array_find(record->savepoints, last, &index);
    g_ptr_array_set_size(record->savepoints, (int)index + 1);
    record_forget_errands(record, last->errands);
    return record->savepoints->len + record->errands->len < count;
}

void record_forget_savepoints(struct record *record, uint32_t generation)
{
    while (record_newest_savepoint(record) > generation)
        g_ptr_array_remove_index(record->savepoints, record->savepoints->len - 1);
}

static void decode_savepoints(struct record *record, GVariant *stored)
{
    g_autoptr(GVariantIter) list = NULL;
    const char *label;
    uint32_t generation, errands;

    record->savepoints = g_ptr_array_new_with_free_func(savepoint_free);
    g_variant_lookup(stored, "savepoints", "a(ayuu)", &list);
    while (list && g_variant_iter_next(list, "(^&ayuu)", &label, &generation, &errands))
        append_savepoint(record, label, generation, errands);
}

static GVariant *encode_savepoints(const struct record *record)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayuu)"));
    EACH (const struct savepoint, savepoint, record->savepoints)
        g_variant_builder_add(&list, "(^ayuu)", savepoint->label, savepoint->generation,
                              savepoint->errands);
    return g_variant_builder_end(&list);
}

static struct record *decode(GVariant *stored)
{
    struct record *record = g_new0(struct record, 1);
    gboolean interrupted = false;

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (!g_variant_lookup(stored, strings[i].key, "^ay", string_of(record, i)))
            *string_of(record, i) = g_strdup("");
    g_variant_lookup(stored, "stage", "t", &record->stage);
    g_variant_lookup(stored, "begun", "x", &record->begun);
    g_variant_lookup(stored, "durable", "u", &record->durable);
    g_variant_lookup(stored, "interrupted", "b", &interrupted);
    record->charter = g_variant_lookup_value(stored, "charter", G_VARIANT_TYPE_VARDICT);
    record->sources = g_variant_lookup_value(stored, "sources", G_VARIANT_TYPE("aa{sv}"));
    record->pins = record->stage;
    if (!g_variant_lookup(stored, "kept", "^aay", &record->kept))
        record->kept = g_new0(char *, 1);
    decode_savepoints(record, stored);
    record->errands = errands_decode(stored);
    record->interrupted = interrupted;
    return record;
}

struct record *record_new(const char *name)
{
    g_autoptr(GVariant) stored = g_variant_ref_sink(
        g_variant_new_parsed("{'name': <%^ay>, 'begun': <%x>}", name, attr_now()));
    return decode(stored);
}

void record_free(struct record *record)
{
    if (!record)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(*string_of(record, i));
    g_clear_pointer(&record->charter, g_variant_unref);
    g_clear_pointer(&record->sources, g_variant_unref);
    g_strfreev(record->kept);
    g_ptr_array_unref(record->savepoints);
    g_ptr_array_unref(record->errands);
    g_free(record);
}

int record_get(struct store *store, const char *name, struct record **ret)
{
    g_autoptr(GVariant) stored = NULL;

    TRY(catalog_get(store, CATALOG_TRANSACTION, name, &stored));
    *ret = stored ? decode(stored) : NULL;
    return 0;
}

int record_all(struct store *store, GPtrArray **ret)
{
    g_autoptr(GPtrArray) all = NULL;

    TRY(catalog_all(store, CATALOG_TRANSACTION, &all));
    *ret = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    EACH (GVariant, stored, all)
        g_ptr_array_add(*ret, decode(stored));
    return 0;
}

void record_set(struct catalog_edit *edit, const struct record *record)
{
    GVariantDict fields;

    g_variant_dict_init(&fields, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_variant_dict_insert(&fields, strings[i].key, "^ay", *string_of(record, i));
    g_variant_dict_insert(&fields, "stage", "t", record->stage);
    g_variant_dict_insert(&fields, "begun", "x", record->begun);
    g_variant_dict_insert(&fields, "durable", "u", record->durable);
    g_variant_dict_insert(&fields, "interrupted", "b", record->interrupted);
    g_variant_dict_insert(&fields, "kept", "^aay", record->kept);
    g_variant_dict_insert_value(&fields, "savepoints", encode_savepoints(record));
    g_variant_dict_insert_value(&fields, "errands", errands_encode(record->errands));
    if (record->charter)
        g_variant_dict_insert_value(&fields, "charter", record->charter);
    if (record->sources)
        g_variant_dict_insert_value(&fields, "sources", record->sources);
    catalog_set(edit, CATALOG_TRANSACTION, record->name, g_variant_dict_end(&fields));
}

int record_put(struct store *store, const struct record *record)
{
    struct catalog_edit edit = {0};

    record_set(&edit, record);
    return catalog_write(store, &edit);
}

char *record_stage_path(const struct store *store, uint64_t stage)
{
    return g_strdup_printf("%s/stages/%" PRIu64, store->path, stage);
}

int record_claim(struct store *store, const char *name, bool alone)
{
    g_autofree char *path = g_strdup_printf("run/%s.lock", name);
    AUTO_FD fd = ux_path_open(store->fd, path, O_RDWR | O_CREAT);
    int r = fd < 0 ? fd : SYS(flock(fd, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB));

    if (r == -EWOULDBLOCK)
        return -EBUSY;
    return r < 0 ? store_fail(store, r, path) : fd_take(&fd);
}

bool record_is_claimed(struct store *store, const char *name)
{
    AUTO_FD claim = record_claim(store, name, true);
    return claim < 0;
}

char *record_socket_path(const struct store *store, const char *name)
{
    return g_strdup_printf("%s/run/%s.sock", fd_path(store->fd).text, name);
}

void record_drop_claim(struct store *store, const char *name)
{
    g_autofree char *lock = g_strdup_printf("run/%s.lock", name);
    g_autofree char *socket = record_socket_path(store, name);

    unlink(socket);
    unlinkat(store->fd, lock, 0);
}
