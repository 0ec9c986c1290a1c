# shellcheck shell=bash
# `uxfs policy learn`, which writes the policy that a run would have needed.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

# The job fails under the learned policy, and gets nothing to print.
is_not_allowed() { prints '' not with_policy "$@"; }

# @test on ext4 user
the_policy_allows_the_run_and_no_more() {
    as_root serve_web
    git init -q
    mkdir -p src seen/in old
    touch seen/in/f
    echo 0 | tee src/{a,b,unread} old/f >secret
    cat >job <<'END'
cat src/a; echo 1 >>src/b; ls -R seen; mkdir -p out/in; cp src/a out/in; mv old new; git add src/a
touch tmpAb12Cd; rm tmpAb12Cd; chmod 755 src; curl -s web.test
END
    chmod +x job
    uxrun --name t cat secret # only the last run of that name counts
    uxrun --name t --discard --allow-net '*.test' ./job
    uxfs policy learn t >"$T"/p
    prints_block cat "$T"/p <<'END'
agent t
  allow read    src/a
  allow write   .git/**
  allow write   new
  allow write   old
  allow write   out/**
  allow write   src/b
  allow write   tmp*
  allow exec    ./job
  allow list    seen
  allow connect web.test:80
END
    prints_block with_policy --name again ./job <<'END'
0
seen:
in

seen/in:
f
hello
END
    prints '' uxfs audit again --kind refusal
    is_not_allowed cat secret
    is_not_allowed cat src/unread
    is_not_allowed touch src/a
    is_not_allowed curl other.test
    exits 1 uxfs policy learn typo
    said 'has no run of a transaction named typo'
}

# @test on ext4 user
what_was_refused_is_marked_and_names_stay_text() {
    git init -q
    mkdir ~/.ssh
    echo key | tee ~/.ssh/id >~/.netrc
    cat >"$T"/job <<'END'
cat ~/.ssh/id ~/.netrc; getent hosts far.test; touch .git/hooks/pre-push ~/.bashrc s; chmod 4755 s
touch -- $'a\nallow read ~' $'b\e[2J\xff"' 'c d#?' '~e' 'f**'
END
    not uxrun --name t bash "$T"/job
    exits 0 uxfs policy learn t >"$T"/p
    said '4 rules would allow what was refused or held'
    prints_block sed 's/  *# was not allowed: .*/ !/' "$T"/p <<'END'
agent t
  allow read    ~/.ssh/id !
  allow write   .git/hooks/pre-push !
  allow write   "a*allow read ~"
  allow write   "b*[2J*"
  allow write   "c d#?"
  allow write   f*
  allow write   s
  allow write   ./~e
  allow setuid  s !
  allow connect far.test !
END
    uxfs reject
    with_policy bash "$T"/job
}
