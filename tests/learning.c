/* `uxfs policy learn`. */
#include "support/world.h"

TEST_ON(learning, the_policy_allows_the_run_and_no_more, ext4, user)
{
    run_as_root("source $TESTS/support/network.sh; make_network; serve_http far 80");
    run("git init -q; mkdir -p src seen/in old; touch seen/in/f; echo 0 | tee src/{a,b,unread} old/f >secret\n"
        "echo 'cat src/a; echo 1 >>src/b; ls -R seen; mkdir -p out/in; cp src/a out/in; mv old new; git add src/a\n"
        "touch tmpAb12Cd; rm tmpAb12Cd; chmod 755 src; curl -s web.test' >job; chmod +x job\n"
        "uxrun --name t cat secret; uxrun --name t --discard --allow-net '*.test' ./job");
    prints(
        "uxfs policy learn t | tee $T/p",
        "agent t\n  allow read    src/a\n  allow write   .git/**\n  allow write   new\n  allow write   old\n"
        "  allow write   out/**\n  allow write   src/b\n  allow write   tmp*\n  allow exec    ./job\n"
        "  allow list    seen\n  allow connect web.test:80\n");
    prints(
        "governed --name again ./job; uxfs audit again --kind refusal\n"
        "for try in 'cat secret' 'cat src/unread' 'touch src/a' 'curl other.test'; do not governed $try; done",
        "0\nseen:\nin\n\nseen/in:\nf\nhello\n");
    exits("uxfs policy learn typo", 1, "has no run of a transaction named typo");
}

TEST_ON(learning, what_was_refused_is_marked_and_names_stay_text, ext4, user)
{
    run("git init -q; mkdir ~/.ssh; echo key | tee ~/.ssh/id >~/.netrc\n"
        "cat >$T/job <<'END'\n"
        "cat ~/.ssh/id ~/.netrc; getent hosts far.test; touch .git/hooks/pre-push ~/.bashrc s; chmod 4755 s\n"
        "touch -- $'a\\nallow read ~' $'b\\e[2J\\xff\"' 'c d#?' '~e' 'f**'\n"
        "END\n"
        "not uxrun --name t bash $T/job");
    exits("uxfs policy learn t >$T/p", 0, "4 rules would allow what was refused or held");
    prints(
        "sed 's/  *# was not allowed: .*/ !/' $T/p; uxfs reject; governed bash $T/job >&2",
        "agent t\n  allow read    ~/.ssh/id !\n  allow write   .git/hooks/pre-push !\n"
        "  allow write   \"a*allow read ~\"\n  allow write   \"b*[2J*\"\n  allow write   \"c d#?\"\n"
        "  allow write   f*\n  allow write   s\n  allow write   ./~e\n  allow setuid  s !\n"
        "  allow connect far.test !\n");
}
