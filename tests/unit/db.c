/* The store's database, called directly. */
#include <criterion/criterion.h>
#include <fcntl.h>

#include "store/db.h"

static int put_one(struct db *db)
{
    OWNED(db_txn) txn = NULL;

    return db_begin(db, true, &txn) ?: db_put(txn, (struct span){"k", 1}, (struct span){"v", 1}) ?: db_commit(&txn);
}

/* LMDB writes its meta page through a descriptor of its own, which is made to lead to a full disk.
 */
Test(db, a_full_disk_at_the_last_write_is_no_damage)
{
    g_autofree char *path = NULL;
    AUTO_FD file = g_file_open_tmp(NULL, &path, NULL);
    g_autofree char *lock = g_strconcat(path, "-lock", NULL);
    OWNED(db) db = NULL;
    AUTO_FD full = open("/dev/full", O_WRONLY);

    cr_assert_eq(db_open(path, DB_CREATE, &db), 0);
    unlink(path);
    unlink(lock);
    for (int fd = 0; full >= 0 && fd < 100; fd++)
        if (fcntl(fd, F_GETFL) >= 0 && fcntl(fd, F_GETFL) & O_DSYNC)
            dup2(full, fd);
    cr_assert_eq(put_one(db), -ENOSPC);
    cr_assert_eq(put_one(db), 0);
    cr_assert_eq(db_verify(db), 0);
}
