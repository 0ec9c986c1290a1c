/* Pausing a connection until the user has answered. An answer stands for the rest of the run. */
#include <string.h>

#include "net/internal.h"

enum answer {
    UNASKED,
    AWAITED,
    NO,
    YES,
};

enum {
    QUESTIONS_MAX = 100
};

static enum answer ask(struct net *net, const char *destination)
{
    enum answer answer = GPOINTER_TO_INT(g_hash_table_lookup(net->answers, destination));

    if (answer != UNASKED || g_hash_table_size(net->answers) == QUESTIONS_MAX)
        return answer ?: NO;
    answer =
        send(net->questions, destination, strlen(destination), MSG_DONTWAIT) < 0 ? NO : AWAITED;
    g_hash_table_insert(net->answers, g_strdup(destination), GINT_TO_POINTER(answer));
    return answer;
}

bool ask_passes(struct connection *connection)
{
    g_autofree char *destination = event_destination(connection->event);
    enum answer answer = ask(connection->net, destination);

    connection->is_paused = answer == AWAITED;
    if (answer == NO)
        connection_decline(connection);
    return answer == YES;
}

void ask_hear(struct listener *listener)
{
    g_autoptr(GPtrArray) connections = ux_table_values(listener->net->connections);
    char message[NET_QUESTION_MAX + 2] = "";

    if (recv(listener->wire.fd, message, sizeof message - 1, MSG_DONTWAIT) <= 0)
        return;
    g_hash_table_insert(listener->net->answers, g_strdup(message + 1),
                        GINT_TO_POINTER(*message == 'y' ? YES : NO));
    EACH (struct connection, connection, connections)
        if (g_hash_table_contains(listener->net->connections, connection) && connection->is_paused)
            route(connection);
}
