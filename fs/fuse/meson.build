# Serves a view through FUSE. No other folder uses libfuse.
module = {
    'public': ['session.h'],
    'sources': files(
        'announcer.c',
        'guests.c',
        'handlers.c',
        'notifier.c',
        'session.c',
        'workers.c',
    ),
}
