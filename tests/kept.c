/* What an agent carries from run to run. */
#include "support/world.h"

#define KEEPING                                                                                    \
    "policy 'allow write **' 'keep ~/.config/tool/**' 'keep ~/.tool.json' 'agent a' 'agent b'\n"   \
    "as() { governed --agent \"$1\" \"${@:3}\" -- sh -ec \"cd; $2\"; }\n"

TEST_ALL(kept, a_login_outlives_its_run_and_is_the_agents_own)
{
    prints(
        KEEPING
        "echo real >~/.tool.json; mkdir $T/other\n"
        "as a 'test ! -e .tool.json; mkdir -p .config/tool; echo one >.config/tool/token; echo two >t; mv t .tool.json' --discard\n"
        "not as a 'echo three >>.tool.json; false'; as a 'cat .config/tool/token .tool.json; ls .config' --mount $T/other\n"
        "as b 'ls -A .config'; cat ~/.tool.json; not test -e ~/.config",
        "one\ntwo\nthree\ntool\nreal\n");
}

TEST_USERS(kept, every_kind_of_change_is_carried, ext4)
{
    run(KEEPING
        "for step in 'mkdir -p a/b/c e x; seq 99999 >a/big; echo 1 >a/b/f; echo 2 >x/g; ln -s /etc l; chmod 600 a/b/f' "
        "'mv a z; mv x/g a; rmdir x e; rm l; mkdir l; touch l/passwd' 'mv z/big t; mv a z/big; mv t a; rm -r z/b l; touch l'; do\n"
        "  as a \"mkdir -p .config/tool; cd .config/tool; $step; probe dump .\" >$T/left\n"
        "  as a 'probe dump .config/tool' | diff $T/left - >&2\n"
        "done");
}

TEST_USERS(kept, a_refused_run_saves_nothing_unless_it_is_approved, ext4)
{
    prints(
        KEEPING
        "as a 'echo 1 >.tool.json'; not as a 'echo 2 >.tool.json; cat /etc/shadow'; uxfs reject\n"
        "not as a 'echo 3 >.tool.json' --check false; uxfs reject\n"
        "not as a 'echo 4 >.tool.json; cat /etc/shadow' --name t; as a true --name t --keep\n"
        "as a 'cat .tool.json'; uxfs approve t; as a 'cat .tool.json'",
        "1\n4\n");
}

TEST_USERS(kept, a_kept_transaction_does_not_bring_an_old_login_back, ext4)
{
    prints(KEEPING "as a 'echo old >.tool.json' --name t --keep; as a 'echo new >.tool.json'\n"
                   "as a 'cat .tool.json' --name t; as a 'cat .tool.json'",
           "new\nnew\n");
    exits(KEEPING "as a true --mount ~", 125, "overlaps the workspace");
}
