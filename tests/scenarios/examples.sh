# shellcheck shell=bash
# The examples of docs/examples.md, run as they stand there.

# Copies the script under that heading to $T/example.
take_example() {
    sed -n "/^## $1\$/,/^\`\`\`\$/p" /mnt/source/docs/examples.md | sed "1,/^\`\`\`sh/d; \$d" >"$T"/example
    test -s "$T"/example
}

# Each example loads only its own support, since that sets variables.
serve_agents_models() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
    serve_models
}

# @test on btrfs user
a_coding_agent() {
    as_root serve_agents_models
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
    take_example 'A coding agent'
    git init -q
    echo helo >greeting.txt
    ANTHROPIC_API_KEY=dummy-key bash -e "$T"/example >"$T"/out
    prints $'Mended.\n+hello' grep -x -e Mended. -e +hello "$T"/out
    prints hello cat greeting.txt
    prints $'.claude\n.claude.json' uxrun --profile claude -- sh -c 'ls -A ~ | grep claude'
    test ! -e ~/.claude
}

# @test on ext4 user
a_one_shot_job() {
    take_example 'A one-shot job'
    mkdir src
    echo colour | tee src/a >src/b
    echo 'test: ; ! grep -r colour src' >Makefile
    bash -e "$T"/example >"$T"/out
    prints 2 grep -c 'src/. *| ' "$T"/out
    prints $'color\ncolor' cat src/*
}

# @test on ext4 root
a_system_change() {
    # shellcheck source=tests/support/network.sh
    . "$TESTS"/support/network.sh
    # shellcheck source=tests/support/system.sh
    . "$TESTS"/support/system.sh
    take_example 'A system change'
    make_system
    make_package "$ROOT"/srv hello true
    exits 0 inside bash -ec "$(<"$T"/example)"
    said '^hello$' # from its --verify
    said '^uxfs: undid r1$'
    test ! -e "$ROOT"/usr/bin/hello
}

use_sales_bucket() {
    # shellcheck source=tests/support/remotes.sh
    . "$TESTS"/support/remotes.sh
    BUCKET=sales
}

serve_sales_bucket() {
    use_sales_bucket
    prepare_remotes
    serve_bucket
}

# @test on ext4 user
a_data_analyst() {
    need /mnt/source/.cache/remotes/bin/weed 'run scripts/install-remotes'
    as_root serve_sales_bucket
    use_sales_bucket
    take_example 'A data analyst'
    put 2026/raw/may.csv $'a,1\nb,2'
    bash -e "$T"/example >"$T"/out
    prints 2 grep -cx +3 "$T"/out
    prints 3 s3 GET 2026/published/total
    prints 3 cat drafts/total
}
