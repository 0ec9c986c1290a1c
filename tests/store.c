/* A store that is damaged, foreign, newer or older. */
#include <fcntl.h>

#include "store/db.h"
#include "support/world.h"

static void fill_store(void)
{
    run("echo old >kept; uxrun rm kept; stage 'echo some distinctive text >f; "
        "seq 30000 >big; mkdir d; touch d/{1..300}'\n"
        "uxfs pack; await_packers; uxfs fsck; cp -a $(store) $T/good");
}

#define AFRESH "S=$(store); cp -a $T/good/. $S; "

TEST_ON(store, a_newer_or_foreign_one_is_refused, ext4, user)
{
    fill_store();
    exits("sed -i 's/store 2/store 3/' $(store)/format; uxfs commit", 1, "newer format");
    run_as_root("chown 77 $(store)");
    exits("uxfs commit", 1, "belongs to another user");
    prints("ls -A", "");
}

TEST_ON(store, damage_is_reported_and_never_applied, ext4, user)
{
    fill_store();
    prints("for damage in 'sed -i s/distinctive/Distinctive/ stages/*/rows' 'truncate -s 0 "
           "stages/*/rows' 'truncate -s 12k stages/*/rows'\\\n    'truncate -s 70000 "
           "stages/*/data/*' 'rm stages/*/data/*' 'truncate -s 8k catalog' 'truncate -s 100 "
           "catalog' ': >format'; do\n"
           "    " AFRESH "(cd $S; eval \"$damage\")\n"
           "    for command in fsck status commit \"mount . $V --name t\"; do\n"
           "        test $(status_of uxfs $command 2>$T/said) = 1; grep -q damaged $T/said; "
           "grep -q hint $T/said\n"
           "    done\n"
           "done; ls -A",
           "");
    run(AFRESH "truncate -s 12k $S/stages/*/rows; uxfs abort; uxfs fsck");
}

TEST_ON(store, random_corruption_is_harmless_or_reported, ext4, user)
{
    fill_store();
    run("uxfs diff >$T/expected; reported=0; for seed in {1..150}; do echo seed $seed >&2\n"
        "    " AFRESH "perl -e 'srand shift; open F, \"+<\", shift or die; "
        "$page = 2 + int rand((-s F) / 4096 - 2);\n"
        "        seek F, $page * 4096 + rand(rand() < .5 ? 40 : 4090), 0; "
        "print F pack \"N\", rand 2**32' $seed $S/stages/*/rows\n"
        "    status=0; uxfs diff >$T/got 2>$T/said || status=$?\n"
        "    if [ $status = 0 ]; then cmp $T/expected $T/got; else test $status = 1; "
        "grep -q damaged $T/said; reported=$((reported + 1)); fi\n"
        "done; test $reported -gt 50");
}

TEST_ON(store, every_format_opens_whole, ext4, root)
{
    run("for format in $TESTS/formats/*/; do bash -eu $format/check.sh; "
        "rm -rf $W/* ~/.local; done");
}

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
