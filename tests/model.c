/* The view and the commit against a native twin, on random operations. */
#include <glib.h>
#include <stdio.h>

#include "support/world.h"

/* Each run tries other operations, unless MODEL_SEED replays those of an earlier one. */
static void run_model(const char *program, const char *arguments)
{
    const char *given = g_getenv("MODEL_SEED");
    guint64 seed = g_random_int();

    cr_assert(!given || g_ascii_string_to_unsigned(given, 10, 0, G_MAXUINT32, &seed, NULL),
              "MODEL_SEED is no number of 32 bits");
    fprintf(stderr, "model/%s: MODEL_SEED=%u\n", criterion_current_test->name, (unsigned)seed);

    g_autofree char *script = g_strdup_printf("%s %u %s", program, (unsigned)seed, arguments);
    run(script);
}

TEST_ALL(model, random_operations_give_native_results)
{
    run_model("model", "12000");
}

TEST_CROSSED(model, history_has_every_state_that_was_committed, root, user)
{
    run_model("trap 'rm -f $T/held' EXIT; model", "5000 travel");
}

TEST_BASES(model, git_stays_whole_and_loses_nothing, user)
{
    run_model("python3 $TESTS/programs/gitmodel.py", "500 $T");
}

TEST_ON(model, edits_around_commits_change_no_state, ext4, user)
{
    run_model("source $TESTS/support/random_edits.sh; check_random_history", "0");
}

/* Three states are packed before anything else happens, so those cannot be refused. */
TEST_ON(model, a_state_that_was_read_too_late_is_right_or_refused, ext4, user)
{
    run_model("source $TESTS/support/random_edits.sh; enlarge; check_random_history", "27");
}
