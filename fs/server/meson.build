# Serving a transaction, to a job or on a mount point, and answering its control socket.
module = {
    'public': ['past.h'],
    'sources': files(
        'ending.c',
        'follower.c',
        'gitdir.c',
        'host_actions.c',
        'methods.c',
        'open.c',
        'past.c',
        'policy.c',
        'editing.c',
        'savepoint.c',
        'server.c',
        'trial.c',
    ),
}
