# shellcheck shell=bash
# The shipped profiles. Claude Code has its test among the examples.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh
# shellcheck source=tests/support/terminal.sh
. "$TESTS"/support/terminal.sh

# verdict_on DESTINATION PROFILE...
verdict_on() {
    local profiles=("${@:2}")
    first_line uxfs policy why /dev/null "${profiles[@]/#/--profile=}" connect "$1"
}

# The other tests do without the variables that this sets.
use_agents() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
}

serve_agents_models() {
    use_agents
    serve_models
}

# @test on ext4 user
codex_edits_a_file_and_its_login_persists() {
    as_root serve_agents_models
    use_agents
    git init -q
    echo helo >greeting.txt
    prints '' uxrun --mount "$V" --discard --profile codex -- codex login --with-api-key < <(echo dummy-key)
    prints Mended. uxrun --profile github --profile codex -- codex exec --sandbox workspace-write 'Mend it'
    prints hello cat greeting.txt
    test ! -e ~/.codex
}

# @test on ext4 user
each_is_valid_and_they_combine() {
    local name names=(apt block-net cargo claude codex gemini github go npm opencode pip)
    prints "$(printf '%s\n' "${names[@]}")" uxfs policy profiles
    prints "${names[*]}" field 'map(.name) | join(" ")' uxfs policy profiles --json
    for name in "${names[@]}"; do
        uxfs policy profiles "$name" >"$T"/p
        prints '' uxfs policy check "$T"/p
    done
    uxrun "${names[@]/#/--profile=}" true

    prints allow verdict_on pypi.org:443 pip
    prints deny verdict_on github.com:443 pip
    prints allow verdict_on sum.golang.org:443 cargo go
    prints block verdict_on example.org:443 claude
    prints allow verdict_on raw.githubusercontent.com:443 claude github
    exits 2 uxfs policy profiles cluade
    said_text "did you mean 'claude'?"
    policy 'allow connect @gem'
    exits 1 uxfs policy check "$T"/p
    said 'write @apt, @cargo, @go, @npm or @pip'
}

# @test on ext4 user
npm_has_the_users_registry_and_never_the_workspaces() {
    as_root make_network
    as_root serve_http far 8000
    echo registry=http://other.test:8000 >.npmrc
    prints allow verdict_on registry.npmjs.org:443 npm

    printf '%s\r\n' $'\xef\xbb\xbfregistry = "http://me:word@web.test:8000/npm/" ; ours' '' \
        '@team:registry=https://team.test' ';registry=http://off.test' >~/.npmrc
    prints allow verdict_on web.test:8000 npm
    prints allow verdict_on team.test:443 npm
    prints deny verdict_on web.test:80 npm
    prints deny verdict_on registry.npmjs.org:443 npm
    prints deny verdict_on other.test:8000 npm
    prints deny verdict_on off.test:80 npm
    prints hello uxrun --profile npm -- curl -s web.test:8000
    prints hello env npm_config_registry=http://wild.test:8000 \
        uxrun --profile npm -- sh -c 'curl -s $npm_config_registry'
    prints none env npm_config_registry=http://me:word@wild.test \
        uxrun -- sh -c 'echo ${npm_config_registry:-none}'

    ln -sf "$W"/.npmrc ~/.npmrc
    prints deny verdict_on other.test:8000 npm
}

# saved FILE LINE...: as an editor on Windows would save it.
saved() { printf '%s\r\n' $'\xef\xbb\xbf'"$2" "${@:3}" | install -Dm644 /dev/stdin "$1"; }

# hosts_are PROFILE ALLOWED... -- DENIED...
hosts_are() {
    local host verdict=allow
    for host in "${@:2}"; do
        if [ "$host" = -- ]; then verdict=deny; else prints $verdict verdict_on "$host" "$1"; fi
    done
}

# @test on ext4 user
pip_cargo_and_go_have_the_users_registries_and_never_the_workspaces() {
    saved pip.conf '[global]' 'index-url = https://planted.test'
    saved .cargo/config.toml '[registries.x]' 'index = "sparse+https://planted.test/"'
    hosts_are pip pypi.org:443 files.pythonhosted.org:443 -- planted.test:443
    PIP_CONFIG_FILE=$W/pip.conf hosts_are pip -- planted.test:443
    CARGO_HOME=$W/.cargo hosts_are cargo index.crates.io:443 static.crates.io:443 -- planted.test:443

    saved ~/.config/pip/pip.conf '[global]' '; index-url = https://off.test' 'index_url: https://me:word@a.test/simple' \
        'extra-index-url =' '    http://b.test:81/simple' '# https://off.test' '    https://c.test' 'proxy = http://off.test:443'
    hosts_are pip a.test:443 b.test:81 c.test:443 -- pypi.org:443 off.test:443
    PIP_INDEX_URL=https://d.test hosts_are pip d.test:443 -- a.test:443
    saved "$T"/uv/uv.toml '[[index]]' 'url = "https://e.test/simple" # ours' 'default = true'
    XDG_CONFIG_HOME=$T UV_INDEX=team=https://f.test hosts_are pip e.test:443 f.test:443 -- a.test:443 pypi.org:443

    saved ~/.cargo/config.toml '[source.crates-io]' 'replace-with = "ours"' '[source.unused]' 'registry = "https://off.test"' \
        '[source.ours]' 'registry = "sparse+https://a.test/index/"' '[registries]' "team = { index = 'ssh://git@b.test/index' }"
    hosts_are cargo a.test:443 b.test:22 -- index.crates.io:443 off.test:443

    saved ~/.config/go/env 'GOPROXY=https://a.test/go|b.test,direct' '#GOPROXY=https://off.test' 'GOSUMDB=c.test+key'
    hosts_are go a.test:443 b.test:443 c.test:443 -- proxy.golang.org:443 sum.golang.org:443 off.test:443
    GOPROXY=off GOSUMDB='sum.golang.org https://d.test' hosts_are go d.test:443 -- a.test:443 sum.golang.org:443

    saved ~/.yarnrc 'registry "https://a.test"'
    saved ~/.yarnrc.yml 'npmScopes:' '  team:' '    npmRegistryServer: https://b.test'
    hosts_are npm registry.yarnpkg.com:443 a.test:443 b.test:443

    exits 122 uxrun --mount ~ -- sh -c 'echo GOPROXY=https://planted.test >~/.config/go/env'
    said 'which hosts later runs may reach'
}

# @test on ext4 user
my_own_profiles_are_found_by_name() {
    export XDG_CONFIG_HOME=$T/settings
    local own=$XDG_CONFIG_HOME/uncaged
    saved "$own"/Team.policy 'use base' 'allow connect a.test'
    saved "$own"/profiles/base.policy 'use team' 'use go' 'block write notes' 'keep ~/.tool/**'
    saved "$own"/claude.policy 'allow connect b.test'
    hosts_are team a.test:443 proxy.golang.org:443 -- b.test:443
    hosts_are claude b.test:443 api.anthropic.com:443
    has '^team$' uxfs policy profiles
    prints "[false,\"$own/Team.policy\"]" field '.[] | select(.name == "team") | [.shipped, .file]' uxfs policy profiles --json
    prints 2 grep -cE 'api.anthropic.com|b.test' <(uxfs policy profiles claude)
    uxrun --profile base -- sh -c 'mkdir -p ~/.tool; echo kept >~/.tool/a'
    policy 'use base'
    exits 1 with_policy -- touch notes
    ln -s /bin/dash team
    prints kept uxrun ./team -c 'cat ~/.tool/a && ! touch notes'

    exits 125 uxrun --profile taem -- true
    said_text "did you mean 'team'?"
    saved "$own"/profiles/base.policy '# ours' 'alow read a'
    exits 125 uxrun --profile team -- true
    said_text "$own/profiles/base.policy:2:1: 'alow'"
    has 'base.policy:2:1' field '.[].error' uxfs policy profiles --json
    saved "$own"/profiles/base.policy 'use go' 'agent a'
    exits 1 uxfs policy profiles base
    said 'base.policy:2:1: a profile can have no'
    touch "$own"/profiles/team.policy
    exits 125 uxrun ./team -c true
    said 'both .* are the profile team'
}

# @test on ext4 user
a_transaction_keeps_the_text_of_my_profile() {
    local file=~/.config/uncaged/sh.policy
    printf 'block write a\nask write b\n' | install -Dm644 /dev/stdin $file
    uxrun --keep --name t sh -c 'touch b'
    echo 'block write c' >$file
    exits 0 uxrun --keep --name t sh -c '! touch a'
    said 'keeps the rules that it had'
    uxfs fork t --name other
    uxrun --keep --name other --profile sh -- sh -c 'touch a && ! touch c'
    rm $file
    uxrun --keep --name t sh -c '! touch a'
    exits 122 uxfs commit t
    said 'sh.policy:2: ask write b'
}

# @test on ext4 user
a_job_cannot_plant_a_profile_unnoticed() {
    local script
    policy 'allow write ~/.config/uncaged/**'
    for script in 'mkdir -p .config/uncaged; touch .config/uncaged/make.policy' \
        'mkdir -p x/uncaged/profiles; touch x/uncaged/profiles/make.policy; mv x .config' 'ln -s x .config'; do
        exits 122 with_policy --mount ~ -- sh -c "cd; $script"
    done
    mkdir -p ~/.config dotfiles
    ln -s "$W"/dotfiles/uncaged ~/.config/uncaged
    exits 122 uxrun -- sh -c 'mkdir dotfiles/uncaged; touch dotfiles/uncaged/make.policy'
    said 'it has the rules of later runs'
    mkdir -p "$T"/settings/uncaged
    ln -s "$W"/rules "$T"/settings/uncaged/make.policy
    XDG_CONFIG_HOME=$T/settings exits 122 uxrun -- touch rules
}

# @test on ext4 user
what_is_blocked_is_not_said_over_a_full_screen() {
    open_terminal
    enter 'uxrun --profile block-net -- sh -c "stty -icanon; getent hosts far.test; echo drawn$((1 + 1)); read x"'
    shows drawn2
    lacks refused screen
    press Enter
    shows 'refused far.test'
    is_restored
}
