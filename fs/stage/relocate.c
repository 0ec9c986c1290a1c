#include "stage/relocate.h"

#include <fcntl.h>

#include "source/base.h"
#include "stage/row.h"

struct rewriter {
    const struct relocation *relocation;
    const char *snapshot;
    GHashTable *origins; /* of the workspace's directories, by id, before the move */
    GPtrArray *rows;     /* alternating keys and values, as GBytes, that replace the deleted rows */
    char old_stem[ROW_READ_STEM], new_stem[ROW_READ_STEM]; /* of the last read that moved */
};

char *relocate_apply(const struct relocation *relocation, const char *path)
{
    const char *rest = *path ? ux_path_below(path, relocation->from) : NULL;
    return rest ? g_build_filename(relocation->to, rest, NULL) : g_strdup(path);
}

static int replace(struct rewriter *rewriter, const void *key, size_t size, GString *value)
{
    g_ptr_array_add(rewriter->rows, g_bytes_new(key, size));
    g_ptr_array_add(rewriter->rows, g_string_free_to_bytes(value));
    return DB_DELETE;
}

/* The fingerprint of PATH. It is unknown unless PATH is a regular file of SIZE bytes. */
static struct fingerprint fingerprint_path(const char *path, uint64_t size)
{
    AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct fingerprint found;
    struct attr attr;

    return fd >= 0 && attr_read(fd, "", &attr, NULL) == 0 && S_ISREG(attr.mode) &&
                   attr.size == size && fingerprint_file(fd, size, &found) == 0
               ? found
               : (struct fingerprint){0};
}

/*
 * Whether the file at PATH is a copy of the one that the stage had SEEN. The contents are compared
 * if a snapshot still has the old ones, and otherwise the size and mtime are.
 */
static bool is_copy_of(const struct rewriter *rewriter, const char *path, const struct attr *now,
                       const struct attr *seen)
{
    if (!attr_same_type(seen, now) || S_ISDIR(now->mode))
        return attr_same_type(seen, now);

    g_autofree char *frozen =
        rewriter->snapshot && S_ISREG(now->mode)
            ? ux_path_join(rewriter->snapshot, ux_path_below(path, rewriter->relocation->to))
            : NULL;
    const struct fingerprint then =
        frozen ? fingerprint_path(frozen, seen->size) : (struct fingerprint){0};

    return now->size == seen->size &&
           (fingerprint_known(then) ? fingerprint_equal(then, fingerprint_path(path, now->size))
                                    : now->mtime == seen->mtime);
}

/*
 * Updates SEEN, the attributes recorded for the OLD path, to the inode that the file has after the
 * move. If the contents ARE_KNOWN, the old ctime stays, which makes a commit compare the contents
 * too.
 */
static void update_identity(const struct rewriter *rewriter, const char *old, struct attr *seen,
                            bool are_known)
{
    g_autofree char *path = relocate_apply(rewriter->relocation, old);
    struct attr now;

    if (seen->ino == attached_number(old)) {
        seen->ino = attached_number(path);
    } else if (rewriter->relocation->is_copy && seen->mode &&
               attr_read(AT_FDCWD, path, &now, NULL) == 0 &&
               is_copy_of(rewriter, path, &now, seen)) {
        seen->ino = now.ino;
        seen->btime = now.btime;
        seen->mtime = S_ISDIR(now.mode) ? seen->mtime : now.mtime;
        seen->ctime = are_known ? seen->ctime : now.ctime;
    }
}

static int rewrite_node(void *context, struct span key, struct span value)
{
    struct rewriter *rewriter = context;
    struct node_row row;

    if (value.size < sizeof row)
        return DB_KEEP;
    memcpy(&row, value.data, sizeof row);
    if (value.size != sizeof row + row.origin_size + row.xattrs_size)
        return UX_DAMAGED;

    const char *tail = (const char *)value.data + sizeof row, *xattrs = tail + row.origin_size;
    g_autofree char *old = g_strndup(tail, row.origin_size);
    if (!*old || !ux_path_below(old, rewriter->relocation->from))
        return DB_KEEP;

    g_autofree char *origin = relocate_apply(rewriter->relocation, old);
    const bool has_its_number = row.attr.ino == row.base.ino;

    update_identity(rewriter, old, &row.base, false);
    row.attr.ino = has_its_number ? row.base.ino : row.attr.ino;
    row.origin_size = strlen(origin);
    if (S_ISDIR(row.attr.mode))
        g_hash_table_insert(rewriter->origins, GSIZE_TO_POINTER(row_id(key)), g_strdup(old));

    GString *bytes = g_string_append(g_string_new_len((void *)&row, sizeof row), origin);
    return replace(rewriter, key.data, key.size,
                   g_string_append_len(bytes, xattrs, row.xattrs_size));
}

static int rewrite_name(void *context, struct span key, struct span value)
{
    struct rewriter *rewriter = context;
    const char *parent = g_hash_table_lookup(rewriter->origins, GSIZE_TO_POINTER(row_id(key)));
    struct name_row row;

    if (!parent || value.size != sizeof row)
        return DB_KEEP;
    memcpy(&row, value.data, sizeof row);

    g_autofree char *path = ux_path_join(parent, (const char *)key.data + ROW_HEAD);
    update_identity(rewriter, path, &row.replaced.attr, fingerprint_known(row.replaced.content));
    return replace(rewriter, key.data, key.size, g_string_new_len((void *)&row, sizeof row));
}

/*
 * A first read is keyed by its path. A deletion has no path in its value, so it gets the new key of
 * the version before it.
 */
static int rewrite_read(void *context, struct span key, struct span value)
{
    struct rewriter *rewriter = context;
    const char *bytes = value.data;
    g_autoptr(GString) moved = g_string_new(NULL);
    char new_key[ROW_READ_STEM + ROW_VERSION];
    struct read_row row;

    if (key.size != sizeof new_key)
        return UX_DAMAGED;
    if (value.size > sizeof row && !bytes[value.size - 1] &&
        ux_path_below(bytes + sizeof row, rewriter->relocation->from)) {
        g_autofree char *path = relocate_apply(rewriter->relocation, bytes + sizeof row);

        memcpy(&row, bytes, sizeof row);
        update_identity(rewriter, bytes + sizeof row, &row.seen.attr,
                        fingerprint_known(row.seen.content));
        g_string_append_len(moved, (void *)&row, sizeof row);
        g_string_append_len(moved, path, (gssize)strlen(path) + 1);
        memcpy(rewriter->old_stem, key.data, ROW_READ_STEM);
        row_put_read_stem(rewriter->new_stem, fingerprint_of(path, strlen(path)));
    } else if (value.size > 0 || memcmp(rewriter->old_stem, key.data, ROW_READ_STEM) != 0) {
        return DB_KEEP;
    }
    memcpy(new_key, key.data, sizeof new_key);
    memcpy(new_key, rewriter->new_stem, ROW_READ_STEM);
    return replace(rewriter, new_key, sizeof new_key, g_steal_pointer(&moved));
}

static struct span span_of(GBytes *bytes)
{
    return (struct span){g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes)};
}

int stage_relocate(struct stage *stage, const struct relocation *relocation, const char *snapshot)
{
    static const char node = ROW_NODE, name = ROW_NAME, read = ROW_READ, move = ROW_MOVE;
    g_autoptr(GHashTable) origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) rows = ux_list_of(g_bytes_unref);
    const struct span number = {&relocation->number, sizeof relocation->number};
    struct rewriter rewriter = {relocation, snapshot, origins, rows};
    OWNED(db_txn) txn = NULL;
    struct span last;

    TRY(db_begin(stage->db, true, &txn));
    if (db_get(txn, (struct span){&move, 1}, &last) == 0 && last.size == number.size &&
        memcmp(last.data, number.data, number.size) == 0)
        return 0;
    TRY(db_scan(txn, (struct span){&node, 1}, rewrite_node, &rewriter));
    TRY(db_scan(txn, (struct span){&name, 1}, rewrite_name, &rewriter));
    TRY(db_scan(txn, (struct span){&read, 1}, rewrite_read, &rewriter));
    for (unsigned i = 0; i < rows->len; i += 2)
        TRY(db_put(txn, span_of(rows->pdata[i]), span_of(rows->pdata[i + 1])));
    TRY(db_put(txn, (struct span){&move, 1}, number));
    TRY(db_commit(&txn));
    return db_sync(stage->db);
}
