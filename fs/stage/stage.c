/* A stage's life, and its data files. */
#include <fcntl.h>
#include <inttypes.h>

#include "stage/row.h"
#include "sys/durable.h"
#include "ux/path.h"
#include "ux/scope.h"

static const char counters_key = ROW_COUNTERS;

struct data_name {
    char text[48];
};

static struct data_name data_name(struct data_file data)
{
    struct data_name name;

    g_snprintf(name.text, sizeof name.text, "%" PRIu64 "-%" PRIu64, data.generation, data.id);
    return name;
}

static uint64_t data_generation(const char *name)
{
    return g_ascii_strtoull(name, NULL, 10);
}

void staged_clear(struct staged *staged)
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

int stage_open(const char *directory, bool lazy, struct stage **ret)
{
    return open_parts(directory, lazy ? DB_LAZY : 0, ret);
}

void stage_close(struct stage *stage)
{
    if (!stage)
        return;
    db_close(stage->db);
    fd_close(&stage->data);
    g_free(stage);
}

uint64_t stage_version(struct stage *stage)
{
    return db_version(stage->db);
}

static int read_counters(struct db_txn *txn, struct stage_counters *ret)
{
    struct span value;
    int r = db_get(txn, (struct span){&counters_key, 1}, &value);

    if (r == -ENOENT) {
        *ret = (struct stage_counters){.next_id = STAGE_FIRST_ID};
        return 0;
    }
    if (TRY(r) == 0 && value.size != sizeof *ret)
        return -EBADMSG;
    memcpy(ret, value.data, sizeof *ret);
    return 0;
}

int stage_counters(struct stage *stage, struct stage_counters *ret)
{
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, false, &txn));
    return read_counters(txn, ret);
}

int row_put_counters(struct db_txn *txn, struct stage_counters counters)
{
    return db_put(txn, (struct span){&counters_key, 1}, (struct span){&counters, sizeof counters});
}

int stage_open_data(struct stage *stage, struct data_file data, int flags)
{
    return SYS(openat(stage->data, data_name(data).text, flags | O_CLOEXEC, 0600));
}

int stage_link_data(struct stage *from, struct stage *to, struct data_file data)
{
    return SYS(linkat(from->data, data_name(data).text, to->data, data_name(data).text, 0));
}

void stage_remove_data(struct stage *stage, struct data_file data)
{
    unlinkat(stage->data, data_name(data).text, 0);
}

static const char versioned[] = {ROW_ANCESTOR, ROW_CONTENT, ROW_NAME, ROW_NODE, ROW_READ};

struct copy {
    struct db_txn *to;
    uint32_t generation;
};

static int copy_row(void *context, struct span key, struct span value)
{
    const struct copy *copy = context;
    return row_generation(key) > copy->generation ? DB_KEEP : db_put(copy->to, key, value);
}

int stage_copy(struct stage *from, uint32_t generation, struct stage *to)
{
    OWNED(db_txn) reading = NULL;
    OWNED(db_txn) writing = NULL;
    g_autoptr(GPtrArray) files = NULL;
    struct stage_counters counters = {0};

    TRY(db_begin(from->db, false, &reading));
    TRY(db_begin(to->db, true, &writing));
    TRY(read_counters(reading, &counters));
    for (size_t i = 0; versioned[i] != ROW_READ; i++)
        TRY(db_scan(reading, (struct span){&versioned[i], 1}, copy_row,
                    &(struct copy){writing, generation}));
    TRY(row_put_counters(writing, counters));
    TRY(file_list(from->data, &files));
    EACH (struct listed, file, files)
        if (data_generation(file->name) <= generation)
            TRY(SYS(linkat(from->data, file->name, to->data, file->name, 0)));
    return db_commit(&writing);
}

static int drop_newer(void *generation, struct span key, struct span value)
{
    return row_generation(key) > *(uint32_t *)generation ? DB_DELETE : DB_KEEP;
}

/* Emptied, since it may be open. A stage that still names it is then seen to be damaged. */
void stage_free_newer(struct stage *stage, uint32_t generation)
{
    g_autoptr(GPtrArray) files = NULL;

    if (file_list(stage->data, &files) < 0)
        return;
    EACH (struct listed, file, files) {
        AUTO_FD fd = data_generation(file->name) > generation
                         ? ux_path_open(stage->data, file->name, O_WRONLY | O_TRUNC)
                         : -1;
    }
    syncfs(stage->data); /* Btrfs has the space back only then */
}

void stage_destroy(const char *directory)
{
    g_autofree char *rows = ux_path_join(directory, "rows");
    g_autofree char *path = ux_path_join(directory, "data");
    AUTO_FD emptied = open(rows, O_WRONLY | O_TRUNC | O_CLOEXEC);
    AUTO_FD data = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    stage_free_newer(&(struct stage){.data = data}, 0);
}

static int drop_newer_rows(struct stage *stage, uint32_t generation)
{
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, true, &txn));
    for (size_t i = 0; i < sizeof versioned; i++)
        TRY(db_scan(txn, (struct span){&versioned[i], 1}, drop_newer, &generation));
    TRY(db_commit(&txn));
    return db_sync(stage->db);
}

int stage_rewind(struct stage *stage, uint32_t generation)
{
    g_autoptr(GPtrArray) files = NULL;
    int r = drop_newer_rows(stage, generation);

    if (r == -ENOSPC) {
        stage_free_newer(stage, generation);
        r = drop_newer_rows(stage, generation);
    }
    TRY(r);
    TRY(file_list(stage->data, &files));
    EACH (struct listed, file, files)
        if (data_generation(file->name) > generation)
            TRY(DURABLE(unlinkat(stage->data, file->name, 0)));
    return 0;
}

int stage_sync(struct stage *stage, uint32_t generation)
{
    static const char *const holders[] = {".", "..", "../.."};
    AUTO(barrier_clear) struct barrier barrier = {0};
    g_autoptr(GPtrArray) files = NULL;

    TRY(file_list(stage->data, &files));
    EACH (struct listed, file, files) {
        if (data_generation(file->name) <= generation)
            continue;
        AUTO_FD fd = TRY(ux_path_open(stage->data, file->name, O_RDONLY));
        TRY(barrier_add(&barrier, fd));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        AUTO_FD fd = TRY(SYS(openat(stage->data, holders[i], O_RDONLY | O_CLOEXEC)));
        TRY(barrier_add(&barrier, fd));
    }
    TRY(barrier_wait(&barrier));
    return db_sync(stage->db);
}

int stage_statfs(struct stage *stage, struct statvfs *ret)
{
    return SYS(fstatvfs(stage->data, ret));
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

    staged_clear(staged);
    if (staged->content == CONTENT_BASE || S_ISDIR(attr->mode) || attr->nlink == 0)
        return 0;
    if (staged->content == CONTENT_FILE) {
        TRY(attr_find(check->stage->data, data_name(staged->data).text, &file));
        return S_ISREG(file.mode) && file.size >= attr->size ? 0 : -EBADMSG;
    }
    TRY(stage_read_inline(check->stage, check->generation, id, &bytes));
    return g_bytes_get_size(bytes) == attr->size ? 0 : -EBADMSG;
}

int stage_verify(struct stage *stage, uint32_t generation)
{
    TRY(db_verify(stage->db));
    return stage_load(stage, generation, &(struct stage_visitor){.node = check_contents},
                      &(struct check){stage, generation});
}
