module = {
    'public': ['session.h'],
    'sources': files(
        'handlers.c',
        'notifier.c',
        'session.c',
        'workers.c',
    ),
}
