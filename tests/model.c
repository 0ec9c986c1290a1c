/* The view and the commit against a native twin, on random operations. */
#include "support/world.h"

TEST_ALL(model, random_operations_give_native_results)
{
    run("model \"$(( $(id -u) + $(stat -fc %l .) + $(stat -c %i .) ))\" 12000");
}
