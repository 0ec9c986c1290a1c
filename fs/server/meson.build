module = {
    'public': ['past.h'],
    'sources': files(
        'ending.c',
        'follower.c',
        'gitdir.c',
        'host_actions.c',
        'past.c',
        'policy.c',
        'requests.c',
        'rotation.c',
        'savepoint.c',
        'server.c',
        'trial.c',
    ),
}
