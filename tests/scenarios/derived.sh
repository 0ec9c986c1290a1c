# shellcheck shell=bash
# Derived and volatile files, which are no conflict, and the ignored files that are precious.

# shellcheck source=tests/support/conflicts.sh
. "$TESTS"/support/conflicts.sh

# @test bases user
a_derived_file_is_no_conflict() {
    mkdir cache gone build
    tag cache
    touch gone/source
    repository cache '*.o' __pycache__ /build
    keep 'echo ours | tee cache/x a.o build/x >source; rm -r gone'
    mkdir gone/__pycache__
    echo theirs | tee cache/x a.o >gone/__pycache__/m.pyc
    rmdir build
    exits 0 uxfs commit t
    said "kept the workspace's version of 2 paths: a.o, build$"
    prints $'ours\ntheirs\nours' cat cache/x a.o source
    not test -e gone
}

# Installs each package at version $1, as `npm ci` does.
INSTALL='install() { v=$1; shift; echo $v >node_modules/.lock
    for p; do rm -rf node_modules/$p; mkdir node_modules/$p; echo $v | tee node_modules/$p/index >node_modules/$p/only$v; done; }'

packages() {
    eval "$INSTALL"
    mkdir node_modules
    install 1 "$@"
    echo 1 >manifest
    repository node_modules
    keep "$INSTALL; install 2 dep; echo 2 >manifest"
}

# @test bases user
the_transaction_gets_a_derived_tree_that_it_has_whole() {
    packages dep
    install 1 dep
    uxfs commit t
    prints $'2\n2\n2' cat manifest node_modules/{.lock,dep/index}
    prints $'index\nonly2' ls node_modules/dep
    uxfs undo
    prints $'index\nonly1' ls node_modules/dep
}

# @test bases user
installed_packages_are_never_mixed() {
    packages dep other
    install 3 dep other
    exits 121 uxfs commit t
    said 'conflict: node_modules: changed on both sides'
    prints 1 grep -c conflict: "$LAST_SAID"
    exits 0 uxfs commit t --theirs node_modules
    said "version of 1 path: node_modules$"
    prints $'2\n3\n3\n3' cat manifest node_modules/{.lock,dep/index,other/index}
}

# @test on btrfs user
a_package_that_was_installed_again_as_it_was_is_no_mixture() {
    packages dep other
    install 1 dep other
    uxfs commit t
    prints $'2\n2\n1' cat node_modules/{.lock,dep/index,other/index}
}

# @test bases user
the_workspace_keeps_a_build_tree_whole() {
    mkdir -p build/sub
    echo old | tee build/{index,a,b} >build/sub/gone
    repository /build
    keep 'echo ours | tee build/index build/a build/new >source; rm -r build/sub'
    echo theirs | tee build/index >build/b
    exits 0 uxfs commit t
    said "version of 1 path: build$"
    prints $'theirs\nold\ntheirs\nold\nours' cat build/{index,a,b,sub/gone} source
    not test -e build/new
}

# @test bases user
a_held_file_gives_its_build_tree_to_the_workspace() {
    mkdir build
    echo old | tee build/a >build/log
    repository /build
    keep 'echo ours | tee build/a build/log >source'
    hold 'f = open("build/log", "a")'
    uxfs commit t
    let_go
    prints $'old\nold\nours' cat build/{a,log} source
}

# @test on ext4 user
a_precious_file_does_not_go_with_a_derived_tree() {
    mkdir build
    repository /build
    keep 'echo ours | tee build/index >build/.env'
    echo theirs | tee build/index >build/b
    exits 121 uxfs commit t
    uxfs commit t --theirs build
    prints $'ours\ntheirs' cat build/{.env,index}
}

# @test bases user
a_cache_within_installed_packages_is_no_conflict() {
    mkdir -p venv/lib/__pycache__
    repository venv
    keep 'echo ours | tee venv/lib/new >venv/lib/__pycache__/m.pyc'
    echo theirs | tee venv/lib/__pycache__/{m,n}.pyc
    uxfs commit t
    prints $'ours\ntheirs' cat venv/lib/{new,__pycache__/m.pyc}
}

# @test bases user
other_ignored_files_are_precious() {
    mkdir build data untagged
    echo nonsense >untagged/CACHEDIR.TAG
    touch tracked.o
    git init -q
    git add tracked.o
    repository .env '*.o' /build /data /untagged
    local files='.env tracked.o build/.env data/x untagged/x notes/x unignored.a'
    keep "mkdir notes; echo ours | tee $files; echo 'notes' >>.gitignore; echo '*.a' >>.gitignore
        echo 'Signature: 8a477f597d28d172789f06886806bc55' | tee data/CACHEDIR.TAG notes/CACHEDIR.TAG"
    mkdir notes
    xargs -n1 sh -c 'echo theirs >$0' <<<"$files"
    exits 121 uxfs commit t
    prints 7 grep -c conflict: "$LAST_SAID"
}

# @test on ext4 user
a_derived_file_does_not_block_undo() {
    repository __pycache__ .env
    uxrun -- sh -c 'mkdir p; echo x=1 >p/m.py'
    mkdir p/__pycache__
    touch p/__pycache__/m.pyc p/.env
    exits 121 uxfs undo
    prints 1 grep -c conflict: "$LAST_SAID"
    rm p/.env
    uxfs undo
    prints '' ls
}

# @test on ext4 user
a_revision_cannot_make_its_own_files_derived() {
    repository data
    uxrun -- sh -c 'mkdir data build; touch data/x build/x; echo build >>.gitignore
        echo "Signature: 8a477f597d28d172789f06886806bc55" >data/CACHEDIR.TAG'
    echo precious | tee data/x >build/x
    exits 121 uxfs undo
    said 'conflict: data/x'
    said 'conflict: build/x'
}

# @test bases user
a_volatile_path_blocks_no_commit() {
    policy 'volatile logs/**' 'volatile **/*.pid'
    mkdir logs run
    touch logs/{a,held}
    keep 'echo ours | tee logs/a logs/held logs/calm >source; rmdir run' --policy "$T"/p
    echo theirs | tee logs/a >run/x.pid
    hold 'f = open("logs/held", "a")'
    uxfs commit t
    let_go
    prints $'theirs\nours\ntheirs\nours' cat logs/{a,held,calm} run/x.pid source
}

# @test on ext4 user
a_volatile_statement_takes_one_path() {
    policy 'volatile logs/** tmp/**'
    exits 1 uxfs policy check "$T"/p
    said 'p:1:18: .*one word too many'
    policy 'volatile logs/*.{a,b}'
    exits 1 uxfs policy check "$T"/p
    said 'are wildcards'
}

# @test bases user
a_volatile_path_blocks_no_undo() {
    policy 'volatile **/*.log'
    echo old | tee source old.log >gone.log
    with_policy -- sh -c 'mkdir d; echo new | tee source old.log gone.log d/source d/a.log >d/held.log'
    echo later | tee old.log d/a.log >d/b.log
    rm gone.log
    hold 'f = open("d/held.log", "a")'
    uxfs undo
    let_go
    prints 'd/a.log d/b.log d/held.log ./old.log' echo d/* ./*.log
    prints $'old\nlater\nlater' cat source old.log d/a.log
}

# @test bases user
a_volatile_file_is_restored_only_if_it_is_named() {
    policy 'volatile **/*.log'
    echo old | tee source other >a.log
    with_policy -- sh -c 'echo new | tee source other >a.log'
    echo later >a.log
    uxfs restore r0 -- ':!other'
    prints $'old\nnew\nlater' cat source other a.log
    uxfs restore r0 -- '*.log' ':!other'
    prints old cat a.log
}
