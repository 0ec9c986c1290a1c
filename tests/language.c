/* Policy files: how they are read, and the verdicts that they give. */
#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>

#include "policy/patterns.h"
#include "support/world.h"

#define EXAMPLE                                                                                    \
    "cat >$T/p <<'END'\n"                                                                          \
    "role web\n"                                                                                   \
    "  allow connect api.example.org:443\n"                                                        \
    "  block connect *.telemetry.example   # a comment\n\n"                                        \
    "agent analyst\n"                                                                              \
    "  use web\n"                                                                                  \
    "  allow read  data/**/*.csv\n"                                                                \
    "  allow read  \"my notes/[a] b\"\n"                                                           \
    "  allow write reports/**\n"                                                                   \
    "  ask   write reports/published/**\n"                                                         \
    "  deny  read  **/*.key\n"                                                                     \
    "  deny  exec  env\n"                                                                          \
    "  allow restart nginx.service\n"                                                              \
    "  keep  ~/.config/analyst/**\n"                                                               \
    "  default connect ask\n"                                                                      \
    "agent other\n"                                                                                \
    "END\n"                                                                                        \
    "verdicts() { for each in read:{data/a.csv,data/x/y/a.csv,data/a.txt,'my notes/[a] b'} "       \
    "read:{reports/a,reports/a.key,/etc/passwd,/etc/shadow} "                                      \
    "write:{data/a.csv,reports/a,reports/published/a,/tmp/a} exec:{ls,env,./a} "                   \
    "connect:{api.example.org:443,api.example.org:80,a.telemetry.example} "                        \
    "restart:{nginx,ssh}.service syscall:{mount,keyctl,bpf}; do "                                  \
    "uxfs policy why $1 --agent Analyst ${each%%:*} \"${each#*:}\" | sed -n 1p; done | xargs; }\n"

#define VERDICTS                                                                                   \
    "allow allow block allow allow deny allow deny block allow ask allow allow deny block "        \
    "allow ask block allow block allow block deny\n"

TEST_ON(language, the_strictest_rule_decides_and_is_named, ext4, user)
{
    prints(EXAMPLE "verdicts $T/p", VERDICTS);
    prints(
        "cd $T; uxfs policy why p --agent analyst read reports/a.key; uxfs policy check p --json | jq -c .\n"
        "uxfs policy why p --agent other connect api.example.org:443 --json | jq -c .",
        "deny\np:11: deny read **/*.key\n{\"agents\":2,\"roles\":1,\"rules\":12}\n"
        "{\"verdict\":\"deny\",\"reason\":\"no rule has it\"}\n");
}

TEST_ON(language, a_file_means_the_same_however_it_was_saved, ext4, user)
{
    prints(
        EXAMPLE
        "sed 's/$/\\r/' $T/p >$T/1; { printf '\\xef\\xbb\\xbf'; cat $T/1; } >$T/2\n"
        "sed -E 's/^ +/\\t/; s/ {2,}/\\t/g' $T/p >$T/3; sed -E 's/^ *[a-z]+ +[a-z]+/\\U&/' $T/p >$T/4\n"
        "tr '\\n' '\\r' <$T/p >$T/5; sed 's/^ *//; s/$/ \\n/' $T/p | head -c -3 >$T/6\n"
        "sed 's/^  /\\xc2\\xa0/; s/\"/'\\''/g' $T/p >$T/7\n"
        "{ sed -n 5p $T/p; sed -n 6,15p $T/p | tac; sed -n 1,4p $T/p; } >$T/8\n"
        "for each in {1..8}; do verdicts $T/$each; done | uniq",
        VERDICTS);
}

TEST_ON(language, an_error_has_its_place_and_a_suggestion, ext4, user)
{
    prints(
        "cd $T; bad() { printf \"$1\" >p; not uxfs policy check p 2>said; sed 's/^uxfs: //' said | paste -sd'|'; }\n"
        "bad 'agent a\\n  alow read x'; bad '\\r\\n\\tdeny wirte x'; bad 'allow read my file'\n"
        "bad 'ask read x'; bad 'role web\\nagent a\\n use wbe'; bad 'deny read *.{a,b}'\n"
        "bad 'deny read \"a'; bad 'agent a\\n allow read a\\ndeny read b'; bad '\\xff\\xfea\\0'",
        "p:2:3: 'alow': no statement starts with it|hint: did you mean 'allow'?\n"
        "p:2:7: 'wirte': no action has that name|hint: did you mean 'write'?\n"
        "p:1:15: 'file': one word too many|hint: write `VERDICT ACTION TARGET`, and quote a path that has spaces\n"
        "p:1:5: 'read': `ask` does not apply to it|hint: use allow, block or deny\n"
        "p:3:6: 'wbe': no role or profile has that name|hint: did you mean 'web'?\n"
        "p:1:11: '*.{a,b}': only * and ** are wildcards|hint: write a rule for each case, or quote the path to take it as it is\n"
        "p:1:11: this quote is never closed|hint: close it on the same line\n"
        "p:3:1: this line is not indented, as those above it are|hint: indent it; or, for it to hold for all, move it above the first heading\n"
        "p:1:1: this is not UTF-8 text|hint: save the file as UTF-8\n");
    run("for line in 'deny read' 'deny read $HOME/a' 'deny read */../a' 'deny read a\\b' 'keep a' 'keep ~/*.a' "
        "'allow connect http://a' 'allow install -o' 'deny syscall open' 'default read maybe' 'agent a/b' "
        "$'agent a\\nagent A' 'deny read a#b' 'deny read “a”'; do\n"
        "  echo \"$line\" >$T/p; test $(status_of uxrun --policy $T/p touch f 2>$T/said) = 125\n"
        "  grep -qE 'p:[12]:[0-9]+: ' $T/said; grep -q hint: $T/said\n"
        "done; not test -e f -o -e ~/.local");
    exits("uxrun --policy /dev/zero true", 125, "larger than the limit of 1 MiB");
}

TEST_ON(language, an_agent_must_be_one_that_the_file_has, ext4, user)
{
    run(EXAMPLE);
    exits("uxrun --policy $T/p true", 125, "--agent names none");
    exits("uxrun --policy $T/p --agent analist true", 125, "did you mean 'analyst'?");
    exits("uxrun --agent analyst true", 125, "name its file with --policy");
    exits("uxrun --profile atp true", 125, "did you mean 'apt'?");
    exits("echo 'agent only' >$T/p; uxrun --policy $T/p touch f", 1, "no rule gives agent only");
}

static bool matches_slowly(char **glob, char **names)
{
    if (*glob && strcmp(*glob, "**") == 0)
        return matches_slowly(glob + 1, names) || (*names && matches_slowly(glob, names + 1));
    if (!*glob || !*names)
        return !*glob && !*names;
    return fnmatch(*glob, *names, 0) == 0 && matches_slowly(glob + 1, names + 1);
}

static char *random_path(GRand *random, const char *const *names, int count)
{
    GString *path = g_string_new(NULL);

    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--)
        g_string_append_printf(path, "%s%s", path->len ? "/" : "",
                               names[g_rand_int_range(random, 0, count)]);
    return g_string_free(path, false);
}

Test(language, patterns_match_together_as_each_would_alone)
{
    static const char *const words[] = {"a", "b", "ab", "aab", "ba", "*", "a*", "*b", "*a*b", "**"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
    struct patterns *patterns = patterns_new();

    for (int i = 0; i < 300; i++) {
        g_ptr_array_add(globs, random_path(random, words, G_N_ELEMENTS(words)));
        patterns_add(patterns, "/t*p", globs->pdata[i], globs->pdata[i], 0);
    }
    for (int round = 0; round < 300; round++) {
        g_autofree char *path = random_path(random, words, 5),
                        *whole = g_strconcat("/t*p/", path, NULL);
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        g_auto(GStrv) names = g_strsplit(path, "/", -1);

        patterns_match(patterns, "/top/a", found);
        cr_assert_eq(found->len, 0, "a star in the literal part is no wildcard");
        patterns_match(patterns, whole, found);
        for (unsigned i = 0; i < globs->len; i++) {
            g_auto(GStrv) glob = g_strsplit(globs->pdata[i], "/", -1);
            cr_assert_eq(g_ptr_array_find(found, globs->pdata[i], NULL),
                         matches_slowly(glob, names), "seed 6: %s against %s",
                         (char *)globs->pdata[i], path);
        }
    }
    patterns_free(patterns);
}

/* A matcher that backtracks would not end. */
TEST_ON(language, no_pattern_takes_exponential_time, ext4, user)
{
    prints(
        "{ echo deny read $(printf '*a%.0s' {1..100})b; echo deny read $(printf '**/a/%.0s' {1..100})b; } >$T/p\n"
        "for path in $(printf 'a%.0s' {1..250}){,b} $(printf 'a/%.0s' {1..250}){c,b}; do\n"
        "  uxfs policy why $T/p read $path | sed -n 1p; done | xargs",
        "allow deny allow deny\n");
}
