/* The view and the commit against a native twin, on random operations. */
#include "support/world.h"

TEST_ALL(model, random_operations_give_native_results)
{
    run("model \"$(( $(id -u) + $(stat -fc %l .) + $(stat -c %i .) ))\" 12000");
}

TEST_CROSSED(model, history_has_every_state_that_was_committed, root, user)
{
    run("model \"$(( $(id -u) + $(stat -fc %l .) + $(stat -c %i .) ))\" 5000 travel");
}
