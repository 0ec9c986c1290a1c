# Serves a view through FUSE. No other folder uses libfuse.
module = {
    'public': ['session.h'],
    'sources': files(
        'handlers.c',
        'notifier.c',
        'session.c',
        'workers.c',
    ),
}
