# shellcheck shell=bash disable=SC2088
# What a rule's path covers, `except` and `delete`.

verdict() { uxfs policy why "$T"/p "$@" | head -n1; }

# @test on ext4 user
a_restricting_pattern_covers_what_git_would_ignore() {
    local pattern path paths=(a.key s/a.key s/b.key/in .env s/t/.env s/.env/x secrets/db secrets/prod/db
        s/secrets/db build/x s/build/x scripts/build a/b/c x/a/b/c docs/x.md docs/d/x.md other)
    git init -q
    for pattern in '*.key' .env 'secrets/*' build/ a/b 'docs/*.md' '**/secrets' 's/**/.env' 'sec*'; do
        policy "deny read $pattern"
        echo "$pattern" >.gitignore
        for path in "${paths[@]}"; do
            prints "$(git check-ignore -q "$path" && echo deny || echo allow)" verdict read "$path"
        done
    done
    policy 'deny read ./.env'
    prints allow verdict read s/.env
    policy 'agent a' 'allow read *.csv'
    prints block verdict read s/a.csv
}

# @test bases user
each_verdict_holds_at_any_depth() {
    plant s/t/a.key s/.env
    policy 'deny read *.key' 'block read .env' 'ask write *.lock'
    exits 120 with_policy --discard -- cat s/t/a.key
    exits 1 with_policy -- cat s/.env
    exits 122 with_policy -- touch s/t/x.lock
}

# @test on ext4 user
sandbox_means_the_workspace() {
    plant private/f
    policy 'deny read ~/sandbox/private/**'
    exits 120 with_policy -- cat private/f
    policy 'agent a' 'allow write ~/sandbox/out'
    with_policy -- mkdir out
    test -d out
}

# @test on ext4 user
a_rule_that_can_match_nothing_that_was_meant_is_an_error() {
    mkdir secrets
    for target in /secrets /secrets/new '/secrets/*.key' https://example.org/x; do
        policy "deny read $target"
        exits 125 with_policy touch f
        said 'p:1:'
        exits 1 uxfs policy check "$T"/p
    done
    policy 'deny read /secrets'
    exits 125 with_policy true
    said 'write \./secrets'
    policy '' '# nothing yet'
    exits 125 with_policy true
    said 'has no statement'
    exits 1 uxfs policy check "$T"/p
    prints '' uxfs list
    policy 'deny read /nowhere' 'deny read /etc/hostname'
    with_policy true
}

# @test users ext4
except_leaves_paths_out_of_one_rule() {
    plant sales/{raw/a,raw/b.key,final} s/.env{,.example}
    policy 'deny read sales/** except sales/raw/** sales/public' 'deny read *.key' 'deny read .env* EXCEPT .env.example'
    prints $'PLANTED\nPLANTED' with_policy -- cat sales/raw/a s/.env.example
    for way in 'cat sales/final' 'cat sales/raw/b.key' 'cat s/.env' 'mv sales/final sales/raw/'; do
        exits 120 with_policy --discard -- sh -c "$way"
    done
    policy 'agent a' 'allow write ** except sales/**'
    exits 1 with_policy -- touch sales/x
    with_policy -- touch x
    for line in 'deny read a except' 'deny connect a.test except b.test' 'deny read a except {b}'; do
        policy "$line"
        exits 1 uxfs policy check "$T"/p
    done
}

# @test bases user
delete_guards_names_and_lets_files_be_edited() {
    plant reports/{a,b} free
    policy 'deny delete reports/**'
    with_policy -- sh -ec 'sed -i s/PLANTED/edited/ reports/a; touch reports/t; rm reports/t; rm free'
    prints edited cat reports/a
    for way in 'rm reports/a' 'mv reports/a reports/c' 'mv reports r' 'rm -r reports' 'sed -i s/e/f/ reports/a; rm reports/a'; do
        exits 120 with_policy --discard -- sh -c "$way"
    done
    policy 'ask delete reports'
    exits 122 with_policy -- rm reports/b
    uxfs approve
    prints a ls reports
    policy 'default delete block' 'allow delete *.o'
    touch x.o
    with_policy -- sh -c '! rm reports/a && rm x.o'
    prints reports ls
}
