/* The policy by itself: a text goes in, and rulings come out. No job runs, and no packet is sent.
 */
#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/tally.h"
#include "policy/policy.h"
#include "ux/audit.h"
#include "ux/destinations.h"
#include "ux/error.h"
#include "ux/path.h"

/* Each test has a process of its own, and so its own copy of these. */
static char *top, *home, *workspace, *file;
static struct ux_policy *policy;

static void set_up(void)
{
    g_autofree char *made = g_dir_make_tmp("policy-XXXXXX", NULL);

    cr_assert_not_null(made);
    top = ux_path_resolve(made);
    home = ux_path_join(top, "home");
    workspace = ux_path_join(top, "work");
    file = ux_path_join(top, "team.policy");
    cr_assert_eq(mkdir(home, 0700), 0);
    cr_assert_eq(mkdir(workspace, 0700), 0);
    cr_assert_eq(chdir(top), 0);
    g_setenv("HOME", home, true);
    g_setenv("XDG_STATE_HOME", home, true);
    g_unsetenv("XDG_CONFIG_HOME");
    g_unsetenv("UXFS_STORE");
    cr_assert_str_eq(g_get_home_dir(), home);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *where)
{
    return remove(path);
}

static void tear_down(void)
{
    ux_policy_close(policy);
    nftw(top, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    g_free(file);
    g_free(workspace);
    g_free(home);
    g_free(top);
}

TestSuite(policy, .init = set_up, .fini = tear_down);

/* Makes TEXT the current policy. Returns "", or the message of the error. */
static const char *try_as(const char *agent, const char *text)
{
    const struct ux_policy_source_options options = {"team.policy", agent, .may_be_empty = true};
    g_autoptr(GVariant) source = NULL;

    g_clear_pointer(&policy, ux_policy_close);
    cr_assert(g_file_set_contents(file, text, -1, NULL));
    if (ux_policy_source_read(&options, &source) < 0 ||
        ux_policy_open(source, workspace, NULL, NULL, &policy) < 0)
        return ux_error()->message;
    return "";
}

static void load_as(const char *agent, const char *text)
{
    cr_assert_str_eq(try_as(agent, text), "");
}

static void load(const char *text)
{
    load_as(NULL, text);
}

/* A PATH is in the workspace, unless it starts with ~/ or /. */
static struct ux_ruling on_nature(enum ux_action action, const char *path, unsigned nature)
{
    g_autofree char *whole =
        *path == '~' ? g_strconcat(home, path + 1, NULL) : g_canonicalize_filename(path, workspace);
    return ux_policy_on_path(policy, action, whole, nature);
}

static struct ux_ruling on(enum ux_action action, const char *target)
{
    if (action == UX_CONNECT)
        return destinations_explain(ux_policy_destinations(policy), target);
    return action <= UX_SETUID ? on_nature(action, target, 0)
                               : ux_policy_on_name(policy, action, target);
}

#define EXPECT_VERDICT(action, target, wanted)                                                     \
    cr_expect_str_eq(ux_verdict_names[on(action, target).verdict], ux_verdict_names[wanted])
#define EXPECT_CAUSE(action, target, wanted) cr_expect_eq(on(action, target).cause, wanted)
#define EXPECT_ERROR(text, message) cr_expect_str_eq(try_as(NULL, text), "team.policy:" message)

Test(policy, an_error_gives_its_line_and_column)
{
    EXPECT_ERROR("alow read a", "1:1: 'alow': no statement starts with it");
    EXPECT_ERROR("# first\r\n\r\nallow reed a", "3:7: 'reed': no action has that name");
    EXPECT_ERROR("allow read", "1:11: the line ends too soon");
    EXPECT_ERROR("allow read a b", "1:14: 'b': one word too many");
    EXPECT_ERROR("allow read \"a b", "1:12: this quote is never closed");
    EXPECT_ERROR("allow read \xff", "1:12: this is not UTF-8 text");
    EXPECT_ERROR("role a\nrole A", "2:6: 'A': it is defined twice");
    EXPECT_ERROR("use nobody", "1:5: 'nobody': no role or profile has that name");
    EXPECT_ERROR("agent a\n  allow read a\ndeny read b",
                 "3:1: this line is not indented, as those above it are");
}

Test(policy, a_rule_that_cannot_mean_what_it_says_is_an_error)
{
    EXPECT_ERROR("ask read a", "1:5: 'read': `ask` does not apply to it");
    EXPECT_ERROR("deny read *.[ch]", "1:11: '*.[ch]': only * and ** are wildcards");
    EXPECT_ERROR("deny read */../a", "1:11: '*/../a': '..' cannot follow a wildcard");
    EXPECT_ERROR("deny syscall open", "1:14: 'open': that system call is not watched");
    EXPECT_ERROR("allow connect @gem", "1:15: '@gem': no registry has that name");
    EXPECT_ERROR("allow connect a.test:0",
                 "1:15: 'a.test:0': its port is not a number from 1 to 65535");
    EXPECT_ERROR("deny connect a.test except b",
                 "1:21: 'except': only a rule on paths can have exceptions");
    EXPECT_ERROR("keep cache", "1:6: 'cache': what is in the workspace is committed, not kept");
}

Test(policy, a_misspelt_word_gets_a_suggestion)
{
    cr_assert_str_neq(try_as(NULL, "allow wirte a"), "");
    cr_expect_not_null(strstr(ux_error()->remedy, "write"));
    cr_expect_null(strstr(ux_error()->remedy, "connect"));
}

Test(policy, the_strictest_rule_wins_in_either_order)
{
    const char *const orders[] = {
        "allow write a/**\nask write a/b/**\nblock write a/b/c/**\ndeny write a/b/c/d",
        "deny write a/b/c/d\nblock write a/b/c/**\nask write a/b/**\nallow write a/**",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        load(orders[i]);
        EXPECT_VERDICT(UX_WRITE, "a/x", UX_ALLOW);
        EXPECT_VERDICT(UX_WRITE, "a/b/x", UX_ASK);
        EXPECT_VERDICT(UX_WRITE, "a/b/c/x", UX_BLOCK);
        EXPECT_VERDICT(UX_WRITE, "a/b/c/d", UX_DENY);
    }
    cr_expect_str_eq(on(UX_WRITE, "a/b/x").reason, "team.policy:3: ask write a/b/**");
}

Test(policy, only_a_restriction_is_widened_as_in_gitignore)
{
    load(
        "default read block\nallow read *.csv\ndeny write *.key\ndeny write ./top\ndeny write s/*");
    EXPECT_VERDICT(UX_READ, "a.csv", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "deep/a.csv", UX_BLOCK);
    EXPECT_VERDICT(UX_WRITE, "deep/a.key", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, "top", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, "deep/top", UX_ALLOW);
    EXPECT_VERDICT(UX_WRITE, "s/a/b", UX_DENY);
}

Test(policy, only_a_restriction_follows_a_link_in_the_workspace)
{
    cr_assert_eq(symlink("private", "work/denied"), 0);
    cr_assert_eq(symlink("other", "work/allowed"), 0);
    load("default read block\ndeny read denied/**\nallow read allowed/**");
    EXPECT_VERDICT(UX_READ, "private/a", UX_DENY);
    EXPECT_VERDICT(UX_READ, "other/a", UX_BLOCK);
    EXPECT_VERDICT(UX_WRITE, "denied", UX_ASK);
}

Test(policy, without_rules_a_job_has_its_workspace_and_no_network)
{
    load("");
    EXPECT_VERDICT(UX_READ, "a", UX_ALLOW);
    EXPECT_VERDICT(UX_WRITE, "a", UX_ALLOW);
    EXPECT_VERDICT(UX_DELETE, "a", UX_ALLOW);
    EXPECT_VERDICT(UX_EXEC, "a", UX_ALLOW);
    EXPECT_VERDICT(UX_SETUID, "a", UX_ASK);
    EXPECT_VERDICT(UX_CONNECT, "a.test:443", UX_DENY);
    EXPECT_VERDICT(UX_INSTALL, "jq", UX_BLOCK);
    EXPECT_VERDICT(UX_RESTART, "a.service", UX_BLOCK);
}

Test(policy, a_default_applies_in_the_workspace_where_no_rule_matches)
{
    load("default write deny\ndefault write ask\nallow write out/**\nallow delete old/**");
    EXPECT_VERDICT(UX_WRITE, "a", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, "out/a", UX_ALLOW);
    EXPECT_VERDICT(UX_WRITE, "~/a", UX_ALLOW);
    EXPECT_VERDICT(UX_DELETE, "a", UX_DENY);
    EXPECT_VERDICT(UX_DELETE, "old/a", UX_ALLOW);
}

Test(policy, a_deletion_needs_both_rights)
{
    load("deny write a\nallow delete a\nallow write b\nblock delete b");
    EXPECT_VERDICT(UX_DELETE, "a", UX_DENY);
    EXPECT_VERDICT(UX_DELETE, "b", UX_BLOCK);
    EXPECT_VERDICT(UX_WRITE, "b", UX_ALLOW);
}

Test(policy, a_directory_that_leads_to_a_right_beats_a_default_but_not_a_rule)
{
    load("agent a\nallow write x/y/**\nallow write z/y/**\nblock write ./z");
    cr_expect_eq(on_nature(UX_WRITE, "x", UX_IS_DIRECTORY).verdict, UX_ALLOW);
    cr_expect_eq(on_nature(UX_WRITE, "x", 0).verdict, UX_BLOCK);
    cr_expect_eq(on_nature(UX_WRITE, "w", UX_IS_DIRECTORY).verdict, UX_BLOCK);
    cr_expect_eq(on_nature(UX_WRITE, "z", UX_IS_DIRECTORY).verdict, UX_BLOCK);
}

Test(policy, an_exception_cancels_only_its_own_rule)
{
    load("deny read *.key except test/** demo.key\nblock read test/real/**");
    EXPECT_VERDICT(UX_READ, "src/a.key", UX_DENY);
    EXPECT_VERDICT(UX_READ, "test/a.key", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "src/demo.key", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "test/real/a.key", UX_BLOCK);
}

static const char team[] = "deny read secret\n"
                           "role reader\n  allow read data/**\n  use web\n"
                           "role web\n  allow connect api.test:443\n  use reader\n"
                           "agent analyst\n  use reader\n  allow write reports/**\n"
                           "agent builder\n  allow write build/**\n";

Test(policy, an_agent_has_its_own_rules_its_roles_and_the_common_ones)
{
    load_as("Analyst", team);
    EXPECT_VERDICT(UX_WRITE, "reports/a", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "reports/a", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "data/a", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "api.test:443", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "data/secret", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, "data/a", UX_BLOCK);
    EXPECT_VERDICT(UX_WRITE, "build/a", UX_BLOCK);

    load_as("builder", team);
    EXPECT_VERDICT(UX_WRITE, "build/a", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "data/a", UX_BLOCK);
    EXPECT_VERDICT(UX_CONNECT, "api.test:443", UX_DENY);
}

Test(policy, one_of_several_agents_must_be_named)
{
    cr_expect_str_eq(try_as(NULL, team), "team.policy has 2 agents, and --agent names none");
    cr_expect_str_eq(try_as("web", team), "team.policy has no agent named 'web'");
}

Test(policy, credentials_and_start_up_files_are_protected)
{
    load("");
    EXPECT_VERDICT(UX_READ, "~/.ssh/id_ed25519", UX_DENY);
    EXPECT_VERDICT(UX_READ, "/home/someone/.ssh/id_ed25519", UX_DENY);
    EXPECT_VERDICT(UX_READ, "~/.ssh/id_ed25519.pub", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "~/.aws/credentials", UX_BLOCK);
    EXPECT_VERDICT(UX_WRITE, "~/.bashrc", UX_ASK);
    EXPECT_VERDICT(UX_WRITE, "sub/.git/hooks/pre-commit", UX_ASK);
    EXPECT_VERDICT(UX_WRITE, ".git/hooks/pre-commit.sample", UX_ALLOW);
    cr_expect_eq(on(UX_READ, "~/.ssh/id_ed25519").manner, UX_UNLISTED);
    cr_expect_eq(on(UX_READ, "~/.aws/credentials").manner, UX_AS_ABSENT);
    cr_expect_eq(on(UX_READ, "~/.npmrc").manner, UX_REDACTED);
    cr_expect_eq(on(UX_READ, "/home/someone/.npmrc").manner, UX_REDACTED);
    cr_expect_eq(on_nature(UX_READ, "~/.ssh/id_ed25519", UX_IS_OWN).verdict, UX_ALLOW);
}

Test(policy, a_wide_rule_lifts_no_protection)
{
    load("allow read ~/**\nallow write .git/**\nallow write **");
    EXPECT_VERDICT(UX_READ, "~/.ssh/deploy", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, ".git/hooks/pre-commit", UX_ASK);
    EXPECT_VERDICT(UX_SETUID, "bin/a", UX_ASK);
    cr_expect_eq(on(UX_READ, "~/.npmrc").manner, UX_REDACTED);
}

Test(policy, a_rule_that_names_a_protected_file_lifts_its_protection)
{
    load(
        "allow read ~/.ssh/deploy\nallow write .git/hooks/**\nallow setuid bin/a\nallow read ~/.npmrc");
    EXPECT_VERDICT(UX_READ, "~/.ssh/deploy", UX_ALLOW);
    EXPECT_VERDICT(UX_READ, "~/.ssh/id_ed25519", UX_DENY);
    EXPECT_VERDICT(UX_WRITE, ".git/hooks/pre-commit", UX_ALLOW);
    EXPECT_VERDICT(UX_SETUID, "bin/a", UX_ALLOW);
    cr_expect_eq(on(UX_READ, "~/.npmrc").manner, UX_PLAINLY);
}

Test(policy, nothing_lets_a_job_write_its_policy_or_make_a_forbidden_call)
{
    load("allow write ../team.policy\nallow syscall bpf\ndeny syscall ptrace");
    EXPECT_VERDICT(UX_WRITE, file, UX_DENY);
    EXPECT_VERDICT(UX_SYSCALL, "bpf", UX_BLOCK);
    EXPECT_VERDICT(UX_SYSCALL, "reboot", UX_DENY);
    EXPECT_VERDICT(UX_SYSCALL, "keyctl", UX_BLOCK);
    EXPECT_VERDICT(UX_SYSCALL, "ptrace", UX_DENY);
    EXPECT_VERDICT(UX_SYSCALL, "unshare", UX_ALLOW);
}

Test(policy, a_persistent_path_may_not_overlap_the_workspace)
{
    load("keep ~/.tool/**");
    cr_expect_eq(policy_check_persistent(policy), 0);
    cr_expect(g_str_has_suffix(policy_persistent_paths(policy)[0], "/home/.tool"));
    load("keep ~/sandbox/cache/**");
    cr_expect_eq(policy_check_persistent(policy), -EINVAL);
    cr_expect_null(policy_persistent_paths(policy)[0]);
}

Test(policy, destinations_match_by_name_port_and_range)
{
    load("allow connect *.a.test:443\nblock connect ads.a.test\nask connect b.test\n"
         "allow connect 10.1.0.0/16\ndeny connect 10.1.2.3");
    EXPECT_VERDICT(UX_CONNECT, "www.a.test:443", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "www.a.test:80", UX_DENY);
    EXPECT_VERDICT(UX_CONNECT, "a.test:443", UX_DENY);
    EXPECT_VERDICT(UX_CONNECT, "ads.a.test:443", UX_BLOCK);
    EXPECT_VERDICT(UX_CONNECT, "b.test:22", UX_ASK);
    EXPECT_VERDICT(UX_CONNECT, "10.1.2.4:22", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "10.1.2.3:22", UX_DENY);
    EXPECT_VERDICT(UX_CONNECT, "10.2.0.1:22", UX_DENY);
}

Test(policy, a_rule_against_one_port_refuses_the_name_only_if_nothing_allows_it)
{
    load("block connect a.test:25\nallow connect a.test:443\nblock connect b.test:25");
    EXPECT_VERDICT(UX_CONNECT, "a.test", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "b.test", UX_BLOCK);
    load("default connect allow\nblock connect b.test:25");
    EXPECT_VERDICT(UX_CONNECT, "b.test", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "b.test:25", UX_BLOCK);
}

Test(policy, a_star_allows_no_private_address)
{
    load("allow connect *");
    EXPECT_VERDICT(UX_CONNECT, "203.0.113.7:443", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "10.0.0.1:443", UX_DENY);
    EXPECT_VERDICT(UX_CONNECT, "127.0.0.1:443", UX_DENY);
    EXPECT_CAUSE(UX_CONNECT, "127.0.0.1:443", UX_CAUSE_BUILT_IN);
}

Test(policy, an_agents_profile_blocks_its_telemetry_quietly_and_holds_for_other_hosts)
{
    load("use claude\nallow connect github.com");
    EXPECT_VERDICT(UX_CONNECT, "api.anthropic.com:443", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "github.com:443", UX_ALLOW);
    EXPECT_VERDICT(UX_CONNECT, "a.sentry.io:443", UX_BLOCK);
    EXPECT_VERDICT(UX_CONNECT, "a.test:443", UX_BLOCK);
    cr_expect_eq(on(UX_CONNECT, "a.sentry.io:443").manner, UX_QUIETLY);
    cr_expect_eq(on(UX_CONNECT, "a.test:443").manner, UX_HOLDING);
}

Test(policy, every_shipped_profile_compiles)
{
    for (const char *const *name = ux_profile_names; *name; name++)
        cr_expect_str_eq(try_as(NULL, ux_profile_text(*name)), "", "%s", *name);
}

static const char causes[] = "default write block\ndeny read a\nblock connect a.test";

Test(policy, each_ruling_has_its_cause)
{
    load(causes);
    EXPECT_CAUSE(UX_READ, "a", UX_CAUSE_RULE);
    EXPECT_CAUSE(UX_CONNECT, "a.test", UX_CAUSE_RULE);
    EXPECT_CAUSE(UX_WRITE, "a", UX_CAUSE_DEFAULT);
    EXPECT_CAUSE(UX_DELETE, "a", UX_CAUSE_DEFAULT);
    EXPECT_CAUSE(UX_CONNECT, "b.test", UX_CAUSE_DEFAULT);
    EXPECT_CAUSE(UX_INSTALL, "jq", UX_CAUSE_DEFAULT);
    EXPECT_CAUSE(UX_READ, "~/.ssh/id_rsa", UX_CAUSE_BUILT_IN);
    EXPECT_CAUSE(UX_WRITE, file, UX_CAUSE_BUILT_IN);
    EXPECT_CAUSE(UX_SYSCALL, "bpf", UX_CAUSE_BUILT_IN);
    EXPECT_CAUSE(UX_CONNECT, "update.googleapis.com", UX_CAUSE_BUILT_IN);
    EXPECT_CAUSE(UX_SETUID, "a", UX_CAUSE_OWNER);
}

/* The cause that a reader of the audit log finds, once RULING has been made a record. */
static enum ux_cause logged_cause(struct ux_ruling ruling)
{
    struct tally *tally = tally_new();
    const struct ux_event event = {UX_EVENT_WRITE, "/a", .ruling = ruling};
    g_autoptr(json_t) record = tally_take(tally_count(tally, &event));
    const struct ux_ruling decoded = ux_audit_decode(record).ruling;

    tally_free(tally);
    cr_expect_eq(decoded.verdict, ruling.verdict);
    cr_expect_str_eq(decoded.reason, ruling.reason);
    return decoded.cause;
}

Test(policy, a_built_in_cause_survives_the_audit_log)
{
    load(causes);
    cr_expect_eq(logged_cause(on(UX_READ, "~/.ssh/id_rsa")), UX_CAUSE_BUILT_IN);
    cr_expect_eq(logged_cause(on(UX_WRITE, file)), UX_CAUSE_BUILT_IN);
    cr_expect_eq(logged_cause(on(UX_SYSCALL, "bpf")), UX_CAUSE_BUILT_IN);
    cr_expect_eq(logged_cause(on(UX_SETUID, "a")), UX_CAUSE_OWNER);
    cr_expect_eq(logged_cause(on(UX_READ, "a")), UX_CAUSE_RULE);
}

Test(policy, the_audit_log_does_not_tell_a_default_from_a_rule)
{
    load(causes);
    cr_expect_eq(logged_cause(on(UX_WRITE, "a")), UX_CAUSE_RULE);
}

static const struct {
    enum ux_action action;
    const char *target;
} questions[] = {
    {UX_READ, "data/a/b/c.csv"},        {UX_READ, "data/a/secret"},
    {UX_READ, "~/.ssh/id_rsa"},         {UX_WRITE, "reports/a/b"},
    {UX_WRITE, "reports/.git/hooks/a"}, {UX_DELETE, "build/a"},
    {UX_EXEC, "/usr/bin/true"},         {UX_SYSCALL, "bpf"},
    {UX_CONNECT, "api.test:443"},
};

enum {
    THREADS = 8,
    QUESTIONS_EACH = 20000
};

/* Returns how many rulings differ from the array EXPECTED. */
static void *count_differences(void *expected)
{
    size_t differences = 0;

    for (size_t i = 0; i < QUESTIONS_EACH; i++) {
        const size_t n = i % G_N_ELEMENTS(questions);
        const struct ux_ruling got = on(questions[n].action, questions[n].target);
        const struct ux_ruling wanted = ((const struct ux_ruling *)expected)[n];

        differences += got.verdict != wanted.verdict || got.cause != wanted.cause ||
                       got.manner != wanted.manner || g_strcmp0(got.reason, wanted.reason) != 0;
    }
    return GSIZE_TO_POINTER(differences);
}

Test(policy, many_threads_get_the_rulings_of_one)
{
    struct ux_ruling expected[G_N_ELEMENTS(questions)];
    GThread *threads[THREADS];

    load_as("analyst", team);
    for (size_t n = 0; n < G_N_ELEMENTS(questions); n++)
        expected[n] = on(questions[n].action, questions[n].target);
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("consult", count_differences, expected);
    for (size_t i = 0; i < THREADS; i++) {
        const size_t differences = GPOINTER_TO_SIZE(g_thread_join(threads[i]));
        cr_expect_eq(differences, 0, "thread %zu got %zu different rulings", i, differences);
    }
}
