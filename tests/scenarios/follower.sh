# shellcheck shell=bash
# A follower: a read-only mount of the transaction of a job that is running.

# @test all
it_follows_the_job_read_only_and_then_the_workspace() {
    mkdir d
    echo 0 | tee a d/f >gone
    start_job 'echo 1 >a; seq 50000 >big' 'for i in $(seq 50); do mkdir n$i; done
        echo 2 | tee -a big >d/f; rm gone; echo; read -r _; echo 3 >a' --name t
    mount_view
    cd "$V"/d
    prints 1 cat ../a
    prints 0 cat f
    prints 0 cat ../gone
    not touch new
    not rm f

    echo >&8 # the job goes on to its second pause
    read -r _ <&9
    eventually grep -q 2 f
    eventually test ! -e ../gone
    prints $'50000\n2' tail -n2 ../big
    prints 53 count_lines ls ..
    prints 0 cat "$W"/a

    job_exits 0
    eventually grep -q 3 ../a
    echo later >"$W"/d/g
    prints later eventually cat g
    cd "$W"
    diff -r . "$V"
    uxfs unmount "$V"
    prints '' uxfs list
    uxfs fsck
}

# @test users ext4
an_editors_git_obeys_nothing_that_the_job_has_set() {
    git init -q
    start_job "git config core.fsmonitor 'touch $T/ran'; chmod 700 ." false --name t --discard
    mount_view
    prints 1 grep -c fsmonitor "$V"/.git/config
    not git -C "$V" status
    test ! -e "$T"/ran
    job_exits 1
    eventually lacks fsmonitor cat "$V"/.git/config
}

# @test on ext4 root
not_even_a_remount_lets_it_change_the_jobs_files() {
    start_job 'seq 50000 >big' : --name t
    mount_view
    mount -io remount,rw "$V"
    not truncate -s1 "$V"/big
    job_exits 0
    prints 50000 count_lines cat big
}
