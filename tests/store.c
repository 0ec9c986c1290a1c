/* The store's database, called directly. scenarios/store.sh has the rest of this suite. */
#include <fcntl.h>

#include "store/db.h"
#include "support/world.h"

static int put_one(struct db *db)
{
    OWNED(db_txn) txn = NULL;

    return db_begin(db, true, &txn) ?: db_put(txn, (struct span){"k", 1}, (struct span){"v", 1}) ?: db_commit(&txn);
}

/* LMDB writes its meta page through a descriptor of its own, which is made to lead to a full disk.
 */
TEST_ON(store, a_full_disk_at_the_last_write_is_no_damage, ext4, root)
{
    OWNED(db) db = NULL;
    AUTO_FD full = open("/dev/full", O_WRONLY);

    cr_assert_eq(db_open("/mnt/disk/rows", DB_CREATE, &db), 0);
    for (int fd = 0; fd < 100; fd++)
        if (fcntl(fd, F_GETFL) >= 0 && fcntl(fd, F_GETFL) & O_DSYNC)
            dup2(full, fd);
    cr_assert_eq(put_one(db), -ENOSPC);
    cr_assert_eq(put_one(db), 0);
    cr_assert_eq(db_verify(db), 0);
}
