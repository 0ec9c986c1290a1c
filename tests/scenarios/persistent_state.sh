# shellcheck shell=bash
# What an agent carries from run to run: the paths of its policy's `keep` rules.

declare_agents() { policy 'allow write **' 'keep ~/.config/tool/**' 'keep ~/.tool.json' 'agent a' 'agent b'; }

# as_agent NAME SCRIPT [OPTION...]: the script starts in HOME.
as_agent() { with_policy --agent "$1" "${@:3}" -- sh -ec "cd; $2"; }

# @test all
a_login_outlives_its_run_and_is_the_agents_own() {
    declare_agents
    echo real >~/.tool.json
    mkdir "$T"/other
    as_agent a 'test ! -e .tool.json; mkdir -p .config/tool; echo one >.config/tool/token
        echo two >t; mv t .tool.json' --discard
    not as_agent a 'echo three >>.tool.json; false'
    prints one as_agent a 'cat .config/tool/token' --mount "$T"/other
    prints $'two\nthree' as_agent a 'cat .tool.json' --mount "$T"/other
    prints tool as_agent a 'ls .config' --mount "$T"/other
    prints '' as_agent b 'ls -A .config'
    prints real cat ~/.tool.json
    test ! -e ~/.config
}

# The next run finds the persistent directory as that script left it.
is_carried() {
    as_agent a "mkdir -p .config/tool; cd .config/tool; $1; probe dump ." >"$T"/left
    as_agent a 'probe dump .config/tool' | diff "$T"/left -
}

# @test users ext4
every_kind_of_change_is_carried() {
    declare_agents
    is_carried 'mkdir -p a/b/c e x; seq 99999 >a/big; echo 1 >a/b/f; echo 2 >x/g; ln -s /etc l; chmod 600 a/b/f'
    is_carried 'mv a z; mv x/g a; rmdir x e; rm l; mkdir l; touch l/passwd'
    is_carried 'mv z/big t; mv a z/big; mv t a; rm -r z/b l; touch l'
}

# @test users ext4
a_refused_run_saves_nothing_unless_it_is_approved() {
    declare_agents
    as_agent a 'echo 1 >.tool.json'
    not as_agent a 'echo 2 >.tool.json; cat /etc/shadow'
    uxfs reject
    not as_agent a 'echo 3 >.tool.json' --check false
    uxfs reject
    not as_agent a 'echo 4 >.tool.json; cat /etc/shadow' --name t
    as_agent a true --name t --keep
    prints 1 as_agent a 'cat .tool.json'
    uxfs approve t
    prints 4 as_agent a 'cat .tool.json'
}

# @test users ext4
a_kept_transaction_does_not_bring_an_old_login_back() {
    declare_agents
    as_agent a 'echo old >.tool.json' --name t --keep
    as_agent a 'echo new >.tool.json'
    prints new as_agent a 'cat .tool.json' --name t
    prints new as_agent a 'cat .tool.json'
    exits 125 as_agent a true --mount ~
    said 'overlaps the workspace'
}
