# shellcheck shell=bash disable=SC2016
# Real programs work in a view, and what they made works after the commit.

# @test bases user
git_clones_checks_out_and_collects() {
    local i
    git init -q "$T"/origin
    cd "$T"/origin || return
    mkdir d
    for i in {1..200}; do seq "$i" >d/"$i"; done
    git add .
    git commit -qm one
    git checkout -qb other
    git mv d e
    git commit -qm two

    cd "$W" || return
    uxrun --read "$T"/origin sh -ec "git clone -q $T/origin c; cd c
        git checkout -q main; git gc -q --prune=now; git checkout -q other"
    prints '' git -C c fsck
    prints '' git -C c status -s
    prints "$(seq 200)" ls -v c/e
}

# @test bases user
npm_installs_local_tarballs() {
    mkdir "$T"/package
    printf '#!/usr/bin/env node\nconsole.log("ran")\n' >"$T"/package/cli.js
    echo '{"name":"tool","version":"1.0.0","bin":"cli.js","scripts":{"install":"touch built"}}' \
        >"$T"/package/package.json
    tar -C "$T" -czf "$T"/tool.tgz package
    echo '{}' >package.json
    uxrun npm install --offline --no-audit --no-fund --no-update-notifier --silent "$T"/tool.tgz
    prints ran node_modules/.bin/tool
    prints $'built\ncli.js\npackage.json' ls node_modules/tool
    test ! -e ~/.npm
}

# @test bases user
a_python_venv_works_where_it_was_made() {
    uxrun /usr/bin/python3 -m venv env
    has "$W"/env env/bin/pip --version
}

# @test bases user
make_builds_in_parallel_and_is_then_up_to_date() {
    local i
    for i in {1..24}; do echo "int f$i(void) { return $i; }" >"f$i.c"; done
    echo 'int f7(void); int main(void) { return f7() - 7; }' >main.c
    echo 'main: $(patsubst %.c,%.o,$(wildcard *.c))' >Makefile
    uxrun make -sj8
    ./main
    make -q
}

# Makes MODE.db in each journal mode, and has four processes at once put 50 rows into each.
fill_databases() {
    local mode
    for mode in wal delete; do
        prints $mode sqlite3 $mode.db "pragma journal_mode=$mode; create table t(x)"
        for _ in 1 2 3 4; do
            seq 50 | sed 's/.*/insert into t values(randomblob(2000));/' | sqlite3 -cmd '.timeout 60000' $mode.db &
        done
        wait
    done
}

# @test bases user
sqlite_serves_several_processes() {
    local mode
    stage fill_databases
    uxfs commit
    for mode in wal delete; do
        prints ok sqlite3 $mode.db 'pragma integrity_check'
        prints 200 sqlite3 $mode.db 'select count(*) from t'
    done
}

# @test bases root
rsync_mirrors_everything() {
    cp -a /usr/include/linux "$T"/from
    cd "$T"/from || return
    ln types.h hard
    ln -s types.h soft
    setfacl -m u:77:r hard
    chown 5:6 fs.h
    truncate -s 50M sparse

    cd "$W" || return
    mkdir to
    echo stale | tee to/fs.h >to/extra
    uxrun --read "$T"/from rsync -aHAXS --delete "$T"/from/ to
    same_trees "$T"/from to
    prints '' rsync -aniHAXc "$T"/from/ to
}

random_writes() {
    fio --size=16M --rw=randwrite --bsrange=4k-128k --verify=crc32c --verify_state_save=0 --output=/dev/null \
        --name=a --ioengine=psync --name=b --ioengine=mmap --name=c --ioengine=libaio --iodepth=8 --direct=1 "$@"
}

# @test bases user
fio_verifies_what_it_wrote() {
    stage random_writes
    uxfs commit
    random_writes --verify_only
}

# @test users ext4
pythons_multiprocessing_works_in_a_job() {
    prints 3 uxrun python3 -c 'import multiprocessing as m
with m.Pool(2) as pool, m.Manager() as shared: print(sum(shared.list(pool.map(abs, [-1, -2]))))'
}

# @test on ext4 user
chromium_runs_in_a_job_with_its_own_sandbox() {
    echo '<script>document.write(6 * 7)</script>' >page.html
    policy 'default connect block'
    has '>42' with_policy chromium --headless --disable-gpu --dump-dom "file://$W/page.html"
}

# @test on ext4 user
a_toolchain_in_home_works_in_a_job() {
    export PYENV_ROOT=~/.pyenv
    python3 -m venv --without-pip ~/.pyenv/v
    mkdir ~/.pyenv/shims
    echo 'touch $PYENV_ROOT/shims/.lock; exec $PYENV_ROOT/v/bin/python "$@"' | install /dev/stdin ~/.pyenv/shims/python
    PATH=~/.pyenv/shims:$PATH
    prints ~/.pyenv/v uxrun python -c 'import sys; print(sys.prefix)'
    prints python ls -A ~/.pyenv/shims
}
