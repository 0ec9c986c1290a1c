# shellcheck shell=bash
# Many files, few descriptors, long paths, a full disk, and the limits that a job can be given.

text_in_files() { cat "$W"/*/f | tr -d '\0'; }

# @test bases user
the_server_needs_few_descriptors() {
    local i fd
    mkdir d{1..1200}
    truncate -s 70000 d{1..1200}/f
    (ulimit -n 1024 && mount_view)
    ulimit -n 4096
    cd "$V"
    for i in {1..1200}; do
        exec {fd}>>"d$i"/f
        echo "$i" >&"$fd"
    done
    uxfs commit
    prints 1200 count_lines text_in_files
}

# @test crossed root user
a_large_directory_lists_commits_and_empties() {
    uxrun sh -ec 'mkdir d; cd d; seq 30000 | xargs touch'
    prints 30002 count_lines ls -f d
    prints 30002 uxrun sh -ec 'ls -f d | sort -u | wc -l; rm -r d'
    prints '' ls
}

# @test bases user
a_deep_tree_commits_and_a_path_past_the_limit_is_refused() {
    local deep
    deep=$(printf 'd/%.0s' {1..1500})
    (
        ulimit -n 1024
        uxrun mkdir -p "$deep"
        uxrun touch "$deep"/f
        prints "./${deep}f" find . -name f
        uxrun rm -r d
        prints '' ls
    )
    exits 36 uxrun perl -e 'mkdir("d") && chdir "d" or die "$!" while 1'
    said 'File name too long'
    exits 125 uxrun perl -e 'for (1 .. 3000) { mkdir "d"; chdir "d" or die }'
    said 'longer than the limit'
    uxfs abort
    prints '' ls
}

# Writes large, medium and small files, until none of them fits.
FILL='dd if=/dev/zero of=filler bs=1M; dd if=/dev/zero of=rest bs=70k; seq 3000 | split -l1 -a4'

leave_50_mb_free() {
    local free
    free=$(df -B1 --output=avail . | tail -n1)
    as_root fallocate -l $((free - 50000000)) "$T"/ballast
}

# @test bases user
a_job_that_fills_the_disk_can_be_dropped() {
    uxrun --name t --keep touch earlier
    leave_50_mb_free
    exits 3 uxrun sh -c "$FILL; exit 3"
    exits 3 uxrun --name t sh -c "$FILL; exit 3"
    uxrun --name t sh -c 'head -c 20M /dev/zero >fits'
    prints $'earlier\nfits' ls
    prints '' uxfs list
}

# @test bases user
a_view_that_fills_the_disk_can_be_emptied_or_aborted() {
    leave_50_mb_free
    mount_view
    cd "$V"
    sh -c "$FILL" || true
    sync . || true
    rm filler
    eventually sync .
    lacks filler uxfs status
    sh -c "$FILL" || true
    prints '' uxfs abort
    head -c 20M /dev/zero >fits
    uxfs commit
    prints fits ls "$W"
}

# @test users ext4
a_job_that_runs_too_long_is_ended_and_dropped() {
    exits 124 uxrun --timeout 0.2 --result "$T"/r sh -c 'trap "" TERM; touch f; sleep 600 & wait'
    said 'timed out'
    prints dropped jq -r .outcome "$T"/r
    prints true jq .timed_out "$T"/r
    prints null jq .job_status "$T"/r
    prints '' ls
    prints '' uxfs list
    uxrun --timeout 10M touch g
    exits 124 uxrun --keep --timeout .1s sleep 600
    prints g ls
}

stages_too_much() {
    not uxrun --max-staged 2MiB sh -ec "$1" 2>"$T"/said
    has 'reached --max-staged' cat "$T"/said
}

# @test bases user
a_job_stages_no_more_than_it_may() {
    head -c 3M /dev/urandom >big
    exits 1 uxrun --max-staged 2M sh -c 'head -c 3M /dev/zero >f'
    said 'it reached --max-staged'
    stages_too_much 'seq 9000 | xargs touch'
    stages_too_much 'seq 400000 | split -l4000'
    stages_too_much 'echo >>big'
    stages_too_much 'fallocate -l 3M f'
    stages_too_much 'cp big /tmp'
    stages_too_much 'truncate -s 1G f; dd if=big of=f conv=notrunc'

    # Holes, renames and what was overwritten do not count.
    uxrun --max-staged 2m sh -ec 'truncate -s 1T sparse; rm sparse; mv big moved
        for i in 1 2 3 4; do head -c 1500k /dev/zero >f; done; dd if=f of=f conv=notrunc'
    prints $'f\nmoved' ls

    uxrun --name t --keep cp f g
    exits 1 uxrun --name t --max-staged 2M cp f h
    said 'quota exceeded'
}

# @test on ext4 user
a_bad_limit_gets_a_cause_and_a_remedy() {
    local option
    for option in --timeout={0,-1,1x,1.2.3,inf,} --{memory,max-staged}={0,1e3,1Q,9999999T} --tasks={0,1.5,1k}; do
        exits 125 uxrun "$option" true
        said 'hint: give it'
    done
}
