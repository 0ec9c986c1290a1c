/* The shipped profiles. Claude Code has its test among the examples. */
#include "support/world.h"

#define WHY "why() { uxfs policy why /dev/null --profile $1 connect $2 | head -n1; }\n"

TEST_ON(profiles, codex_edits_a_file_and_keeps_its_login, ext4, user)
{
    run_as_root(". $TESTS/support/agents.sh; serve_models");
    prints(
        ". $TESTS/support/agents.sh; git init -q; echo helo >greeting.txt\n"
        "echo dummy-key | uxrun --mount $V --discard --profile codex -- codex login --with-api-key\n"
        "uxrun --profile github --profile codex -- codex exec --sandbox workspace-write 'Mend it'\n"
        "cat greeting.txt; not test -e ~/.codex",
        "Mended.\nhello\n");
}

TEST_ON(profiles, each_is_valid_and_they_combine, ext4, user)
{
    prints(
        "for name in $(uxfs policy profiles); do uxfs policy profiles $name >$T/p; uxfs policy check $T/p\n"
        "all+=(--profile $name); done; uxrun \"${all[@]}\" true; uxfs policy profiles --json | jq -r '.[].name' | xargs",
        "apt block-net cargo claude codex github go npm pip\n");
    prints(
        WHY
        "why pip pypi.org:443; why pip github.com:443; why 'cargo --profile go' sum.golang.org:443\n"
        "why claude example.org:443; why 'claude --profile github' raw.githubusercontent.com:443",
        "allow\ndeny\nallow\nblock\nallow\n");
    exits("uxfs policy profiles cluade", 2, "did you mean 'claude'?");
    exits("policy 'allow connect @pip'; uxfs policy check $T/p", 1, "write @apt or @npm");
}

TEST_ON(profiles, npm_has_the_users_registry_and_never_the_workspaces, ext4, user)
{
    run_as_root("source $TESTS/support/network.sh; make_network; serve_http far 8000");
    prints(
        WHY
        "echo registry=http://other.test:8000 >.npmrc; why npm registry.npmjs.org:443\n"
        "printf '\\xef\\xbb\\xbfregistry = \"http://me:word@web.test:8000/npm/\" ; ours\\r\\n\\r\\n"
        "@team:registry=https://team.test\\r\\n;registry=http://off.test\\r\\n' >~/.npmrc\n"
        "for host in web.test:8000 team.test:443 web.test:80 registry.npmjs.org:443 other.test:8000 off.test:80\n"
        "do why npm $host; done | xargs; uxrun --profile npm -- curl -s web.test:8000\n"
        "npm_config_registry=http://wild.test:8000 uxrun --profile npm -- sh -c 'curl -s $npm_config_registry'\n"
        "npm_config_registry=http://me:word@wild.test uxrun -- sh -c 'echo ${npm_config_registry:-none}'\n"
        "ln -sf $W/.npmrc ~/.npmrc; why npm other.test:8000",
        "allow\nallow allow deny deny deny deny\nhello\nhello\nnone\ndeny\n");
}

TEST_ON(profiles, what_is_blocked_is_not_said_over_a_full_screen, ext4, user)
{
    run(". $TESTS/support/terminal.sh; open_terminal\n"
        "enter 'uxrun --profile block-net -- sh -c \"stty -icanon; getent hosts far.test; echo drawn$((1 + 1)); read x\"'\n"
        "shows drawn2; screen | not grep refused; press Enter; shows 'refused far.test'");
}
