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
    local name names=(apt block-net cargo claude codex github go npm pip)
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
    policy 'allow connect @pip'
    exits 1 uxfs policy check "$T"/p
    said 'write @apt or @npm'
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
