# Serving a transaction, to a job or on a mount point, and answering its control socket.
module = {
    'public': ['past.h'],
    'sources': files(
        'editing.c',
        'ending.c',
        'follower.c',
        'gitdir.c',
        'guests.c',
        'host_actions.c',
        'inside.c',
        'methods.c',
        'open.c',
        'past.c',
        'policy.c',
        'savepoint.c',
        'server.c',
        'trial.c',
        'turns.c',
        'widening.c',
    ),
}
