/* Creating, opening, syncing and checking a stage, and its data files. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "stage/row.h"
#include "sys/durable.h"
#include "sys/tree.h"

/* This file appears beside the rows once a stage that began lazy has been synced. */
#define SYNCED "synced"

static const char counters_key = ROW_COUNTERS, tentative_key = ROW_TENTATIVE;

struct stage_data_name stage_data_name(struct data_file data)
{
    struct stage_data_name name;

    g_snprintf(name.text, sizeof name.text, "%" PRIu64 "-%" PRIu64, data.generation, data.id);
    return name;
}

struct data_file stage_data_parse_name(const char *name)
{
    char *end;
    const uint64_t generation = g_ascii_strtoull(name, &end, 10);

    return (struct data_file){*end ? g_ascii_strtoull(end + 1, NULL, 10) : 0, generation};
}

int stage_data_open_unshared(struct stage *stage, struct data_file data)
{
    AUTO_FD fd = TRY(stage_open_data(stage, data, O_WRONLY));
    return stage_data_is_shared(fd) ? -EMLINK : fd_take(&fd);
}

bool stage_data_is_shared(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink > 1;
}

void stage_clear_staged(struct staged *staged)
{
    g_clear_pointer(&staged->origin, g_free);
    g_clear_pointer(&staged->xattrs, g_bytes_unref);
}

static int open_parts(const char *directory, unsigned flags, struct stage **ret)
{
    g_autofree char *rows = ux_path_join(directory, "rows");
    g_autofree char *data = ux_path_join(directory, "data");
    OWNED(stage) stage = g_new0(struct stage, 1);

    stage->data = SYS(open(data, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    stage->is_lazy = flags & DB_LAZY;
    stage->recent =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    stage->recent_after = STAGE_LATEST;
    TRY(stage->data);
    TRY(db_open(rows, flags, &stage->db));
    *ret = g_steal_pointer(&stage);
    return 0;
}

int stage_create(const char *directory, bool lazy, struct stage **ret)
{
    g_autofree char *data = ux_path_join(directory, "data");

    TRY(DURABLE(mkdir(data, 0700)));
    return open_parts(directory, DB_CREATE | (lazy ? DB_LAZY : 0), ret);
}

int stage_open(const char *directory, struct stage **ret)
{
    return open_parts(directory, DB_SHARED, ret);
}

void stage_close(struct stage *stage)
{
    if (!stage)
        return;
    db_close(stage->db);
    fd_close(&stage->data);
    g_hash_table_unref(stage->recent);
    g_free(stage);
}

void stage_set_pinned(struct stage *stage, uint32_t generation)
{
    stage->pinned = generation;
}

uint32_t stage_pinned(const struct stage *stage)
{
    return stage->pinned;
}

uint64_t stage_version(struct stage *stage)
{
    return db_version(stage->db);
}

int stage_counters(struct stage *stage, struct stage_counters *ret)
{
    OWNED(db_txn) txn = NULL;
    struct span value;

    TRY(db_begin(stage->db, false, &txn));
    const int r = db_get(txn, (struct span){&counters_key, 1}, &value);
    if (r == -ENOENT) {
        *ret = (struct stage_counters){.next_id = STAGE_FIRST_ID};
        return 0;
    }
    if (TRY(r) == 0 && value.size != sizeof *ret)
        return UX_DAMAGED;
    memcpy(ret, value.data, sizeof *ret);
    return 0;
}

int row_put_counters(struct db_txn *txn, struct stage_counters counters)
{
    return db_put(txn, (struct span){&counters_key, 1}, (struct span){&counters, sizeof counters});
}

int stage_tentative(struct stage *stage, uint32_t *ret)
{
    OWNED(db_txn) txn = NULL;
    struct span value = {&(uint32_t){0}, sizeof *ret};

    TRY(db_begin(stage->db, false, &txn));
    const int r = db_get(txn, (struct span){&tentative_key, 1}, &value);
    TRY(r == -ENOENT ? 0 : r);
    if (value.size != sizeof *ret)
        return UX_DAMAGED;
    memcpy(ret, value.data, sizeof *ret);
    return 0;
}

int row_put_tentative(struct db_txn *txn, uint32_t generation)
{
    const struct span key = {&tentative_key, 1};

    return generation ? db_put(txn, key, (struct span){&generation, sizeof generation})
                      : db_delete(txn, key);
}

int stage_open_data(struct stage *stage, struct data_file data, int flags)
{
    return SYS(openat(stage->data, stage_data_name(data).text, flags | O_CLOEXEC, 0600));
}

int stage_link_data(struct stage *from, struct data_file data, struct stage *to,
                    struct data_file name)
{
    return SYS(
        linkat(from->data, stage_data_name(data).text, to->data, stage_data_name(name).text, 0));
}

void stage_remove_data(struct stage *stage, struct data_file data)
{
    unlinkat(stage->data, stage_data_name(data).text, 0);
}

int stage_rename_data(struct stage *stage, struct data_file from, struct data_file to)
{
    return SYS(
        renameat(stage->data, stage_data_name(from).text, stage->data, stage_data_name(to).text));
}

/*
 * The files are emptied and not unlinked, since they may be open. If rows still name them
 * afterwards, the stage is seen to be damaged.
 */
void stage_free_newer(struct stage *stage, uint32_t generation)
{
    g_autoptr(GPtrArray) files = NULL;

    if (file_list(stage->data, &files) < 0)
        return;
    EACH (struct listed, file, files) {
        const struct data_file data = stage_data_parse_name(file->name);
        AUTO_FD fd = data.generation > generation ? stage_data_open_unshared(stage, data) : -1;

        if (fd >= 0)
            (void)SYS(ftruncate(fd, 0));
    }
    stage_settle_space(stage);
}

void stage_destroy(const char *directory)
{
    g_autofree char *rows = ux_path_join(directory, "rows");
    g_autofree char *path = ux_path_join(directory, "data");
    AUTO_FD emptied = open(rows, O_WRONLY | O_TRUNC | O_CLOEXEC);
    AUTO_FD data = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (data >= 0)
        stage_free_newer(&(struct stage){.data = data}, 0);
}

int stage_sync(struct stage *stage, uint32_t generation)
{
    static const char *const directories[] = {".", "..", "../.."};
    AUTO(durable_barrier_clear) struct barrier barrier = {0};
    g_autoptr(GPtrArray) files = NULL;

    TRY(file_list(stage->data, &files));
    EACH (struct listed, file, files) {
        if (stage_data_parse_name(file->name).generation <= generation)
            continue;
        AUTO_FD fd = ux_path_open(stage->data, file->name, O_RDONLY);
        if (fd != -ENOENT) /* a view may remove a file that no row names */
            TRY(durable_barrier_add(&barrier, TRY(fd)));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        AUTO_FD fd = TRY(SYS(openat(stage->data, directories[i], O_RDONLY | O_CLOEXEC)));
        TRY(durable_barrier_add(&barrier, fd));
    }
    TRY(durable_barrier_wait(&barrier));
    TRY(db_sync(stage->db));
    stage->is_lazy = false;
    return 0;
}

bool stage_is_lazy(const struct stage *stage)
{
    return stage->is_lazy;
}

int stage_note_synced(struct stage *stage)
{
    AUTO_FD directory = TRY(SYS(openat(stage->data, "..", O_RDONLY | O_CLOEXEC)));
    AUTO_FD note = TRY(DURABLE(openat(directory, SYNCED, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));

    return DURABLE(fsync(directory));
}

bool stage_was_synced(const char *directory)
{
    g_autofree char *path = ux_path_join(directory, SYNCED);
    return SYS(access(path, F_OK)) != -ENOENT;
}

int stage_trim(struct stage *stage)
{
    return db_trim(stage->db);
}

int stage_statfs(struct stage *stage, struct statvfs *ret)
{
    return SYS(fstatvfs(stage->data, ret));
}

int stage_disk_space(struct stage *stage, struct disk_space *ret)
{
    return file_disk_space(stage->data, ret);
}

void stage_settle_space(struct stage *stage)
{
    file_settle_space(stage->data);
}

void stage_remove(int directory)
{
    static const char *const parts[] = {"data", "rows-lock", "rows"};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        file_tree_remove(directory, parts[i]);
}

uint64_t stage_rows_size(struct stage *stage)
{
    return db_size(stage->db);
}

uint64_t stage_size(const char *directory)
{
    g_autofree char *rows = ux_path_join(directory, "rows"),
                    *path = ux_path_join(directory, "data");
    AUTO_FD data = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) files = NULL;
    struct attr attr;
    uint64_t blocks = attr_read(AT_FDCWD, rows, &attr, NULL) == 0 ? attr.blocks : 0;

    if (data >= 0 && file_list(data, &files) == 0)
        EACH (const struct listed, file, files)
            blocks += attr_read(data, file->name, &attr, NULL) == 0 ? attr.blocks : 0;
    return blocks * 512;
}

struct check {
    struct stage *stage;
    uint32_t generation;
};

static int check_contents(void *context, uint64_t id, const struct attr *attr,
                          struct staged *staged)
{
    const struct check *check = context;
    g_autoptr(GBytes) bytes = NULL;
    struct attr file;

    stage_clear_staged(staged);
    if (staged->content == CONTENT_BASE || S_ISDIR(attr->mode) || attr->nlink == 0)
        return 0;
    if (staged->content == CONTENT_FILE) {
        TRY(attr_find(check->stage->data, stage_data_name(staged->data).text, &file));
        return S_ISREG(file.mode) && file.size >= attr->size ? 0 : UX_DAMAGED;
    }
    TRY(stage_read_inline(check->stage, check->generation, id, &bytes));
    return g_bytes_get_size(bytes) == attr->size ? 0 : UX_DAMAGED;
}

int stage_verify_counters(struct stage *stage)
{
    return db_verify_keys(stage->db, (const char[]){counters_key, tentative_key, '\0'});
}

int stage_verify(struct stage *stage, uint32_t generation)
{
    TRY(db_verify(stage->db));
    return stage_load(stage, generation, &(struct stage_visitor){.node = check_contents},
                      &(struct check){stage, generation});
}
